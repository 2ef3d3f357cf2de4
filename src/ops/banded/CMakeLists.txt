set(cpu_kernels
  ${PROJECT_SOURCE_DIR}/src/kernels/cpu/banded/lanes.cpp
  ${PROJECT_SOURCE_DIR}/src/kernels/cpu/banded/sweeps.cpp
  ${PROJECT_SOURCE_DIR}/src/kernels/cpu/banded/tiles.cpp)
target_sources(stipple PRIVATE solve.cpp ${cpu_kernels})
# Vectors never cross between builds for different instruction sets, so how each passes them is of
# no concern. The kernels are vectorised and unrolled by hand, and -O3 would only take longer.
# Under the sanitizers, so would -O2.
set_source_files_properties(${cpu_kernels} TARGET_DIRECTORY stipple
  PROPERTIES COMPILE_OPTIONS "-Wno-psabi;$<$<NOT:$<BOOL:${STIPPLE_SANITIZE}>>:-O2>")
if(STIPPLE_HAS_CUDA)
  target_sources(stipple PRIVATE
    ../../kernels/cuda/banded/sweeps.cu
    ../../kernels/cuda/banded/tiles.cu)
endif()
