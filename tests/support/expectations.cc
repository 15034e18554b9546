#include "sluice/tests/support/expectations.h"

#include <malloc.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "sluice/graph/error.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace sluice::testing {

void CheckFails(const std::function<void()>& action, const std::vector<std::string>& mentions,
                std::source_location caller) {
  INFO(caller.file_name() << ':' << caller.line());
  try {
    action();
  } catch (const Error& error) {
    for (const std::string& mention : mentions) {
      CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring(mention));
    }
    return;
  }
  FAIL_CHECK("nothing was thrown");
}

void CheckClose(const Tensor& got, const Tensor& expected, double tolerance,
                std::source_location caller) {
  INFO(caller.file_name() << ':' << caller.line());
  REQUIRE(got.shape() == expected.shape());
  const auto ours = got.ConvertedTo(DType::kFloat64).ToVector<double>();
  const auto theirs = expected.ConvertedTo(DType::kFloat64).ToVector<double>();
  double scale = 1;
  for (const double value : theirs)
    scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
  const auto [at, other] = std::ranges::mismatch(ours, theirs, [&](double a, double b) {
    return a == b || std::abs(a - b) <= tolerance * scale || (std::isnan(a) && std::isnan(b));
  });
  if (at == ours.end()) {
    SUCCEED();
  } else {
    FAIL_CHECK("element " << at - ours.begin() << " is " << *at << ", not " << *other);
  }
}

std::int64_t AllocatedBytes() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
#else
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
#endif
}

}  // namespace sluice::testing
