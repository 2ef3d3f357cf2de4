# Adds a test that runs a command on some ranks, even on more than there are cores.
function(add_test_on_ranks name ranks)
  set(options --oversubscribe --bind-to none)
  execute_process(COMMAND id -u OUTPUT_VARIABLE user OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(user EQUAL 0)
    list(APPEND options --allow-run-as-root)
  endif()
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${options} -np ${ranks} ${ARGN})
  # A rank that waits must give its core up, and not to another test. Open MPI does not free all that it allocates.
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 RUN_SERIAL ON
    ENVIRONMENT "OMPI_MCA_mpi_yield_when_idle=1;LSAN_OPTIONS=detect_leaks=0")
endfunction()
