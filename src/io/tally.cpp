#include "io/tally.hpp"

#include "core/formatted.hpp"

namespace stipple::detail::io {
namespace {

std::string promise(const open_file& file) {
  const std::int64_t count = file.header.entries;
  return formatted("{} {} promised", count, count == 1 ? "entry" : "entries");
}

}  // namespace

void block_tally::skip_line_before(std::int64_t entry) {
  if (gaps.empty() || gaps.back().entry != entry) {
    gaps.push_back({entry, skipped_before(entry)});
  }
  ++gaps.back().skipped;
}

std::int64_t block_tally::skipped_before(std::int64_t entry) const {
  for (auto last = gaps.rbegin(); last != gaps.rend(); ++last) {
    if (last->entry <= entry) {
      return last->skipped;
    }
  }
  return 0;
}

std::int64_t line_of_entry(const open_file& file, const file_tally& tally, std::int64_t entry) {
  std::int64_t line = file.size_line + 1;
  for (const block_tally& block : tally) {
    if (entry < block.entries) {
      return line + entry + block.skipped_before(entry);
    }
    entry -= block.entries;
    line += block.lines();
  }
  return line;
}

void check_tally(const open_file& file, const file_tally& tally) {
  const std::int64_t promised = file.header.entries;
  std::int64_t found = 0;
  std::int64_t last_line = file.size_line;
  for (const block_tally& block : tally) {
    found += block.entries;
    last_line += block.lines();
    if (found > promised) {
      fail_at(file.name, line_of_entry(file, tally, promised),
              {promise(file) + ", and this line holds one more"});
    }
    if (block.fault && block.unended && found + 1 < promised) {
      ++last_line;  // The cut is the cause of the line's fault.
      break;
    }
    if (block.fault) {
      fail_at(file.name, last_line + 1, *block.fault);
    }
  }
  if (found < promised) {
    fail_at(file.name, last_line,
            {formatted("the file ends early: {}, {} found", promise(file), found)});
  }
}

}  // namespace stipple::detail::io
