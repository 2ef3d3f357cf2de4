# Peers are loaded on demand and never linked, so one build runs wherever any of them is missing.
find_package(Eigen3 3.4 QUIET NO_MODULE)

add_library(stipple_bench_parts OBJECT
  banded/banded_cases.cpp
  cases.cpp
  combine/combine_cases.cpp
  combine/reference.cpp
  convert/convert_cases.cpp
  convert/operands.cpp
  convert/reference.cpp
  convert/stipple_calls.cpp
  factor/factor_cases.cpp
  factor/output.cpp
  machine/cpu.cpp
  machine/timing.cpp
  options.cpp
  peers/mkl_banded.cpp
  peers/mkl_combine.cpp
  peers/mkl_factor.cpp
  peers/mkl_products.cpp
  peers/mkl_triangular.cpp
  peers/petsc.cpp
  peers/scipy.cpp
  read/read_case.cpp
  reorder/reorder_cases.cpp
  report/means.cpp
  report/report.cpp
  report/targets.cpp
  shapes.cpp
  solve/solve_cases.cpp
  solve/system.cpp
  spmm/spmm_cases.cpp
  spmv/product_peers.cpp
  spmv/spmv_cases.cpp
  suite.cpp
  trial.cpp
  triangular/systems.cpp
  triangular/triangular_cases.cpp)
target_include_directories(stipple_bench_parts PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(stipple_bench_parts PRIVATE
  STIPPLE_BENCH_CUDA=$<BOOL:${STIPPLE_HAS_CUDA}>
  STIPPLE_BENCH_EIGEN=$<BOOL:${Eigen3_FOUND}>)
target_link_libraries(stipple_bench_parts
  PUBLIC stipple::stipple nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
  PRIVATE CLI11::CLI11 ZLIB::ZLIB ${CMAKE_DL_LIBS})

# The work that is timed is the library's or a peer's, and optimising what surrounds it would only
# slow the build. These files have some of that work, or measure the floor.
target_compile_options(stipple_bench_parts PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
set_property(SOURCE machine/cpu.cpp peers/eigen_convert.cpp peers/eigen_spmv.cpp APPEND PROPERTY
  COMPILE_OPTIONS -O3)
add_library(stipple_bench_calls OBJECT c/c_cases.cpp c/computing.cpp c/converting.cpp)
target_include_directories(stipple_bench_calls PRIVATE .)
target_link_libraries(stipple_bench_calls
  PRIVATE stipple::stipple nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
target_sources(stipple_bench_parts INTERFACE $<TARGET_OBJECTS:stipple_bench_calls>)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS peers/scipy_peer.py)
file(READ peers/scipy_peer.py script)
file(CONFIGURE OUTPUT scipy_peer.py.inc CONTENT "R\"python(@script@)python\"" @ONLY)

if(STIPPLE_HAS_CUDA)
  set(cusparse_peers peers/cusparse_banded.cpp
    peers/cusparse_combine.cpp peers/cusparse_convert.cpp peers/cusparse_spmm.cpp
    peers/cusparse_spmv.cpp peers/cusparse_triangular.cpp peers/cusparse_colour.cpp
    peers/cusparse_factor.cpp peers/cusparse_cg.cpp)
  target_sources(stipple_bench_parts PRIVATE machine/cuda.cpp machine/kernels.cu ${cusparse_peers})
  target_link_libraries(stipple_bench_parts PRIVATE CUDA::cudart_static)
  target_compile_definitions(stipple_bench_parts PRIVATE
    STIPPLE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()

if(Eigen3_FOUND)
  # Eigen chooses its instructions when it is compiled. It is linked last, so that inline functions
  # which other files share keep their baseline versions.
  target_sources(stipple_bench_parts PRIVATE peers/eigen_convert.cpp peers/eigen_spmv.cpp)
  target_link_libraries(stipple_bench_parts PRIVATE Eigen3::Eigen)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set_property(SOURCE peers/eigen_convert.cpp peers/eigen_spmv.cpp APPEND PROPERTY
      COMPILE_OPTIONS -mavx2 -mfma)
  endif()
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND NOT STIPPLE_SANITIZE)
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET petsc mpi-c)
endif()
if(PETSC_FOUND)
  # It is looked for beside the program that runs it.
  add_executable(stipple-bench-petsc peers/petsc_program.cpp)
  target_include_directories(stipple-bench-petsc PRIVATE .)
  target_compile_definitions(stipple-bench-petsc PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(stipple-bench-petsc PRIVATE PkgConfig::PETSC)
endif()

add_executable(stipple-bench main.cpp)
target_link_libraries(stipple-bench PRIVATE stipple_bench_parts)
if(PETSC_FOUND)
  add_dependencies(stipple-bench stipple-bench-petsc)
endif()

if(STIPPLE_HAS_FORTRAN)
  add_executable(stipple-bench-fortran fortran_calls.f90)
  target_link_libraries(stipple-bench-fortran PRIVATE stipple::fortran)
endif()

if(STIPPLE_HAS_MPI)
  add_executable(stipple-bench-mpi mpi/beside_petsc.cpp mpi/main.cpp mpi/scaling.cpp)
  target_link_libraries(stipple-bench-mpi PRIVATE stipple_bench_parts stipple::mpi)
  if(PETSC_FOUND)
    target_sources(stipple-bench-mpi PRIVATE mpi/petsc_peer.cpp)
    target_compile_definitions(stipple-bench-mpi PRIVATE STIPPLE_BENCH_PETSC)
    target_link_libraries(stipple-bench-mpi PRIVATE PkgConfig::PETSC)
  endif()
endif()
