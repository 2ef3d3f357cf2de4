stipple_add_test(product_test
  errors_test.cpp
  optimize_test.cpp
  oracle_test.cpp
  rules_test.cpp
  strips_test.cpp
  ../support/instruction_set.cpp)
target_link_libraries(product_test PRIVATE hwy::hwy)
if(STIPPLE_HAS_CUDA)
  target_sources(product_test PRIVATE stream_test.cu)
endif()

# The packer is not exported, so this test takes the library's own objects. Those of strips are
# for the GPU alone.
set(packer_files "(core/.*|exec/cpu/.*|exec/executor|portable/pack/.*)\\.cpp")
set(packer_groups "unity_(runtime|portable_pack)_cxx\\.cxx")
file(GLOB strip_files ${PROJECT_SOURCE_DIR}/src/portable/strips/*.cpp)
stipple_add_test(packing_test packing_test.cpp ${strip_files}
  "$<FILTER:$<TARGET_OBJECTS:stipple>,INCLUDE,/(${packer_files}|${packer_groups})\\.o$>")
target_include_directories(packing_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(packing_test PRIVATE OpenMP::OpenMP_CXX)

stipple_test_narrower_builds(product_test */cpu:-*Real*)
