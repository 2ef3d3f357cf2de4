// The fixture of tests that run on every back end present.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <stipple/stipple.hpp>

namespace st = stipple;

class on_each_backend : public testing::TestWithParam<st::memory> {
 protected:
  void SetUp() override {
    if (GetParam() == st::memory::device && !st::context::cuda_available()) {
      GTEST_SKIP() << "no GPU";
    }
    context_.emplace(new_context());
  }

  /// An odd number of threads cuts the work unevenly, however many cores there are.
  static st::context new_context() {
    return GetParam() == st::memory::device ? st::context::cuda() : st::context::cpu(3);
  }

  /// Runs that show a result to repeat. A GPU orders its work anew each time.
  static int repeats() { return GetParam() == st::memory::device ? 1000 : 20; }

  st::context& ctx() { return *context_; }

 private:
  std::optional<st::context> context_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class
#define ON_EACH_BACKEND(suite) ON_EACH_BACKEND_WITH(suite, on_each_backend)
#define ON_EACH_BACKEND_WITH(suite, fixture)                          \
  class suite : public fixture {};                                    \
  INSTANTIATE_TEST_SUITE_P(                                           \
      , suite, testing::Values(st::memory::host, st::memory::device), \
      [](const auto& test) { return test.param == st::memory::host ? "cpu" : "cuda"; })
// NOLINTEND(bugprone-macro-parentheses)

template <class Call>
testing::AssertionResult fails_with(st::errc code, std::string_view words, const Call& call) {
  try {
    call();
  } catch (const st::error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}
