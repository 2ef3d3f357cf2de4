// What the tests of files and generators share.
#pragma once

#include <random>
#include <stipple/generate.hpp>
#include <stipple/io.hpp>

#include "io/files.hpp"

namespace stipple::test {

using std::int32_t;
using std::int64_t;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using complex_double = std::complex<double>;

template <class T>
struct triplet {
  int64_t row;
  int64_t column;
  T value;

  bool operator==(const triplet&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const triplet& entry) {
    return out << '(' << entry.row << ", " << entry.column << ": " << entry.value << ')';
  }
};

template <class T = double>
using triplets = std::vector<triplet<T>>;

/// In the order that they are stored.
template <class T, class I, class O>
triplets<T> entries_of(context& ctx, const csr_matrix<T, I, O>& a) {
  validate(ctx, a);
  const auto offsets = to_host(ctx, a.offsets());
  const auto columns = to_host(ctx, a.columns());
  const auto values = to_host(ctx, a.values());
  triplets<T> entries;
  for (int64_t row = 0; row < a.rows(); ++row) {
    for (O k = offsets[row]; k < offsets[row + 1]; ++k) {
      entries.push_back({row, columns[k], values[k]});
    }
  }
  return entries;
}

/// The message of the error that `call` must throw.
template <class Call>
std::string message_of(errc code, const Call& call) {
  try {
    call();
  } catch (const error& thrown) {
    EXPECT_EQ(thrown.code(), code) << thrown.what();
    return thrown.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

/// Only the last copy of a matrix depends on the back end, so each test runs on the best one.
class file_test : public testing::Test {
 protected:
  template <class T = double>
  triplets<T> read_file(const fs::path& path, const read_options& options = {}) {
    return entries_of(ctx, read_matrix<T>(ctx, path, options));
  }

  template <class T = double>
  triplets<T> read_text(const std::string& text, const read_options& options = {}) {
    return read_file<T>(folder.save("a.mtx", text), options);
  }

  /// The message must start with the file's name and go on with `expected`.
  void expect_refusal(const std::string& text, const std::string& expected,
                      errc code = errc::bad_file) {
    expect_refusal_of(folder.save("a.mtx", text), expected, code);
  }

  void expect_refusal_of(const fs::path& path, const std::string& expected,
                         errc code = errc::bad_file) {
    EXPECT_THAT(message_of(code, [&] { read_file(path); }),
                testing::StartsWith(path.native() + ", " + expected));
  }

  /// Random edits from position `first` on must each leave a valid matrix, or an error that names
  /// the file and line. Both must occur.
  void expect_damage_handled(const std::string& original, std::size_t first, int trials) {
    const std::string alphabet("0123459 \t\r\n%(),+-.eDPXI\0\xff", 25);
    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::string text = original;
      for (int edit = trial % 2; edit < 2; ++edit) {
        const std::size_t place = first + random() % (text.size() - first);
        const std::size_t removed = random() % 3;
        text.replace(place, removed, 1, alphabet[random() % alphabet.size()]);
      }
      try {
        read_text<complex_double>(text);
      } catch (const error& refusal) {
        ASSERT_THAT(refusal.what(), HasSubstr("a.mtx, line ")) << text;
        ++refused;
      }
    }
    EXPECT_THAT(refused, AllOf(testing::Gt(0), testing::Lt(trials)));
  }

  context ctx = context::best();
  scratch_folder folder;
};

}  // namespace stipple::test
