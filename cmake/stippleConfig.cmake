# Every dependency but MPI is private to a shared library.
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

if(mpi IN_LIST stipple_FIND_COMPONENTS)
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/mpi.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/mpi.cmake)
    set(stipple_mpi_FOUND TRUE)
  elseif(stipple_FIND_REQUIRED_mpi)
    set(stipple_FOUND FALSE)
    set(stipple_NOT_FOUND_MESSAGE
      "stipple::mpi needs MPI, the language C, and a Stipple that was built with MPI and METIS")
  endif()
endif()
