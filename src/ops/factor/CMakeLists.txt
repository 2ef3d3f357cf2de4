set(kernels ${PROJECT_SOURCE_DIR}/src/kernels)
target_sources(stipple PRIVATE
  analysis.cpp
  fill_levels.cpp
  numeric.cpp
  outline.cpp
  owner.cpp
  threshold.cpp
  ${kernels}/cpu/factor/eliminate.cpp
  ${kernels}/cpu/factor/schedule.cpp)
stipple_add_portable(factor/results factor/sweeps)

# With every product rounded, both back ends find the same factors, and so the same bad row.
set_property(SOURCE ${kernels}/cpu/factor/eliminate.cpp ${PROJECT_SOURCE_DIR}/src/portable/factor/sweeps.cpp
  TARGET_DIRECTORY stipple PROPERTY COMPILE_OPTIONS -ffp-contract=off -fno-math-errno)
if(STIPPLE_HAS_CUDA)
  target_sources(stipple PRIVATE
    ${kernels}/cuda/factor/blocks.cu
    ${kernels}/cuda/factor/eliminate.cu
    ${kernels}/cuda/factor/schedule.cu)
  set_property(SOURCE ${kernels}/cuda/factor/blocks.cu ${kernels}/cuda/factor/eliminate.cu
    ${PROJECT_BINARY_DIR}/src/portable/factor/sweeps.cu
    TARGET_DIRECTORY stipple PROPERTY COMPILE_OPTIONS -fmad=false)
endif()
