add_library(stipple_mpi SHARED c_interface.cpp partition.cpp transport.cpp)
add_library(stipple::mpi ALIAS stipple_mpi)
set_target_properties(stipple_mpi PROPERTIES
  EXPORT_NAME mpi
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  INSTALL_RPATH $ORIGIN)
target_include_directories(stipple_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src ${METIS_INCLUDE_DIR})
# Only MPI's C interface is used, from C++ too.
target_compile_definitions(stipple_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(stipple_mpi PUBLIC stipple MPI::MPI_C PRIVATE ${METIS_LIBRARY})
target_link_options(stipple_mpi PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
