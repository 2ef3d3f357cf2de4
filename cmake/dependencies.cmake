# System packages first, and a pinned release built in place for each one that is missing.
include(FetchContent)

# Sets <package>_FOUND, or else <package>_SOURCE_DIR and <package>_BINARY_DIR.
macro(stipple_dependency package version repository tag)
  find_package(${package} ${version} QUIET)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} is not installed: fetching ${tag}")
    # A folder without CMakeLists.txt makes this a download alone. Adding the sources afterwards
    # keeps their install rules and their warnings out of Stipple's.
    FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository}.git
      GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR download-only)
    FetchContent_MakeAvailable(${package})
    FetchContent_GetProperties(${package}
      SOURCE_DIR ${package}_SOURCE_DIR BINARY_DIR ${package}_BINARY_DIR)
    block()
      set(BUILD_SHARED_LIBS OFF)
      set(BUILD_TESTING OFF)
      set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
      set(CMAKE_CXX_VISIBILITY_PRESET hidden)
      get_directory_property(options COMPILE_OPTIONS)
      set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
      add_subdirectory(${${package}_SOURCE_DIR} ${${package}_BINARY_DIR} EXCLUDE_FROM_ALL SYSTEM)
      set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
    endblock()
  endif()
endmacro()

find_package(OpenMP REQUIRED COMPONENTS CXX)

set(HWY_ENABLE_CONTRIB OFF)
set(HWY_ENABLE_EXAMPLES OFF)
set(HWY_ENABLE_TESTS OFF)
stipple_dependency(hwy "" google/highway 1.4.0)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()

set(ZLIB_BUILD_EXAMPLES OFF)
stipple_dependency(ZLIB 1.2 madler/zlib v1.3.2)
if(NOT TARGET ZLIB::ZLIB)
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endif()

# These two are never fetched: MPI must be the one that the machine's launcher belongs to.
set(STIPPLE_HAS_MPI OFF)
if(STIPPLE_MPI)
  find_package(MPI 3 QUIET COMPONENTS C)
  find_path(METIS_INCLUDE_DIR metis.h)
  find_library(METIS_LIBRARY metis)
  if(MPI_C_FOUND AND METIS_INCLUDE_DIR AND METIS_LIBRARY)
    set(STIPPLE_HAS_MPI ON)
  else()
    message(STATUS "MPI or METIS is not installed: leaving stipple::mpi out")
  endif()
endif()

if(STIPPLE_CLI OR STIPPLE_BENCH)
  stipple_dependency(CLI11 2 CLIUtils/CLI11 v2.7.2)
  stipple_dependency(nlohmann_json 3.11 nlohmann/json v3.12.0)
endif()

if(STIPPLE_TESTS)
  stipple_dependency(GTest 1.12 google/googletest v1.18.0)
endif()
