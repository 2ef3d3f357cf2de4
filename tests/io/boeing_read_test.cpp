// Reading Harwell-Boeing and Rutherford-Boeing files, and refusing bad ones.
#include <sys/stat.h>

#include <cmath>
#include <format>
#include <thread>

#include "io/fixture.hpp"

namespace stipple::test {
namespace {

using BoeingRead = file_test;
using BoeingRefusal = file_test;

/// A file from its third line on.
std::string boeing(const std::string& rest) { return "A title\n 3 1 1 1 0\n" + rest; }

/// A column of values, which start on line 7.
std::string column_of(int count, const std::string& format, const std::string& values) {
  return boeing(std::format("RRA {0} 1 {0} 0\n(2I2) (9I1) {1}\n 1 {2}\n{3}\n{4}", count, format,
                            count + 1, std::string("123456789", count), values));
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

const std::string sample =
    "Sample                                                                  KEY     \n"
    "             5             2             1             2             0\n"
    "RRA                        3             4             4             0\n"
    "(3I4)           (10I8)          (1P,3E12.4)         \n"
    "   1   2   3\n"
    "   3   5\n"
    "       1       3       1       3\n"
    "  2.0000E+00  3.0000E+00 -1.0000E-01\n"
    "  4.0000E+00\n";
const triplets<> sample_entries{{0, 0, 2}, {0, 3, -0.1}, {2, 1, 3}, {2, 3, 4}};

TEST_F(BoeingRead, HeaderAndThenEntriesFromAPipe) {
  const std::string compressed = contents_of(folder.save_gzipped("a.gz", sample));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { folder.save("pipe", compressed); });
  matrix_file file(folder / "pipe");
  const file_header header = file.header();
  EXPECT_EQ(std::tie(header.rows, header.cols, header.entries, header.layout),
            std::tuple(3, 4, 4, file_layout::compressed_columns));
  EXPECT_THAT(header.comments, testing::MatchesRegex("%Sample +KEY\n"));
  EXPECT_EQ(entries_of(ctx, read_matrix<double>(ctx, std::move(file))), sample_entries);
}

TEST_F(BoeingRead, HoweverTheFileWasSaved) {
  const std::string with_fifth_line = replaced(sample, "   1   2   3\n", "FNN 1 0\n   1   2   3\n");
  for (const std::string& text : {
           replaced(sample, "\n", "\r\n"),
           replaced(sample, "\n", "\r"),
           replaced(sample, "\n", "     \t \n"),
           replaced(replaced(sample, "RRA", "rua"), "E", "e"),
           replaced(sample, "             0\n", "\n"),
           replaced(replaced(sample, "   ", "\t"), "  ", " "),
           replaced(sample, "Sample", "MATLAB 100%"),
           "\xef\xbb\xbf" + sample,
           replaced(sample, "KEY ", std::string("KEY\0", 4)),
           sample.substr(sample.find('\n')),
           sample.substr(0, sample.size() - 1),
           sample + "\n  \n",
           replaced(with_fifth_line, "2             0", "2             1") + " 1.0 2.0 3.0\n",
           with_fifth_line + " 1.0 2.0 3.0",
       }) {
    EXPECT_EQ(read_text(text), sample_entries) << text;
  }
}

TEST_F(BoeingRead, EveryType) {
  using z = complex_double;
  const auto lower = [&](const std::string& type, const std::string& values) {
    return read_text<z>(boeing(type + " 2 2 1 0\n(3I1) (1I1) " + values));
  };
  const std::string real = "(1F3.1)\n122\n2\n1.5\n";
  const std::string complex = "(1F3.1)\n122\n2\n1.5\n2.5\n";
  EXPECT_EQ(lower("RUA", real), (triplets<z>{{1, 0, 1.5}}));
  EXPECT_EQ(lower("RSA", real), (triplets<z>{{0, 1, 1.5}, {1, 0, 1.5}}));
  EXPECT_EQ(lower("RZA", real), (triplets<z>{{0, 1, -1.5}, {1, 0, 1.5}}));
  EXPECT_EQ(lower("CSA", complex), (triplets<z>{{0, 1, z(1.5, 2.5)}, {1, 0, z(1.5, 2.5)}}));
  EXPECT_EQ(lower("CHA", complex), (triplets<z>{{0, 1, z(1.5, -2.5)}, {1, 0, z(1.5, 2.5)}}));
  EXPECT_EQ(lower("iza", "(1I2)\n122\n2\n-7\n"), (triplets<z>{{0, 1, 7}, {1, 0, -7}}));
  EXPECT_EQ(lower("PSA", "\n122\n2\n"), (triplets<z>{{0, 1, 1}, {1, 0, 1}}));
  EXPECT_EQ(lower("qua", "\n122\n2\n"), (triplets<z>{{1, 0, 1}}));
  EXPECT_EQ(read_text(boeing("RUA 0 0 0 0\n(1I2) (1I2) (1E9.2)\n 1\n\n\n")), triplets<>{});
}

TEST_F(BoeingRead, NumbersAsFortranReadsThem) {
  struct line {
    std::string format;
    std::string text;
    std::vector<double> values;
  };
  for (const auto& [format, text, values] : std::vector<line>{
           {"(1P5D9.2)", "-1.50D+01-2.50d-01+3.00Q+00", {-15, -0.25, 3}},
           {"(3E9.2)", " 0.15-100-0.25+100 0.35E 01", {0.15e-100, -0.25e100, 3.5}},
           {"(3D7.1)", "-.1D-690.4-100-.2D+01", {-0.1e-69, 0.4e-100, -2}},
           {"(3F4.1)", "1.2512.5-.75", {1.25, 12.5, -0.75}},
           {"(3E6.2)", "   125 125E1     0", {1.25, 12.5, 0}},
           {"(2p,3f6.1)", "  12.5   125 1.5E1", {0.125, 0.125, 15}},
           {"(-1PG8.2)", "     1.5", {15}},
           {"( 1P, 2( 1X, ES9.2E2 ) )", "  1.50E+00 -2.50E+00", {1.5, -2.5}},
           {"(2X,2(1PE8.1))", "  -1.5E+00-2.5E+00", {-1.5, -2.5}},
           {"(3I2)", "10-2 3", {10, -2, 3}},
           {"(2D10.3)", " 0.0      -Infinity ", {0, -HUGE_VAL}},
           {"(2E11.3)", " 1.000E-999 1.0000+308", {0, 1e308}},
           // SciPy's fields are one column narrower than its format says.
           {"(3E11.2)", "  1.50E+00-2.50E-200 -3.50E+00", {1.5, -2.5e-200, -3.5}},
       }) {
    const auto path =
        folder.save("a.rra", column_of(static_cast<int>(values.size()), format, text + "\n"));
    EXPECT_EQ(to_host(ctx, read_vector<double>(ctx, path)), values) << format << text;
  }
}

TEST_F(BoeingRead, RowsInAnyOrderWithRepeats) {
  EXPECT_EQ(read_text(boeing("IUA 2 1 3\n(2I2) (3I2) (3I2)\n 1 4\n 2 1 2\n 1 0 4\n")),
            (triplets<>{{0, 0, 0}, {1, 0, 5}}));
}

/// A diagonal of 1 - 1i, 2 - 2i and so on, whose sections and values straddle blocks of text.
std::string long_diagonal(int size) {
  std::string text = boeing(std::format("CUA {0} {0} {0} 0\n(7I6) (11I6) (3F9.1)\n", size));
  const auto append = [&](int count, int per_line, const auto& field) {
    for (int k = 0; k < count; ++k) {
      text += field(k) + ((k + 1) % per_line == 0 || k + 1 == count ? "\r\n" : "");
    }
  };
  const auto index = [](int k) { return std::format("{:6}", k + 1); };
  append(size + 1, 7, index);
  append(size, 11, index);
  append(2 * size, 3, [](int k) { return std::format("{:7}.0", (k / 2 + 1) * (1 - k % 2 * 2)); });
  return text;
}

TEST_F(BoeingRead, LongFileAndItsFirstFaultOnAnyNumberOfThreads) {
  constexpr int size = 50'000;
  const std::string text = long_diagonal(size);
  const std::string damaged = replaced(replaced(text, "-20000.0", "-2000x.0"), "-49999.0", "worse");
  const auto line = std::ranges::count(damaged.substr(0, damaged.find('x')), '\n') + 1;
  triplets<complex_double> expected;
  for (int k = 0; k < size; ++k) {
    expected.push_back({k, k, complex_double(k + 1, -k - 1)});
  }
  for (const int threads : {1, 5}) {
    ctx = context::cpu(threads);
    EXPECT_TRUE(read_text<complex_double>(text) == expected);
    EXPECT_THAT(message_of(errc::bad_file, [&] { read_text<complex_double>(damaged); }),
                HasSubstr(std::format("line {}: the value '-2000x.0' is not a number", line)));
  }
}

TEST_F(BoeingRefusal, BadHeaders) {
  expect_refusal(boeing("rse 3 2 4 6\n"), "line 3: the type 'rse' is that of an elemental matrix");
  expect_refusal(replaced(sample, "RRA", "RXA"), "line 3: the type is 'RXA'");
  expect_refusal(replaced(sample, "RRA", "RSA"), "line 3: a symmetric matrix must be square");
  expect_refusal("\n 3 x 1 1\nRUA 1 1 1\n", "line 2: the number of pointer lines 'x' is not");
  expect_refusal(boeing("RUA 1 -1 1\n"), "line 3: the number of columns -1 is negative");
  expect_refusal(boeing("RUA 1 1 1\n"), "line 4: the file ends before its formats");
  expect_refusal(boeing("RUA 1 1 1\n(2I2) (2I2)\n"), "line 4: the line ends before the format of");
  for (const std::string format :
       {"(8E)", "(0E9.2)", "(2A8)", "(E9.2,E8.2)", "(99999I2)", "(4E9.2"}) {
    expect_refusal(column_of(1, format, "1.0\n"), "line 4: the format of the values is '" + format);
  }
}

TEST_F(BoeingRefusal, BadPointersAndRows) {
  const auto with = [](const std::string& pointers, const std::string& rows) {
    return boeing("PSA 3 3 2 0\n(2I2) (1I2)\n" + pointers + rows);
  };
  expect_refusal(with(" 0 1\n 2 2\n", " 0\n 1\n"), "line 5: column pointer 1 is 0, but the first");
  expect_refusal(with(" 1 3\n 2 3\n", " x\n"), "line 6: column pointer 3 is 2, less than the 3");
  expect_refusal(with(" 1 4\n 4 4\n", ""), "line 5: column pointer 2 is 4, but 2 entries make");
  expect_refusal(with(" 1 2\n 2 2\n", ""), "line 6: column pointer 4 is 2, but 2 entries make");
  expect_refusal(with(" 1 2\n 3 3\n", " 1\n 4\n"), "line 8: the row 4 is outside 1 to 3");
  expect_refusal(with(" 1 2\n 3 3\n", "**\n 2\n"), "line 7: the row '**' is not an integer");
  expect_refusal(with(" 1 2\n 3 3\n", " 2\n 1\n"), "line 8: a symmetric file lists both (1, 2)");
}

TEST_F(BoeingRefusal, BadValues) {
  for (const std::string line : {"     1.5", "   1.5E+00", "", "     1.5     2.5     3.5"}) {
    expect_refusal(column_of(2, "(2E8.1)", line + "\n"),
                   "line 7: expected 2 numbers in the format");
  }
  expect_refusal(column_of(2, "(2E8.1)", "1.5 25\n"),
                 "line 7: the value '25' is out of its columns");
  expect_refusal(column_of(1, "(2E8.1)", " 1.5+999\n"), "line 7: the value '1.5e999' is too large",
                 errc::overflow);
  expect_refusal(boeing("IUA 1 1 1\n(2I1) (1I1) (1I16)\n12\n1\n9007199254740993\n"),
                 "line 7: the integer 9007199254740993 cannot be held exactly", errc::overflow);
  expect_refusal(sample + "\n  5.0\n", "line 11: unexpected '5.0' after the matrix");
}

TEST_F(BoeingRefusal, AFileCutAnywhere) {
  expect_refusal(sample.substr(0, sample.rfind("  4.0")),
                 "line 8: the file ends early: 4 values promised, 3 found");
  for (std::size_t kept = 0; kept + 1 < sample.size(); ++kept) {
    expect_refusal(sample.substr(0, kept), "line ");
  }
  const std::string compressed = contents_of(folder.save_gzipped("a.gz", sample));
  expect_refusal(compressed.substr(0, compressed.size() - 3), "line 10: the compressed data stops");
}

TEST_F(BoeingRefusal, ImpossiblePromisesAllocateNothing) {
  const auto file = [](const std::string& sizes) {
    return boeing("PUA " + sizes + "\n(1I2) (1I2)\n 1\n");
  };
  expect_refusal(file("9 9 5000"), "line 3: 9 columns and 5000 entries promised, more than a file");
  expect_refusal_of(folder.save_gzipped("a.gz", file("9 9223372036854775807 1")), "line 3: ");
  for (const std::string sizes : {"9 9 1000000000000000", "9 1000000000000000 1"}) {
    const auto path = folder.save_gzipped("a.gz", file(sizes));
    EXPECT_THAT(message_of(errc::out_of_memory, [&] { read_matrix<double, int64_t>(ctx, path); }),
                HasSubstr("line 3: needs "));
  }
  expect_refusal_of(folder.save_gzipped("a.gz", file("9 10000000 10000000")),
                    "line 5: the file ends early: 10000001 column pointers promised, 1 found");
  EXPECT_EQ(ctx.take_peak_bytes(), 0U);
}

TEST_F(BoeingRefusal, AnArchiveThatHoldsOne) {
  expect_refusal(std::string(512, '\0').replace(257, 5, "ustar") + sample, "line 1: this is a tar");
}

TEST_F(BoeingRefusal, RandomDamageGivesAValidMatrixOrAnErrorThatNamesTheFile) {
  expect_damage_handled(replaced(sample, "             ", " "), 0, 2000);
}

}  // namespace
}  // namespace stipple::test
