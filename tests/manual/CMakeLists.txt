# The examples in the manual are taken from its pages and run.
set(docs ${PROJECT_SOURCE_DIR}/docs)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${docs}/*.md)
if(NOT STIPPLE_HAS_MPI)
  list(REMOVE_ITEM pages ${docs}/mpi.md)
endif()

# The output is left alone unless it changes, so editing a page without examples compiles nothing.
function(extract_examples output language pages)
  file(GLOB frames frame.*.in)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DLANGUAGE=${language} -DOUTPUT=${output}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
    DEPENDS extract.cmake ${frames} ${pages} VERBATIM)
endfunction()

function(add_manual_test name source language library)
  extract_examples(${source} ${language} "${pages}")
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# An example may name a result and leave it unused, or reuse a name from the one before it.
add_compile_options(-O0
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wno-shadow;-Wno-unused-variable;-Wno-unused-but-set-variable>")

add_manual_test(manual_test examples.cpp cpp stipple::stipple)
add_manual_test(manual_c_test examples.c c stipple::stipple)
if(STIPPLE_HAS_FORTRAN)
  add_manual_test(manual_fortran_test examples.f90 fortran stipple::fortran)
endif()
if(STIPPLE_HAS_MPI)
  include(${PROJECT_SOURCE_DIR}/examples/on_ranks.cmake)
  target_link_libraries(manual_test PRIVATE stipple::mpi)
  add_test_on_ranks(manual_mpi_test 2 $<TARGET_FILE:manual_test> --mpi)
endif()

# Those of python.md are among the package's own tests.
if(STIPPLE_PYTHON_MODULE)
  extract_examples(readme.py python ${PROJECT_SOURCE_DIR}/README.md)
  add_custom_target(manual_python ALL DEPENDS readme.py)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME manual_python_test COMMAND Python::Interpreter readme.py)
  set_tests_properties(manual_python_test PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

add_executable(draw_formats draw_formats.cpp)
target_link_libraries(draw_formats PRIVATE stipple::stipple)
add_test(NAME manual_pictures COMMAND draw_formats ${docs}/formats --check)
