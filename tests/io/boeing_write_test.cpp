// Writing Harwell-Boeing and Rutherford-Boeing files.

#include <format>
#include <random>

#include "io/fixture.hpp"

namespace stipple::test {
namespace {

class BoeingWrite : public file_test {
 protected:
  /// Converts a Matrix Market file, given from its banner's last three words on.
  std::string converted(const std::string& rest, const std::string& name) {
    convert_file(ctx, matrix_file(folder.save("in.mtx", market(rest))), folder / name);
    return contents_of(folder / name);
  }

  /// The type that is written, once the matrix has been seen to read back the same.
  std::string type_written(const std::string& rest, const std::string& name) {
    const std::string text = converted(rest, name);
    EXPECT_EQ(read_file<complex_double>(folder / name),
              read_file<complex_double>(folder / "in.mtx"))
        << rest << name;
    return text.substr(text.find('\n', text.find('\n') + 1) + 1, 3);
  }

  std::string refusal(const std::string& rest, const std::string& name,
                      errc code = errc::invalid_argument) {
    std::string message = message_of(code, [&] { converted(rest, name); });
    EXPECT_THAT(folder.names(), ElementsAre("in.mtx"));
    return message;
  }
};

TEST_F(BoeingWrite, KeepsToTheColumnsOfEachFormat) {
  const std::string matrix =
      "coordinate real general\n%\n% Caf\xc3\xa9\n% more\n2 3 4\n2 3 -1e-300\n1 3 0.1\n2 1 7\n1 1 "
      "-inf\n";
  const std::string title = std::format("{:80}\n", "Caf??");
  const std::string rest =
      "                        2             3             4             0\n"
      "(40I2)          (40I2)          (3E25.16)           \n"
      " 1 3 3 5\n"
      " 1 2 1 2\n"
      "                     -inf                  7.0E+00                  1.0E-01\n"
      "                -1.0E-300\n";
  const std::string counts = "             4             1             1             2";
  EXPECT_EQ(converted(matrix, "a.rb"), title + counts + "\nrra" + rest);
  EXPECT_EQ(converted(matrix, "a.HB"), title + counts + "             0\nRRA" + rest);
}

TEST_F(BoeingWrite, TheTypeFollowsTheMatrix) {
  EXPECT_EQ(type_written("coordinate real general\n0 0 0\n", "a.rb"), "rua");
  EXPECT_EQ(type_written("coordinate integer general\n3 0 0\n", "a.rb"), "ira");
  EXPECT_EQ(type_written("array real skew-symmetric\n3 3\n1\n0\n3\n", "a.rb"), "rza");
  EXPECT_EQ(type_written("coordinate complex hermitian\n2 2 1\n1 2 1 2\n", "a.rb"), "cha");
  EXPECT_EQ(type_written("coordinate pattern symmetric\n2 2 1\n2 1\n", "a.rb"), "psa");
  EXPECT_EQ(type_written("coordinate pattern skew-symmetric\n2 2 1\n2 1\n", "a.rb"), "pza");
  EXPECT_EQ(type_written("coordinate pattern general\n1 1 2\n1 1\n1 1\n", "a.rb"), "iua");
}

TEST_F(BoeingWrite, OneTriangleOfAView) {
  using z = std::complex<float>;
  const csr_matrix<z> a(ctx, {.rows = 2, .cols = 2, .nnz = 3, .base = 1},
                        {.offsets = {ctx, {1, 3, 4}},
                         .columns = {ctx, {2, 1, 1}},
                         .values = {ctx, {z(2, 3), z(1, 9), z(4, 5)}}});
  write_matrix(ctx, folder / "a.hb", hermitian(a, triangle::upper));
  EXPECT_EQ(read_header(folder / "a.hb").symmetry, file_symmetry::hermitian);
  EXPECT_EQ(read_file<z>(folder / "a.hb"),
            (triplets<z>{{0, 0, 1}, {0, 1, z(2, 3)}, {1, 0, z(2, -3)}}));
}

TEST_F(BoeingWrite, AnEndingThatIsATypeIsObeyed) {
  const std::string ones = "coordinate real general\n2 2 3\n1 2 1\n2 1 1\n2 2 1\n";
  for (const std::string type : {"RUA", "RRA", "RSA", "CUA", "CHA", "ISA", "PSA"}) {
    EXPECT_EQ(type_written(ones, "a." + type), type);
  }
  EXPECT_EQ(type_written("coordinate integer skew-symmetric\n2 2 1\n2 1 4\n", "a.rua"), "RUA");
  EXPECT_EQ(type_written("coordinate complex general\n2 2 2\n2 1 4 0\n1 2 -4 0\n", "a.iza"), "IZA");
  EXPECT_THAT(converted("array real general\n2 2\n1\nnan\nnan\n1\n", "a.rsa"), HasSubstr("RSA"));
}

TEST_F(BoeingWrite, AnEndingThatWouldLoseSomethingIsRefused) {
  const std::string matrix = "coordinate complex general\n2 2 3\n1 1 1 0\n2 1 2.5 0\n2 2 0 1\n";
  EXPECT_THAT(refusal(matrix, "a.rua"), HasSubstr("real, but the entry at (2, 2) would lose"));
  EXPECT_THAT(refusal(matrix, "a.iua"), HasSubstr("integer, but the entry at (2, 1)"));
  EXPECT_THAT(refusal(matrix, "a.pua.gz"), HasSubstr("pattern, but the entry at (2, 1)"));
  EXPECT_THAT(refusal(matrix, "a.csa"), HasSubstr("(2, 1) does not match its mirror image"));
  EXPECT_THAT(refusal(matrix, "a.cza"), HasSubstr("(1, 1) does not match"));
  EXPECT_THAT(refusal(matrix, "a.cue"), HasSubstr("elemental"));
  EXPECT_THAT(refusal("array real general\n2 1\n1\n1\n", "a.rsa"), HasSubstr("is 2 x 1"));
  EXPECT_THAT(refusal("array integer general\n1 1\n9007199254740993\n", "a.rua"),
              HasSubstr("lose"));
  EXPECT_THAT(refusal("array real general\n1 1\n1e19\n", "a.iua"), HasSubstr("lose"));
}

TEST_F(BoeingWrite, WhatDoesNotFitIsRefused) {
  EXPECT_THAT(refusal("coordinate integer general\n1 2 2\n1 2 9223372036854775807\n1 2 1\n", "a.rb",
                      errc::overflow),
              HasSubstr("at (1, 2) have a sum"));
  EXPECT_THAT(
      refusal("array integer skew-symmetric\n2 2\n-9223372036854775808\n", "a.rb", errc::overflow),
      HasSubstr("the negative of the entry at (2, 1)"));
  EXPECT_THAT(refusal("coordinate real general\n10000000000000 1 0\n", "a.rb", errc::overflow),
              HasSubstr("no room"));
  EXPECT_THAT(refusal("coordinate real general\n1 9000000000000 0\n", "a.rb", errc::out_of_memory),
              HasSubstr("bytes of memory"));
}

TEST_F(BoeingWrite, IntegersAndTheTitleComeBackExactly) {
  const std::string matrix =
      "coordinate integer general\n%Title\n5000000000 2 3\n5000000000 1 9007199254740993\n"
      "1 2 -9223372036854775808\n2 2 9223372036854775807\n";
  converted(matrix, "a.rb.gz");
  convert_file(ctx, matrix_file(folder / "a.rb.gz"), folder / "back.mtx");
  EXPECT_EQ(contents_of(folder / "back.mtx"), market(matrix));
}

TEST_F(BoeingWrite, RandomFilesOfEveryKindReadBackTheSame) {
  std::mt19937 random(1);
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  for (int trial = 0; trial < 160; ++trial) {
    const auto field = static_cast<file_field>(trial % 4);
    const auto symmetry = static_cast<file_symmetry>(trial / 4 % 4);
    const bool general = symmetry == file_symmetry::general;
    const int rows = 1 + below(120);
    const int cols = general ? 1 + below(120) : rows;
    const int count = below(200);
    std::string rest = std::format("coordinate {} {}\n{} {} {}\n", name_of(field),
                                   name_of(symmetry), rows, cols, count);
    for (int k = 0; k < count; ++k) {
      const int row = below(rows);
      rest += std::format("{} {}", row + 1, 1 + below(general ? cols : row + 1));
      if (field == file_field::integer) {
        rest += std::format(" {}", below(2000) - 1000);
      } else if (field != file_field::pattern) {
        const int digits = below(2000) - 1000;
        rest += std::format(" {}e{}", digits, below(600) - 300);
        rest += field == file_field::complex ? std::format(" 0.{}", random()) : "";
      }
      rest += '\n';
    }
    EXPECT_EQ(type_written(rest, "a.hb").back(), 'A');
  }
}

}  // namespace
}  // namespace stipple::test
