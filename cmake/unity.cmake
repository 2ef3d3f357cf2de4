# Half the time of a small file goes to what it shares with its neighbours: the standard headers,
# std::format, GoogleTest, CUDA's headers. With STIPPLE_UNITY, the files of each group below are
# compiled as one, and so may not reuse a private name. Any other file is compiled alone.
if(NOT STIPPLE_UNITY)
  return()
endif()

function(stipple_sources_of target result)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/$]")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Groups a target's sources whose paths match `pattern` after a slash. A later group takes files
# from an earlier one.
function(stipple_unite target group pattern)
  if(NOT TARGET ${target})
    return()
  endif()
  stipple_sources_of(${target} sources)
  foreach(source IN LISTS sources)
    cmake_path(NORMAL_PATH source)
    if(source MATCHES "/(${pattern})$")
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE\n#undef STIPPLE_INSTANTIATE")
  # g++ takes a file that is included for a header, in which private types would be a mistake.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-subobject-linkage>)
endfunction()

# Precompiles system headers, which a target's files then share whether they are grouped or not.
function(stipple_precompile target)
  list(TRANSFORM ARGN REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${ARGN})
  # g++ refuses them to a file with options of its own.
  stipple_sources_of(${target} sources)
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(options)
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

set(common algorithm array atomic bit cmath complex cstring functional memory mutex numeric optional
  span string variant vector)
stipple_precompile(stipple ${common})

set(cpp "[^/]+\\.cpp")
set(cu "[^/]+\\.cu")

stipple_unite(stipple runtime "src/(core/${cpp}|exec/(executor|cpu/executor|cpu/host_pool)\\.cpp)")
stipple_unite(stipple io "src/io/(generate/)?${cpp}")
stipple_unite(stipple boeing "src/io/boeing/${cpp}")
stipple_unite(stipple ops "src/(ops/(products/)?${cpp}|exec/context\\.cpp)")
stipple_unite(stipple conversions "src/ops/(convert|edit|vectors)/${cpp}")
stipple_unite(stipple combinations "src/ops/(combine|reorder)/${cpp}")
stipple_unite(stipple solves "src/ops/(banded|sweeps|triangular)/${cpp}")
# analysis.cpp instantiates one member of a class that numeric.cpp instantiates whole.
stipple_unite(stipple solves "src/ops/factor/(numeric|outline|owner)\\.cpp")
stipple_unite(stipple solvers "src/solvers/(multigrid/)?${cpp}")
stipple_unite(stipple distributed "src/(solvers/spread|distributed)/${cpp}")
stipple_unite(stipple_mpi mpi "src/mpi/${cpp}")

stipple_unite(stipple c_interface "src/c_api/${cpp}")

# The CPU's loops stay apart where their speed counts: g++ inlines less in a larger file.
set(endings "\\.cu")
if(STIPPLE_UNITE_LOOPS)
  set(endings "\\.(cu|cpp)")
  stipple_unite(stipple io "src/io/boeing/${cpp}")
  stipple_unite(stipple solves "src/ops/factor/(fill_levels|threshold)\\.cpp")
  stipple_unite(stipple runtime "src/exec/cpu/${cpp}")
  stipple_unite(stipple plain_kernels
    "src/kernels/cpu/(scatter|scatter_rows|factor/schedule|panels/formats|triangular/[a-z_]+)\\.cpp")
endif()
stipple_unite(stipple portable "src/portable/((edit|rows|combine)/)?[^/]+${endings}")
stipple_unite(stipple portable_convert "src/portable/convert/[^/]+${endings}")
stipple_unite(stipple portable_graphs "src/portable/(factor|precondition|reorder|triangular)/[^/]+${endings}")
stipple_unite(stipple krylov "src/portable/krylov/(arnoldi|biconjugate|symmetric)\\.cpp")
stipple_unite(stipple portable_krylov "src/portable/krylov/${cu}")
stipple_unite(stipple portable_pack "src/portable/pack/[^/]+${endings}")
stipple_unite(stipple portable_strips "src/portable/strips/${cu}")
stipple_unite(stipple portable_vectors "src/portable/vectors/${cu}")
stipple_unite(stipple cuda_products "src/kernels/cuda/(csr|coo|ell|lines|scatter)\\.cu")
stipple_unite(stipple cuda_executor "src/exec/cuda/${cu}")
stipple_unite(stipple cuda_combine "src/kernels/cuda/combine/${cu}")
stipple_unite(stipple cuda_solves "src/kernels/cuda/(banded|triangular)/${cu}")
stipple_unite(stipple cuda_panels "src/kernels/cuda/panels/${cu}")

stipple_unite(stipple_commands commands "cli/${cpp}")
stipple_unite(_core binding "python/binding/${cpp}")

stipple_unite(stipple_bench_parts frame "bench/((machine|read|report|spmv)/)?${cpp}")
stipple_unite(stipple_bench_parts cases "bench/(combine|convert|spmm)/${cpp}")
stipple_unite(stipple_bench_parts solves "bench/(banded|factor|reorder|solve|triangular)/${cpp}")
stipple_unite(stipple-bench-mpi cases "bench/mpi/(beside_petsc|main|scaling)\\.cpp")
stipple_unite(stipple_bench_calls c_interface "bench/c/${cpp}")
stipple_unite(stipple_bench_parts cusparse "bench/peers/cusparse_${cpp}")
stipple_unite(stipple_bench_parts host_peers "bench/peers/(mkl_${cpp}|(petsc|scipy)\\.cpp)")

if(STIPPLE_TESTS)
  stipple_unite(packing_test strips "src/portable/strips/${cpp}")
  stipple_unite(stipple_test_support all "tests/support/${cpp}")
  stipple_precompile(stipple_test_support ${common} filesystem random gtest/gtest.h)
  # Programs are otherwise built with -fPIE, and could not use a library's precompiled header.
  target_compile_options(stipple_test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fPIC>)
endif()
foreach(folder banded c cli combine factor formats io mpi panels product reliability reorder solvers
    triangular vectors)
  stipple_unite(${folder}_test all "tests/[a-z]+/${cpp}")
  if(TARGET ${folder}_test AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${folder}_test REUSE_FROM stipple_test_support)
  endif()
endforeach()
