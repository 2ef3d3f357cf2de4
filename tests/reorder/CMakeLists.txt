stipple_add_test(reorder_test
  orderings_test.cpp
  sweeps_test.cpp)
stipple_test_with_cuda(reorder_test graph_test.cpp)
