// Links libsluice.so and nothing else of ours, as a user's program does.

#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "sluice/sluice.h"

namespace sluice {
namespace {

TEST_CASE("A graph is built and run through the shared library") {
  Graph g;
  const Output a = Placeholder(g, DType::kFloat32, {3}, "a");
  const Output c = a + Constant(g, {1.f, 2.f, 3.f});
  Session session(g);
  const Tensor sum = session.Run(c, {{a, {1.f, 2.f, 4.f}}});
  const auto values = sum.values<float>();
  CHECK(std::vector(values.begin(), values.end()) == std::vector{2.f, 4.f, 7.f});
}

TEST_CASE("An error thrown in the shared library is caught by its type") {
  CHECK_THROWS_AS(LoadGraph("no-such-file.pb"), Error);
}

}  // namespace
}  // namespace sluice
