target_sources(stipple PRIVATE
  count.cpp
  fill.cpp
  operands.cpp
  ../../kernels/cpu/combine/merge_count.cpp
  ../../kernels/cpu/combine/merge_fill.cpp
  ../../kernels/cpu/combine/product_pattern.cpp
  ../../kernels/cpu/combine/product_values.cpp)
stipple_add_portable(combine/blocks)
if(STIPPLE_HAS_CUDA)
  target_sources(stipple PRIVATE
    ../../kernels/cuda/combine/heavy_pattern.cu
    ../../kernels/cuda/combine/heavy_values.cu
    ../../kernels/cuda/combine/leaders.cu
    ../../kernels/cuda/combine/light_pattern.cu
    ../../kernels/cuda/combine/light_values.cu
    ../../kernels/cuda/combine/merge_count.cu
    ../../kernels/cuda/combine/merge_fill.cu
    ../../kernels/cuda/combine/product.cu
    ../../kernels/cuda/combine/slice_list.cu
    ../../kernels/cuda/combine/slice_values.cu
    ../../kernels/cuda/combine/term_list.cu
    ../../kernels/cuda/combine/term_values.cu
    ../../kernels/cuda/combine/vast.cu)
endif()
