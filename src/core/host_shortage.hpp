#pragma once

#include <stipple/error.hpp>

namespace stipple::detail {

/// Copying an error takes no memory, as wording one does.
STIPPLE_API extern const error host_exhausted;

}  // namespace stipple::detail
