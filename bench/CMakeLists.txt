# Peers are loaded on demand and never linked, so one build runs wherever any of them is missing.
find_package(Eigen3 3.4 QUIET NO_MODULE)

add_executable(stipple-bench
  cases.cpp
  machine/cpu.cpp
  machine/timing.cpp
  main.cpp
  options.cpp
  peers/mkl_spmv.cpp
  peers/scipy_read.cpp
  read/read_case.cpp
  report/means.cpp
  report/report.cpp
  report/targets.cpp
  spmv/product_peers.cpp
  spmv/spmv_cases.cpp
  suite.cpp
  trial.cpp)
target_include_directories(stipple-bench PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(stipple-bench PRIVATE
  STIPPLE_BENCH_CUDA=$<BOOL:${STIPPLE_HAS_CUDA}>
  STIPPLE_BENCH_EIGEN=$<BOOL:${Eigen3_FOUND}>)
target_link_libraries(stipple-bench PRIVATE stipple::stipple CLI11::CLI11 fmt::fmt-header-only
  nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS peers/scipy_read.py)
file(READ peers/scipy_read.py script)
file(CONFIGURE OUTPUT scipy_read.py.inc CONTENT "R\"python(@script@)python\"" @ONLY)

if(STIPPLE_HAS_CUDA)
  target_sources(stipple-bench PRIVATE machine/cuda.cpp machine/kernels.cu peers/cusparse_spmv.cpp)
  target_link_libraries(stipple-bench PRIVATE CUDA::cudart_static)
  set_property(SOURCE peers/cusparse_spmv.cpp PROPERTY
    COMPILE_DEFINITIONS STIPPLE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()

if(Eigen3_FOUND)
  # Eigen chooses its instructions when it is compiled. It is linked last, so that inline functions
  # which other files share keep their baseline versions.
  target_sources(stipple-bench PRIVATE peers/eigen_spmv.cpp)
  target_link_libraries(stipple-bench PRIVATE Eigen3::Eigen)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set_property(SOURCE peers/eigen_spmv.cpp PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
  endif()
endif()
