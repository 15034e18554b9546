// Assertions that many tests share.
#ifndef SLUICE_TESTS_SUPPORT_EXPECTATIONS_H_
#define SLUICE_TESTS_SUPPORT_EXPECTATIONS_H_

#include <cstdint>
#include <functional>
#include <source_location>
#include <sstream>
#include <string>
#include <vector>

#include "sluice/graph/tensor.h"

namespace sluice::testing {

// Checks that `action` throws an Error whose message holds each of `mentions`.
void CheckFails(const std::function<void()>& action, const std::vector<std::string>& mentions,
                std::source_location caller = std::source_location::current());

// Checks that two tensors of real numbers have one shape, and values that differ by at most
// `tolerance` times the largest expected magnitude, or times 1 if that is smaller.
void CheckClose(const Tensor& got, const Tensor& expected, double tolerance = 1e-5,
                std::source_location caller = std::source_location::current());

// The bytes that this process has allocated and not yet freed.
std::int64_t AllocatedBytes();

// What operator<< prints.
template <typename T>
std::string Printed(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

}  // namespace sluice::testing

#endif  // SLUICE_TESTS_SUPPORT_EXPECTATIONS_H_
