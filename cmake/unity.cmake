# Half the time of a small file goes to what it shares with its neighbours: the standard headers,
# std::format, GoogleTest, CUDA's headers. With STIPPLE_UNITY, the files of each group below are
# compiled as one, and so may not reuse a private name. Any other file is compiled alone.
if(NOT STIPPLE_UNITY)
  return()
endif()

# Groups a target's sources whose paths match `pattern` after a slash. A later group takes files
# from an earlier one.
function(stipple_unite target group pattern)
  if(NOT TARGET ${target})
    return()
  endif()
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/$]")
  list(FILTER sources INCLUDE REGEX "/(${pattern})$")
  list(FILTER sources EXCLUDE REGEX "/\\.\\./")
  if(sources)
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE\n#undef STIPPLE_INSTANTIATE")
  # g++ takes a file that is included for a header, in which private types would be a mistake.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-subobject-linkage>)
endfunction()

set(cpp "[^/]+\\.cpp")
set(cu "[^/]+\\.cu")

stipple_unite(stipple io "src/io/(generate/)?${cpp}")
stipple_unite(stipple boeing "src/io/boeing/${cpp}")
stipple_unite(stipple ops "src/ops/(products/)?${cpp}")
stipple_unite(stipple conversions "src/ops/(convert|edit|vectors)/${cpp}")
stipple_unite(stipple combinations "src/ops/(combine|reorder)/${cpp}")
stipple_unite(stipple solves "src/ops/(banded|sweeps|triangular)/${cpp}")
stipple_unite(stipple solvers "src/solvers/(multigrid/)?${cpp}")

# The CPU's loops stay apart where their speed counts: g++ inlines less in a larger file.
set(endings "\\.cu")
if(STIPPLE_SANITIZE)
  set(endings "\\.(cu|cpp)")
endif()
stipple_unite(stipple portable "src/portable/((edit|rows|combine)/)?[^/]+${endings}")
stipple_unite(stipple portable_convert "src/portable/convert/[^/]+${endings}")
stipple_unite(stipple portable_graphs "src/portable/(precondition|reorder|triangular)/[^/]+${endings}")
stipple_unite(stipple krylov "src/portable/krylov/(arnoldi|biconjugate|symmetric)\\.cpp")
stipple_unite(stipple portable_krylov "src/portable/krylov/${cu}")
stipple_unite(stipple portable_pack "src/portable/pack/${cu}")
stipple_unite(stipple portable_vectors "src/portable/vectors/${cu}")
stipple_unite(stipple cuda_products "src/kernels/cuda/(csr|coo|ell|lines|scatter)\\.cu")
stipple_unite(stipple cuda_panels "src/kernels/cuda/panels/${cu}")

stipple_unite(stipple_cli commands "cli/${cpp}")
stipple_unite(stipple_cli sparse "cli/multiply_sparse\\.cpp")

stipple_unite(stipple_bench_parts frame "bench/((machine|read|report|spmv)/)?${cpp}")
stipple_unite(stipple_bench_parts cases "bench/(combine|convert|spmm)/${cpp}")
stipple_unite(stipple_bench_parts solves "bench/(banded|factor|reorder|solve|triangular)/${cpp}")

foreach(folder cli combine factor formats io reorder solvers triangular vectors)
  stipple_unite(${folder}_test most "tests/${folder}/${cpp}")
endforeach()
stipple_unite(formats_test edits "tests/formats/(edit|scale)_test\\.cpp")
stipple_unite(formats_test constraints "tests/formats/constrain_test\\.cpp")
stipple_unite(io_test generators "tests/io/generate_test\\.cpp")
stipple_unite(product_test most "tests/product/(oracle|rules)_test\\.cpp")
