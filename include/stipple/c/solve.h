// Solving A x = b by Krylov methods. `options` may be null. Not converging is no failure: it is in
// the report, and x is then the best iterate. All wait.
#ifndef STIPPLE_T

STIPPLE_API stipple_status stipple_solve(stipple_handle handle, stipple_const_spmat_descr mat,
                                         stipple_const_dnvec_descr b, stipple_dnvec_descr x,
                                         const stipple_solve_options* options,
                                         stipple_solve_report* report);

/// Sets up once, for many right-hand sides and new values. It keeps its own copy of the matrix.
STIPPLE_API stipple_status stipple_create_solver(stipple_handle handle, stipple_solver* solver,
                                                 stipple_const_spmat_descr mat,
                                                 const stipple_solve_options* options);
STIPPLE_API stipple_status stipple_destroy_solver(stipple_solver solver);
STIPPLE_API stipple_status stipple_solver_solve(stipple_handle handle, stipple_solver solver,
                                                stipple_const_dnvec_descr b, stipple_dnvec_descr x,
                                                stipple_solve_report* report);
/// Takes the values of a matrix with the first one's pattern.
STIPPLE_API stipple_status stipple_solver_update_values(stipple_handle handle,
                                                        stipple_solver solver,
                                                        stipple_const_spmat_descr mat);

#endif
