// Files as found in the wild, from the folder that STIPPLE_MATRICES names. Its INDEX.tsv gives the
// sizes to expect.
#include <algorithm>
#include <map>

#include "io/fixture.hpp"
#include "support/public_matrices.hpp"

namespace stipple::test {
namespace {

/// Files that are refused, and why.
const std::map<std::string, std::string> refused{
    {"fmm_longdouble_coordinate.mtx", "is too large for a double"},
    {"lagraph_matrix_fp64.mtx", "'-inf' is not an integer"},
    {"rbio_lap_25.pse", "an elemental matrix"},
    {"spqr_a2.mtx", "indices count from 1"}};

struct indexed_file {
  fs::path path;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t listed = 0;
  int64_t nnz = 0;
  /// What its refusal must say; empty for a good file.
  std::string fault;
};

class PublicFiles : public file_test {
 protected:
  void SetUp() override {
    root = public_folder();
    if (root.empty()) {
      GTEST_SKIP() << no_public_matrices;
    }
    std::ifstream index(root / "INDEX.tsv");
    std::string line;
    std::getline(index, line);
    while (std::getline(index, line)) {
      std::string subfolder;
      std::string name;
      indexed_file& file = files.emplace_back();
      std::istringstream(line) >> subfolder >> name >> file.rows >> file.cols >> file.listed >>
          file.nnz;
      file.path = root / subfolder / name;
      if (refused.contains(name)) {
        file.fault = refused.at(name);
      }
    }
    ASSERT_FALSE(files.empty()) << "nothing is listed in " << root / "INDEX.tsv";
  }

  auto read_any(const fs::path& path) {
    return read_matrix<complex_double>(ctx, path, {.round_integers = true});
  }

  fs::path root;
  std::vector<indexed_file> files;
};

TEST_F(PublicFiles, HaveTheirSizesOrAreRefusedForTheirFault) {
  for (const indexed_file& file : files) {
    SCOPED_TRACE(file.path);
    try {
      const auto a = read_any(file.path);
      validate(ctx, a);
      EXPECT_EQ(file.fault, "");
      EXPECT_EQ(std::tuple(a.rows(), a.cols(), read_header(file.path).entries, a.nnz()),
                std::tie(file.rows, file.cols, file.listed, file.nnz));
    } catch (const error& refusal) {
      EXPECT_NE(file.fault, "") << refusal.what();
      EXPECT_THAT(refusal.what(), HasSubstr(file.fault));
    }
  }
}

TEST_F(PublicFiles, SurviveConversion) {
  for (const indexed_file& file : files) {
    if (file.fault.empty() && file.path.parent_path().filename() == "formats") {
      for (const fs::path& copy : {folder / "copy.mtx.gz", folder / "copy.rb"}) {
        convert_file(ctx, matrix_file(file.path), copy);
        EXPECT_EQ(entries_of(ctx, read_any(copy)), entries_of(ctx, read_any(file.path)))
            << file.path << copy;
      }
    }
  }
}

TEST_F(PublicFiles, OneMatrixIsTheSameInEveryFormat) {
  for (const auto& [one, other] : {std::pair{"cholmod_bcsstk01.rsa", "rbio_bcsstk01.rb"},
                                   {"umfpack_west0067.rua", "lagraph_west0067.mtx"},
                                   {"umfpack_can_24.psa", "cholmod_can___24.mtx"}}) {
    EXPECT_EQ(read_file(root / "formats" / one), read_file(root / "formats" / other)) << one;
  }
}

TEST_F(PublicFiles, OrderOfEntriesDoesNotMatter) {
  EXPECT_EQ(read_file(root / "formats/lagraph_west0067_jumbled.mtx"),
            read_file(root / "formats/lagraph_west0067.mtx"));
}

}  // namespace
}  // namespace stipple::test
