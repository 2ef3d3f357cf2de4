add_library(stipple SHARED
  core/fail.cpp
  core/fault.cpp
  core/host_shortage.cpp
  core/memory_pool.cpp
  core/pivot_fault.cpp
  core/short_floats.cpp
  exec/context.cpp
  exec/executor.cpp
  exec/cpu/executor.cpp
  exec/cpu/host_pool.cpp
  exec/cpu/primitives.cpp
  kernels/cpu/blocks.cpp
  kernels/cpu/copy_diagonal.cpp
  kernels/cpu/diagonals.cpp
  kernels/cpu/ell.cpp
  kernels/cpu/packed.cpp
  kernels/cpu/panels/bands.cpp
  kernels/cpu/panels/formats.cpp
  kernels/cpu/panels/sample.cpp
  kernels/cpu/panels/slices.cpp
  kernels/cpu/rows.cpp
  kernels/cpu/scatter.cpp
  kernels/cpu/scatter_rows.cpp
  ops/arrays.cpp
  ops/assemble.cpp
  ops/checks.cpp
  ops/constrain.cpp
  ops/convert/count.cpp
  ops/convert/fill.cpp
  ops/convert/offsets.cpp
  ops/defects.cpp
  ops/edit/extract.cpp
  ops/edit/norms.cpp
  ops/edit/scale.cpp
  ops/edit/sort.cpp
  ops/formats.cpp
  ops/insertions.cpp
  ops/inspect.cpp
  ops/optimize.cpp
  ops/owner.cpp
  ops/products/dense_operand.cpp
  ops/products/matrix.cpp
  ops/products/operand.cpp
  ops/products/panels.cpp
  ops/products/sampled.cpp
  ops/products/vector.cpp
  ops/validate.cpp
  portable/pack/tile_order.cpp)
add_library(stipple::stipple ALIAS stipple)

# These take names under portable/, without endings.
function(stipple_add_portable_for_gpu)
  if(STIPPLE_HAS_CUDA)
    foreach(name IN LISTS ARGN)
      set(for_nvcc ${PROJECT_BINARY_DIR}/src/portable/${name}.cu)
      file(CONFIGURE OUTPUT ${for_nvcc} CONTENT "#include \"portable/${name}.cpp\"\n")
      target_sources(stipple PRIVATE ${for_nvcc})
    endforeach()
  endif()
endfunction()

function(stipple_add_portable)
  foreach(name IN LISTS ARGN)
    target_sources(stipple PRIVATE ${PROJECT_SOURCE_DIR}/src/portable/${name}.cpp)
    stipple_add_portable_for_gpu(${name})
  endforeach()
endfunction()

stipple_add_portable(
  assemble
  constrain
  convert/merge
  convert/outline
  convert/unite
  convert/write_blocks
  convert/write_entries
  convert/write_rows
  convert/write_slots
  edit/magnitudes
  edit/parts
  edit/sums
  edit/write
  fill
  gather
  integers
  pack/encode_pattern
  pack/encode_values
  pack/slicing
  pack/unpack
  panels
  rows/borders
  rows/gather
  rows/offsets
  rows/repeats
  rows/sort
  rows/survey
  rows/transpose
  selection
  validate)
stipple_add_portable_for_gpu(strips/cutting strips/encode_pattern strips/values)

if(STIPPLE_HAS_CUDA)
  target_sources(stipple PRIVATE
    exec/cuda/device_pool.cu
    exec/cuda/executor.cu
    exec/cuda/kept_blocks.cu
    exec/cuda/launch.cu
    exec/cuda/sort.cu
    kernels/cuda/coo.cu
    kernels/cuda/csr.cu
    kernels/cuda/ell.cu
    kernels/cuda/lines.cu
    kernels/cuda/packed.cu
    kernels/cuda/panels/blocks.cu
    kernels/cuda/panels/sample.cu
    kernels/cuda/panels/packed.cu
    kernels/cuda/panels/scatter.cu
    kernels/cuda/panels/slices.cu
    kernels/cuda/panels/tiles.cu
    kernels/cuda/panels/unpack.cu
    kernels/cuda/scatter.cu
    kernels/cuda/small_blocks.cu
    kernels/cuda/strips.cu)
  target_compile_definitions(stipple PRIVATE STIPPLE_HAS_CUDA)
endif()

set_target_properties(stipple PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  CXX_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(stipple INTERFACE cxx_std_20)
target_compile_definitions(stipple PRIVATE STIPPLE_VERSION="${PROJECT_VERSION}")
# Strict C++ would keep multiplications and additions apart.
target_compile_options(stipple PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>)
# The static CUDA runtime inside must not stand in for the caller's own.
target_link_options(stipple PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(stipple
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stipple PRIVATE
  OpenMP::OpenMP_CXX ZLIB::ZLIB hwy::hwy)
# An older C or Fortran compiler links its own libgcc_s, which lacks the conversions of bfloat16.
target_link_libraries(stipple PRIVATE $<$<CXX_COMPILER_ID:GNU>:gcc>)
# Nor are the standard library's templates ours to export.
target_link_options(stipple PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_property(TARGET stipple PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Three forms of operator new, for core/host_shortage.cpp.
target_link_options(stipple PRIVATE LINKER:--wrap=_Znwm,--wrap=_Znam,--wrap=_ZnwmSt11align_val_t)

if(STIPPLE_SANITIZE)
  # A program that links the library needs the sanitizers' runtimes too.
  target_link_options(stipple PUBLIC -fsanitize=address,undefined)
endif()

add_subdirectory(io)
add_subdirectory(ops/banded)
add_subdirectory(ops/combine)
add_subdirectory(ops/factor)
add_subdirectory(ops/triangular)
add_subdirectory(ops/vectors)
add_subdirectory(ops/reorder)
add_subdirectory(ops/sweeps)
add_subdirectory(solvers)
add_subdirectory(distributed)
add_subdirectory(c_api)
if(STIPPLE_HAS_MPI)
  add_subdirectory(mpi)
endif()
