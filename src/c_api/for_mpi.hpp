// What the C interface of stipple::mpi shares with this one.
#pragma once

#include <stipple/stipple.h>

#include <stipple/solve.hpp>

namespace stipple::detail::for_mpi {

/// Turns whatever the body throws into a status and the last error.
STIPPLE_API stipple_status guarded(const char* routine, const std::function<void()>& body) noexcept;

template <class T>
STIPPLE_API solve_options<T> checked_options(const stipple_solve_options* given);

STIPPLE_API stipple_solve_report report_of(const solve_report& found);

}  // namespace stipple::detail::for_mpi
