// Blocks of a file are parsed in parallel, none knowing at which line or entry it starts. Each
// keeps a tally, from which line numbers are worked out afterwards.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "io/header.hpp"

namespace stipple::detail::io {

/// Threads count in neighbouring tallies at once, so each has cache lines of its own.
struct alignas(64) block_tally {
  /// From this entry of the block on, so many blank and comment lines have gone before.
  struct gap {
    std::int64_t entry;
    std::int64_t skipped;
  };

  void skip_line_before(std::int64_t entry);
  [[nodiscard]] std::int64_t skipped_before(std::int64_t entry) const;
  [[nodiscard]] std::int64_t lines() const { return entries + skipped_before(entries); }

  /// Lines that hold numbers. In a Matrix Market file each is an entry.
  std::int64_t entries = 0;
  std::vector<gap> gaps;
  /// The block stops at the line that has it.
  std::optional<line_fault> fault;
  /// Whether the block is the file's last line, which has no line end.
  bool unended = false;
};

using file_tally = std::deque<block_tally>;

/// The line of a Matrix Market file's entry with this number, counted from 0.
std::int64_t line_of_entry(const open_file& file, const file_tally& tally, std::int64_t entry);

/// Throws that file's first fault, which may be that it has too many entries or too few.
void check_tally(const open_file& file, const file_tally& tally);

}  // namespace stipple::detail::io
