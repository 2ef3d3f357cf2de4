// The body of a file, read in order and parsed in parallel.
#pragma once

#include "io/tally.hpp"

namespace stipple::detail::io {

/// Parses one block, beside others. It may throw line_fault, with the tally up to that line.
using block_parser = std::function<void(block_tally&)>;

/// Given each block's lines in the file's order, one call at a time. The text lasts until the
/// parser returns. `worker` is below the number of threads, and has one block at a time.
using block_claimer = std::function<block_parser(std::string_view text, std::int64_t worker)>;

/// Reads to the end of the text, to a fault, or until the tallies count more entries than
/// `promised`. Every block before a fault is finished, so the first fault is always found.
file_tally read_blocks(int threads, text_source& source, std::int64_t promised,
                       const progress_callback& progress, const block_claimer& claim);

}  // namespace stipple::detail::io
