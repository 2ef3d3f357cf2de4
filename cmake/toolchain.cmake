# Compilers, warnings and sanitizers.
include(CheckLanguage)

option(STIPPLE_CUDA "Build the GPU back end when nvcc is found" ON)
option(STIPPLE_FORTRAN "Build the Fortran module when a compiler is found" ON)
option(STIPPLE_WERROR "Treat warnings as errors" OFF)
option(STIPPLE_UNITY "Compile groups of files as one, which shortens a full build" OFF)
option(STIPPLE_UNITE_LOOPS "Group the CPU's inner loops too, which may slow them" OFF)
option(STIPPLE_FOR_LINT "Leave out options of g++ that clang-tidy refuses" OFF)
option(STIPPLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STIPPLE_THIS_MACHINE_ONLY "Spend little time on code that this machine cannot run" OFF)
option(STIPPLE_ONE_INSTRUCTION_SET "Build the CPU's code for this processor alone" OFF)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Stipple needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_program(STIPPLE_CCACHE ccache)
if(STIPPLE_CCACHE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${STIPPLE_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${STIPPLE_CCACHE})
endif()

set(STIPPLE_HAS_CUDA OFF)
if(STIPPLE_CUDA)
  # NVIDIA's installers leave nvcc off the path.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  check_language(CUDA)
  find_program(nvcc nvcc NO_CACHE)
  if(nvcc AND NOT CMAKE_CUDA_COMPILER)
    # nvcc 13.0 refuses a host compiler past GCC 15.
    unset(CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
    find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12 REQUIRED)
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler")
  endif()
  if(CMAKE_CUDA_COMPILER)
    set(STIPPLE_HAS_CUDA ON)
  endif()
endif()

if(STIPPLE_HAS_CUDA)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE present ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${present}")
  if(STIPPLE_THIS_MACHINE_ONLY AND NOT present)
    set(cuda_never_runs ON)
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    string(REPLACE "." "" present "${present}")
    list(REMOVE_DUPLICATES present)
    if(NOT present)
      set(present 90)
    endif()
    list(TRANSFORM present APPEND -real)
    set(CMAKE_CUDA_ARCHITECTURES ${present} CACHE STRING "GPU architectures")
  endif()
  enable_language(CUDA)
  if(cuda_never_runs)
    message(WARNING "STIPPLE_THIS_MACHINE_ONLY and no GPU: this build's CUDA code is not optimised")
    set(CMAKE_CUDA_FLAGS_RELEASE "--Ofast-compile=max -DNDEBUG")
  endif()
  # The standard library is the C++ compiler's, not that of nvcc's older one.
  list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
  find_package(CUDAToolkit 13 REQUIRED)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  # The newest that nvcc 13.0 takes. The headers that it reads keep to it, the public ones too.
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
endif()

set(STIPPLE_HAS_FORTRAN OFF)
if(STIPPLE_FORTRAN)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    set(STIPPLE_HAS_FORTRAN ON)
  endif()
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic>"
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2003;-Wall;-Wextra;-Wpedantic>")
# Designated initialisers that leave members at their defaults are part of the interface.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>")
if(STIPPLE_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

if(EXISTS /proc/cpuinfo)
  file(STRINGS /proc/cpuinfo STIPPLE_HOST_AVX512 REGEX "avx512f" LIMIT_COUNT 1)
endif()
if(STIPPLE_ONE_INSTRUCTION_SET)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-march=native;-DHWY_COMPILE_ONLY_STATIC>")
elseif(STIPPLE_THIS_MACHINE_ONLY AND NOT STIPPLE_HOST_AVX512
    AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_definitions(HWY_BROKEN_TARGETS=HWY_AVX3)
endif()

# These passes take a quarter of the time at -O1, and gain tests and instrumented code little.
set(STIPPLE_FEWER_PASSES cprop-registers dse forward-propagate if-conversion if-conversion2
  inline-functions-called-once ipa-modref ivopts move-loop-invariants shrink-wrap tree-dse tree-pta)
list(TRANSFORM STIPPLE_FEWER_PASSES PREPEND -fno-)
set(STIPPLE_FEWER_PASSES
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${STIPPLE_FEWER_PASSES};-fira-region=one>")
if(STIPPLE_FOR_LINT)
  set(STIPPLE_FEWER_PASSES "")
endif()

if(STIPPLE_SANITIZE)
  add_compile_options("${STIPPLE_FEWER_PASSES}")
  # Highway forces inlining where __OPTIMIZE__ is defined, and instrumenting every copy triples the
  # time of a kernel's build.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-U__OPTIMIZE__>)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
endif()
