add_library(stipple_fortran STATIC
  bindings.f90 matrices.f90 solvers.f90 statuses.f90 stipple.f90 vectors.f90)
add_library(stipple::fortran ALIAS stipple_fortran)

set(names real32 real64 complex32 complex64)
set(types "real(c_float)" "real(c_double)" "complex(c_float_complex)" "complex(c_double_complex)")
foreach(each IN ZIP_LISTS names types)
  set(name ${each_0})
  set(value ${each_1})
  configure_file(typed.f90.in ${name}.f90 @ONLY)
  target_sources(stipple_fortran PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.f90)
endforeach()

set_target_properties(stipple_fortran PROPERTIES
  EXPORT_NAME fortran
  Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(stipple_fortran
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/modules>)
target_link_libraries(stipple_fortran PUBLIC stipple)
