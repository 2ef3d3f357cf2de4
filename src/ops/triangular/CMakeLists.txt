target_sources(stipple PRIVATE
  prepare.cpp
  solve.cpp
  ../../exec/cpu/chains.cpp
  ../../kernels/cpu/triangular/in_turn.cpp
  ../../kernels/cpu/triangular/substitute.cpp)
stipple_add_portable(triangular/blocks triangular/levels triangular/schedule)
if(STIPPLE_HAS_CUDA)
  target_sources(stipple PRIVATE
    ../../exec/cuda/chains.cu
    ../../kernels/cuda/triangular/substitute.cu)
endif()
