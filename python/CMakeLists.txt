# The package is put together in python/ of the build folder, from where it can be imported.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3.1 CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS
  binding/arrays.cpp
  binding/matrices.cpp
  binding/module.cpp
  binding/patterns.cpp
  binding/products.cpp
  binding/solvers.cpp
  binding/triangles.cpp)
set_property(TARGET nanobind-static PROPERTY COMPILE_OPTIONS -w)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# A package that was imported earlier may have loaded an older libstdc++. So the module takes in the
# library, the command and their runtime, and shows nothing but its entry.
target_sources(_core PRIVATE $<TARGET_OBJECTS:stipple> $<TARGET_OBJECTS:stipple_commands>)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/cli)
get_target_property(needed stipple LINK_LIBRARIES)
target_link_libraries(_core PRIVATE ${needed} $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
target_link_options(_core PRIVATE
  -static-libstdc++ LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/binding/exports.map)

set(package ${CMAKE_CURRENT_BINARY_DIR}/stipple)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/stipple stipple/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/stipple/${module} ${package}/${module} SYMBOLIC)
endforeach()
install(TARGETS _core LIBRARY DESTINATION stipple COMPONENT python EXCLUDE_FROM_ALL)

if(STIPPLE_TESTS)
  add_test(NAME python_test COMMAND ${Python_EXECUTABLE} -m pytest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python_test PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR} COST 100)
endif()
