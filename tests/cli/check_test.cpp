// The check behind `stipple multiply` must fail on a wrong product, which the library does not
// give.
#include "check.hpp"

#include <gmock/gmock.h>

#include <array>

namespace stipple::cli {
namespace {

/// Checks that [left, right] times ones is `found`.
template <class T>
check_result check_sum(T left, T right, T found) {
  const std::array offsets{0, 2};
  const std::array columns{0, 1};
  const std::array values{left, right};
  const csr_view<T> a{1, 2, 2, offsets.data(), columns.data(), values.data()};
  return check_product<T>(a, {}, std::array{T(1), T(1)}, std::array{found});
}

TEST(Check, AllowsRoundingAndNoMore) {
  EXPECT_EQ(check_sum(1.0, 3.0, 4 + 0x1p-50).largest_error, 0x1p-52);
  EXPECT_EQ(check_sum(1.0F, 0x1p-30F, 1.0F).out_of_range, 0);
  EXPECT_THAT([] { check_sum(1.0, 3.0, 4 + 0x1p-40); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("element 1")));
  EXPECT_THROW(check_sum(0.0, 0.0, 1e-300), std::runtime_error);
  EXPECT_THROW(check_sum<std::complex<double>>({1, 1}, {2, 2}, {3, -3}), std::runtime_error);
}

TEST(Check, NanMustAppearWhereItIsDueAndNowhereElse) {
  EXPECT_THROW(check_sum<double>(1, 3, NAN), std::runtime_error);
  EXPECT_THROW(check_sum<double>(1, NAN, 1), std::runtime_error);
  EXPECT_EQ(check_sum<double>(1, NAN, NAN).out_of_range, 1);
}

TEST(Check, OverflowIsCountedAndNotJudged) {
  EXPECT_EQ(check_sum<float>(3e38F, 3e38F, INFINITY).out_of_range, 1);
}

}  // namespace
}  // namespace stipple::cli
