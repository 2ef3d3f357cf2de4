# No target here is built unless it is named. libFuzzer is clang's; with another compiler the files
# are only listed, for clang-tidy.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_library(fuzzers OBJECT EXCLUDE_FROM_ALL files.cpp views.cpp)
  target_include_directories(fuzzers PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzzers PRIVATE stipple::stipple ZLIB::ZLIB)
  return()
endif()

# Only what the fuzzers reach is compiled, and the linker drops the functions that need more.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cpp)
string(JOIN "|" reached
  "(core|io|io/boeing)/[^/]+"
  "exec/(context|executor|cpu/(executor|host_pool|primitives))"
  "kernels/cpu/(blocks|diagonals|ell|packed|rows|scatter|scatter_rows)"
  "ops/(arrays|checks|formats|inspect|owner|validate|products/(operand|vector))"
  "portable/(fill|gather|integers|selection|validate|rows/[^/]+)")
list(FILTER sources INCLUDE REGEX "/src/(${reached})\\.cpp$")
add_library(stipple_fuzzed STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(stipple_fuzzed PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(stipple_fuzzed PUBLIC
  STIPPLE_VERSION="${PROJECT_VERSION}" HWY_COMPILE_ONLY_STATIC _GLIBCXX_ASSERTIONS)
target_compile_options(stipple_fuzzed PUBLIC -O0 -gline-tables-only -ffunction-sections
  -fdata-sections -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(stipple_fuzzed PUBLIC -fsanitize=fuzzer,address,undefined
  LINKER:--gc-sections,-z,start-stop-gc)
target_link_libraries(stipple_fuzzed PUBLIC OpenMP::OpenMP_CXX ZLIB::ZLIB hwy::hwy)

add_custom_target(fuzzers)
foreach(name files views)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE stipple_fuzzed)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
