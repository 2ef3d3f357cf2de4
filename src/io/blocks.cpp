#include "io/blocks.hpp"

#include <mutex>

#include "io/tasks.hpp"

namespace stipple::detail::io {

/// Workers take turns to read a block and parse it on their own, so inflating one block overlaps
/// parsing the others.
file_tally read_blocks(int threads, text_source& source, std::int64_t promised,
                       const progress_callback& progress, const block_claimer& claim) {
  // A block's text and its entries stay in a core's cache between being read and being parsed.
  constexpr std::int64_t block_bytes = std::int64_t{1} << 17;
  file_tally tally;
  std::mutex turn;
  std::int64_t found = 0;
  bool stop = false;
  const bool tiny = source.text_bytes().value_or(block_bytes) < block_bytes;
  run_tasks(threads, tiny ? 1 : threads, [&](std::int64_t worker) {
    std::string buffer;
    std::unique_lock lock(turn);
    while (!stop) {
      // Stays set if this worker leaves by an exception while it holds the lock.
      stop = true;
      if (progress && promised > 0) {
        progress(static_cast<double>(found) / static_cast<double>(promised));
      }
      block_tally& counts = tally.emplace_back();
      try {
        const std::string_view text = source.take_lines(block_bytes, buffer);
        const block_parser parse = claim(text, worker);
        stop = text.empty();
        counts.unended = source.ends_within_line();
        lock.unlock();
        parse(counts);
      } catch (const line_fault& fault) {
        counts.fault = fault;
      }
      if (!lock) {
        lock.lock();
      }
      found += counts.entries;
      stop = stop || counts.fault || found > promised;
    }
  });
  return tally;
}

}  // namespace stipple::detail::io
