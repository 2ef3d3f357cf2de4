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

if(TARGET stipple_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(stipple_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS stipple_cli)
endif()

# Every dependency is private to the shared library, so the exported target is the whole package.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/stipple)
install(EXPORT stipple NAMESPACE stipple:: FILE stippleConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(stippleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stippleConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(package IN LISTS packages)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
