add_executable(fortran_test life_cycle_test.f90)
target_link_libraries(fortran_test PRIVATE stipple::fortran)
add_test(NAME fortran_test COMMAND fortran_test)
