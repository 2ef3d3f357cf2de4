# The libraries, their headers, the command, a CMake package and pkg-config files. All of them find
# each other by relative paths, so the installed tree may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS stipple EXPORT stipple INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/stipple TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/include/stipple/rocsparse_names.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/stipple)
install(FILES LICENSE TYPE DOC)

set(packages stipple)
if(TARGET stipple_fortran)
  set(modules ${CMAKE_INSTALL_INCLUDEDIR}/stipple/fortran)
  install(TARGETS stipple_fortran EXPORT stipple INCLUDES DESTINATION ${modules})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/fortran/modules/ DESTINATION ${modules})
  list(APPEND packages stipple-fortran)
endif()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(program IN ITEMS stipple_cli stipple-mpi)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
    install(TARGETS ${program})
  endif()
endforeach()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/stipple)
install(FILES cmake/stippleConfig.cmake DESTINATION ${package_dir})
install(EXPORT stipple NAMESPACE stipple:: FILE targets.cmake DESTINATION ${package_dir})
if(TARGET stipple_mpi)
  install(TARGETS stipple_mpi EXPORT stipple_mpi)
  install(EXPORT stipple_mpi NAMESPACE stipple:: FILE mpi.cmake DESTINATION ${package_dir})
  list(APPEND packages stipple-mpi)
endif()
write_basic_package_version_file(stippleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stippleConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(package IN LISTS packages)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
