#include <sys/stat.h>

#include <cmath>
#include <cstring>
#include <random>
#include <thread>

#include "io/fixture.hpp"

namespace stipple::test {
namespace {

class Write : public file_test {
 protected:
  std::string converted(const std::string& text) {
    convert_file(ctx, matrix_file(folder.save("in.mtx", text)), folder / "out.mtx");
    return contents_of(folder / "out.mtx");
  }

  template <class M>
  std::string written(const M& a) {
    write_matrix(ctx, folder / "out.mtx", a);
    return contents_of(folder / "out.mtx");
  }

  /// Random bits reach every exponent, subnormal numbers included.
  template <class T>
  void expect_every_bit_back() {
    std::mt19937_64 random(sizeof(T));
    std::vector<T> x(70'000);
    for (T& number : x) {
      do {
        const std::array bits{random(), random()};
        std::memcpy(static_cast<void*>(&number), bits.data(), sizeof(T));
      } while (std::isnan(std::real(number)) || std::isnan(std::imag(number)));
    }
    x[0] = -T{};
    x[1] = T(-INFINITY);
    for (const fs::path& path : {folder / "x.mtx", folder / "x.rb"}) {
      write_vector(ctx, path, vector<T>(ctx, x));
      const auto back = to_host(ctx, read_vector<T>(ctx, path));
      EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(back)), std::as_bytes(std::span(x))))
          << path;
    }
  }

  const std::vector<double> one_third{1.0 / 3};
  const std::string one_third_file = market("array real general\n1 1\n0.3333333333333333\n");
};

TEST_F(Write, DigitsReadBackExactly) {
  expect_every_bit_back<float>();
  expect_every_bit_back<double>();
  expect_every_bit_back<std::complex<float>>();
  expect_every_bit_back<complex_double>();
}

TEST_F(Write, CountsFromOneWhateverTheBaseAndWidth) {
  const std::string expected =
      market("coordinate real general\n3 4 4\n1 1 2\n1 3 0.1\n3 2 3\n3 4 4e+30\n");
  EXPECT_EQ(written(csr_matrix<double>(ctx, {3, 4, 4},
                                       {.offsets = {ctx, {0, 2, 2, 4}},
                                        .columns = {ctx, {0, 2, 1, 3}},
                                        .values = {ctx, {2, 0.1, 3, 4e30}}})),
            expected);
  EXPECT_EQ(
      written(csr_matrix<float, int32_t, int64_t>(ctx, {.rows = 3, .cols = 4, .nnz = 4, .base = 1},
                                                  {.offsets = {ctx, {1, 3, 3, 5}},
                                                   .columns = {ctx, {1, 3, 2, 4}},
                                                   .values = {ctx, {2, 0.1F, 3, 4e30F}}})),
      expected);
}

TEST_F(Write, EmptyMatrixAndVector) {
  EXPECT_EQ(written(csr_view<double>{.space = ctx.space()}),
            market("coordinate real general\n0 0 0\n"));
  write_vector(ctx, folder / "x.mtx", std::vector<double>());
  EXPECT_EQ(read_vector<double>(ctx, folder / "x.mtx").size(), 0);
}

TEST_F(Write, OneTriangleBecomesTheLowerUnderItsBanner) {
  using z = complex_double;
  const csr_matrix<z> a(ctx, {.rows = 2, .cols = 2, .nnz = 3},
                        {.offsets = {ctx, {0, 2, 3}},
                         .columns = {ctx, {0, 1, 0}},
                         .values = {ctx, {z(1, 9), z(2, 3), z(4, 5)}}});
  EXPECT_EQ(written(hermitian(a, triangle::upper)),
            market("coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 2 -3\n"));
  EXPECT_EQ(written(symmetric(a, triangle::lower)),
            market("coordinate complex symmetric\n2 2 2\n1 1 1 9\n2 1 4 5\n"));
}

TEST_F(Write, LargeMatrixIsTheSameFileOnAnyNumberOfThreads) {
  for (const std::string name : {"a.mtx", "a.mtx.gz", "a.rb", "a.rua.gz"}) {
    std::set<std::string> files;
    for (const int threads : {1, 5}) {
      auto cpu = context::cpu(threads);
      const auto a = generate<double>(cpu, "rmat", 13);
      write_matrix(cpu, folder / name, a);
      files.insert(contents_of(folder / name));
      EXPECT_TRUE(read_file(folder / name) == entries_of(cpu, a));
    }
    ASSERT_EQ(files.size(), 1U);
    EXPECT_EQ(files.begin()->starts_with("\x1f\x8b"), name.ends_with(".gz"));
  }
}

TEST_F(Write, ConversionKeepsCleanFilesAsTheyAre) {
  for (const std::string& text : {
           market("coordinate integer general\n1 2 3\n1 2 9007199254740993\n"
                  "1 1 -9223372036854775808\n1 1 9223372036854775807\n"),
           market("coordinate pattern symmetric\n% a graph\n3 3 2\n3 1\n2 2\n"),
           market("coordinate complex hermitian\n2 2 1\n2 1 0.1 -0\n"),
           market("array real skew-symmetric\n3 3\n1\n-inf\n5e-324\n"),
           market("coordinate real general\n5000000000 5000000000 1\n4999999999 2 1\n"),
       }) {
    EXPECT_EQ(converted(text), text);
  }
}

TEST_F(Write, ConversionCleans) {
  EXPECT_EQ(converted("\xef\xbb\xbf%%matrixmarket VECTOR Array Real General\r\n\r\n 1\r\n"
                      "\t+3.333333333333333333333333D-1"),
            one_third_file);
}

TEST_F(Write, ConversionInPlace) {
  const auto path = folder.save("a.mtx", one_third_file + "\n\n");
  convert_file(ctx, matrix_file(path), path);
  EXPECT_EQ(contents_of(path), one_third_file);
}

TEST_F(Write, FailureLeavesTheOldFileAndNoOther) {
  const auto path = folder.save("out.mtx", "old");
  const auto cancel = [](double /*done*/) { throw std::logic_error("cancelled"); };
  EXPECT_THROW(write_vector(ctx, path, one_third, {.progress = cancel}), std::logic_error);
  message_of(errc::bad_file, [&] { converted(market("array real general\n2 1\n1\n")); });
  const vector<int32_t> offsets(ctx, {0, 1});
  const vector<int32_t> columns(ctx, {7});
  const vector<double> values(ctx, one_third);
  message_of(errc::invalid_matrix, [&] {
    written(
        csr_view<double>{1, 1, 1, offsets.data(), columns.data(), values.data(), 0, ctx.space()});
  });
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_THAT(folder.names(), ElementsAre("in.mtx", "out.mtx"));
}

TEST_F(Write, KeepsLinksAndPermissions) {
  const auto target = folder.save("target.mtx", "old");
  const auto permissions = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(target, permissions);
  fs::create_symlink("target.mtx", folder / "link.mtx");
  write_vector(ctx, folder / "link.mtx", one_third);
  EXPECT_TRUE(fs::is_symlink(folder / "link.mtx"));
  EXPECT_EQ(contents_of(target), one_third_file);
  EXPECT_EQ(fs::status(target).permissions(), permissions);
}

TEST_F(Write, PipeIsWrittenAndNotReplaced) {
  const fs::path pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread reader([&] { EXPECT_EQ(contents_of(pipe), one_third_file); });
  write_vector(ctx, pipe, one_third);
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(Write, BadNames) {
  const auto message_for = [&](errc code, const fs::path& path) {
    return message_of(code, [&] { write_vector(ctx, path, one_third); });
  };
  EXPECT_THAT(message_for(errc::io, folder / "absent/x.mtx"),
              HasSubstr("absent/x.mtx: cannot write: No such file"));
  EXPECT_THAT(message_for(errc::io, folder.path()), HasSubstr("Is a directory"));
  for (const std::string name : {"x.NPZ", "x.tar.GZ", "x.json", "x.mtx.bz2"}) {
    EXPECT_THAT(message_for(errc::invalid_argument, folder / name), HasSubstr("another format"));
  }
  EXPECT_TRUE(folder.names().empty());
}

}  // namespace
}  // namespace stipple::test
