include(${PROJECT_SOURCE_DIR}/examples/on_ranks.cmake)

add_executable(mpi_test
  c_calls_test.cpp
  faults_test.cpp
  main.cpp
  matrices_test.cpp
  shortage_test.cpp
  solves_test.cpp
  ../reliability/shortage.cpp)
target_link_libraries(mpi_test PRIVATE stipple_test_support stipple::mpi)
foreach(ranks RANGE 1 4)
  add_test_on_ranks(mpi_test_${ranks} ${ranks} $<TARGET_FILE:mpi_test> --gtest_brief=1)
endforeach()
