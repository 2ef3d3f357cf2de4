// Files that are refused, and what the error says.

#include <format>

#include "io/fixture.hpp"

namespace stipple::test {
namespace {

using Refusal = file_test;

std::string general(const std::string& rest) { return market("coordinate real general\n" + rest); }

std::string diagonal_entries(int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) {
    text += std::format("{0} {0} {0}.5\r\n", i);
  }
  return text;
}

TEST_F(Refusal, TooFewOrTooManyEntries) {
  expect_refusal(general("2 2 3\n1 1 1\n2 2 1\n"),
                 "line 4: the file ends early: 3 entries promised, 2 found");
  expect_refusal(general("2 2 1\n1 1 1\n\n2 2 1\n"),
                 "line 5: 1 entry promised, and this line holds one more");
  expect_refusal(market("array real symmetric\n2 2\n1\n2\n2\n4\n"), "line 6: 3 entries promised");
  expect_refusal(general("2 2 2\n1 1 1\n2 2"), "line 4: the line ends before the value");
  expect_refusal(general("2 2 3\n1 1 1\n2"),
                 "line 4: the file ends early: 3 entries promised, 1 found");
}

TEST_F(Refusal, RepeatsWhoseSumOverflows) {
  const std::string text = general("1 2 2\n1 2 3e38\n1 2 3e38\n");
  EXPECT_THAT(message_of(errc::overflow, [&] { read_text<float>(text); }), HasSubstr("at (1, 2)"));
  EXPECT_EQ(read_text(text), (triplets<>{{0, 1, 6e38}}));
}

TEST_F(Refusal, AFileThatHasBeenRead) {
  matrix_file file(folder.save("a.mtx", general("1 1 1\n1 1 1\n")));
  const auto read = [&] { read_matrix<double>(ctx, std::move(file)); };
  read();
  EXPECT_THAT(message_of(errc::invalid_argument, read), HasSubstr("moved from"));
}

TEST_F(Refusal, BadIndices) {
  expect_refusal(general("2 3 1\n3 1 1\n"), "line 3: the row 3 is outside 1 to 2");
  expect_refusal(general("2 3 1\n1 4 1\n"), "line 3: the column 4 is outside 1 to 3");
  expect_refusal(general("2 3 1\n-1 1 1\n"), "line 3: the row -1 is outside 1 to 2");
  expect_refusal(general("2 3 1\n1 0 1\n"),
                 "line 3: the column 0 is outside 1 to 3; indices count from 1");
  expect_refusal(general("2 3 1\n4294967297 1 1\n"), "line 3: the row 4294967297 is outside");
  expect_refusal(general("2 3 1\n18446744073709551617 1 1\n"),
                 "line 3: the row '18446744073709551617' does not fit", errc::overflow);
  expect_refusal(general("2 3 1\n1 1.5\n"), "line 3: the column '1.5' is not an integer");
}

TEST_F(Refusal, BadNumbers) {
  for (const std::string word :
       {"1.5x", "1,5", "1e", "1d", "0x10", "+-1", "++1", "1.2.3", ".", "-"}) {
    expect_refusal(general("1 1 1\n1 1 " + word + "\n"),
                   "line 3: the value '" + word + "' is not a number");
  }
  expect_refusal(general("1 1 1\n1 1 2") + '\0', "line 3: the value '2\\x00' is not a number");
  expect_refusal(general("1 1 1\n1 1 1E310\n"),
                 "line 3: the value '1E310' is too large for a double", errc::overflow);
  expect_refusal(market("array integer general\n1 1\n1.5\n"),
                 "line 3: the value '1.5' is not an integer");
  EXPECT_THAT(message_of(errc::overflow, [&] { read_text<float>(general("1 1 1\n1 1 1e39\n")); }),
              HasSubstr("too large for a float"));
}

TEST_F(Refusal, EntriesOfAnotherField) {
  expect_refusal(general("1 1 1\n1 1 2 3\n"), "line 3: unexpected '3' after a real entry");
  expect_refusal(market("coordinate pattern general\n1 1 1\n1 1 2\n"),
                 "line 3: unexpected '2' after a pattern entry");
  const std::string complex_file = market("coordinate complex general\n1 1 1\n1 1 2\n");
  EXPECT_THAT(message_of(errc::bad_file, [&] { read_text<complex_double>(complex_file); }),
              HasSubstr("line 3: the line ends before the imaginary part"));
  EXPECT_THAT(message_of(errc::invalid_argument, [&] { read_text(complex_file); }),
              HasSubstr("a complex file cannot be read into a real type"));
}

TEST_F(Refusal, BadHeaders) {
  expect_refusal("", "line 1: the file is empty");
  expect_refusal(
      "2 2 1\n1 1 1\n",
      "line 1: expected the banner %%MatrixMarket or a Harwell-Boeing header, and found '2'");
  expect_refusal(market("coordinate real\n1 1 0\n"), "line 1: the banner's symmetry is missing");
  expect_refusal(market("coordinate rational general\n"),
                 "line 1: the banner's field is 'rational'");
  expect_refusal(market("array pattern general\n1 1\n"),
                 "line 1: an array cannot have the field pattern");
  expect_refusal(general("% only this\n"), "line 3: the file ends before its size line");
  expect_refusal(general("2 2\n"), "line 2: the line ends before the number of entries");
  expect_refusal(general("2 -2 0\n"), "line 2: the number of columns -2 is negative");
  expect_refusal(market("array real general\n1 1 1\n1\n"), "line 2: unexpected '1' after the size");
  expect_refusal(market("coordinate real symmetric\n2 3 0\n"),
                 "line 2: a symmetric matrix must be square");
}

TEST_F(Refusal, WholeMatrixUnderASymmetricBanner) {
  expect_refusal(market("coordinate real symmetric\n2 2 3\n2 1 5\n1 1 1\n1 2 5\n"),
                 "line 5: a symmetric file lists both (1, 2) and (2, 1)");
}

TEST_F(Refusal, ImpossiblePromisesAllocateNothing) {
  const std::string many = general("9 9 1000000000000000\n1 1 1\n");
  expect_refusal(many, "line 2: 1000000000000000 entries promised, more than a file of");
  expect_refusal(market("array real general\n4000000000 4000000000\n"),
                 "line 2: the array's number", errc::overflow);
  for (const fs::path& path : {folder.save_gzipped("many.mtx.gz", many),
                               folder.save("tall.mtx", general("1000000000000000 1 0\n"))}) {
    EXPECT_THAT(message_of(errc::out_of_memory, [&] { read_matrix<double, int64_t>(ctx, path); }),
                AllOf(HasSubstr("line 2: needs "), HasSubstr(" bytes of memory")));
  }
  message_of(errc::out_of_memory, [&] { read_text(general("1 1 0\n"), {.reserved_bytes = 1e18}); });
  // Memory could hold this one, and only reading shows it to be false.
  expect_refusal_of(folder.save_gzipped("a.mtx.gz", general("9 9 10000000\n1 1 1\n")),
                    "line 3: the file ends early");
  EXPECT_EQ(ctx.take_peak_bytes(), 0U);
}

TEST_F(Refusal, EndlessLine) {
  expect_refusal_of(
      folder.save_gzipped("a.mtx.gz", general("1 1 1\n") + std::string(40 << 20, '1')),
      "line 3: the line is longer than", errc::over_limit);
}

TEST_F(Refusal, TheFirstFaultOfALongFileOnAnyNumberOfThreads) {
  const std::string good = diagonal_entries(30'000);
  const std::string text = general("30000 30000 90002\n") + good + "\n% gap\n" + good +
                           "1 1 bad\n" + good + "1 1 worse\n";
  const std::string overlong = general("30000 30000 45000\n") + good + "\n" + good;
  for (const int threads : {1, 2, 7}) {
    ctx = context::cpu(threads);
    expect_refusal(text, "line 60005: the value 'bad'");
    expect_refusal(overlong, "line 45004: 45000 entries promised");
  }
}

TEST_F(Refusal, TruncatedOrDamagedCompression) {
  const std::string whole = contents_of(
      folder.save_gzipped("a.mtx.gz", general("20000 20000 20000\n") + diagonal_entries(20'000)));
  const auto message_for = [&](const std::string& bytes) {
    return message_of(errc::bad_file, [&] { read_text(bytes); });
  };
  // Without its last bytes the file has lost only its checksum.
  for (const std::size_t kept : {std::size_t{20}, whole.size() / 2, whole.size() - 3}) {
    EXPECT_THAT(message_for(whole.substr(0, kept)), HasSubstr("the file is truncated")) << kept;
  }
  std::string damaged = whole;
  damaged[whole.size() - 6] ^= 1;
  EXPECT_THAT(message_for(damaged), HasSubstr("the compressed data is damaged"));
}

TEST_F(Refusal, OtherFormatsByName) {
  const std::string matrix = general("1 1 1\n1 1 1\n");
  std::string tar(512, '\0');
  tar.replace(0, 5, "a.mtx").replace(257, 5, "ustar").append(matrix);
  expect_refusal(tar, "line 1: this is a tar archive");
  expect_refusal_of(folder.save_gzipped("a.tar.gz", tar), "line 1: this is a tar archive");
  expect_refusal("PK\3\4" + matrix, "line 1: this is a zip archive");
  expect_refusal("BZh91AY&SY", "line 1: this is compressed with bzip2");
  expect_refusal("\xff\xfe%", "line 1: this is UTF-16 text");
  expect_refusal("MATLAB 5.0 MAT-file", "line 1: this is a MATLAB file");
  expect_refusal_of(
      folder.save_gzipped("twice.gz", contents_of(folder.save_gzipped("once.gz", matrix))),
      "line 1: this is gzipped twice");
}

TEST_F(Refusal, NoSuchFile) {
  EXPECT_THAT(message_of(errc::io, [&] { read_file(folder / "absent.mtx"); }),
              HasSubstr("absent.mtx: cannot open: No such file"));
  EXPECT_THAT(message_of(errc::io, [&] { read_file(folder.path()); }), HasSubstr("is a directory"));
}

TEST_F(Refusal, MatrixInPlaceOfAVector) {
  const auto path = folder.save("a.mtx", general("2 3 0\n"));
  EXPECT_THAT(message_of(errc::shape_mismatch, [&] { read_vector<double>(ctx, path); }),
              HasSubstr("not 2 x 3"));
}

TEST_F(Refusal, RandomDamageGivesAValidMatrixOrAnErrorThatNamesTheFile) {
  const std::array originals{general("% note\n3 4 3\n1 1 2.5\n3 4 -1e3\n1 1 7\n"),
                             market("coordinate complex hermitian\n3 3 2\n2 1 1 2\n3 3 4 0\n"),
                             market("array integer skew-symmetric\n3 3\n1\n-2\n3\n")};
  for (const std::string& text : originals) {
    expect_damage_handled(text, text.size() - 30, 500);
  }
}

}  // namespace
}  // namespace stipple::test
