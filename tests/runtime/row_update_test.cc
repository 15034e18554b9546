// Sparse optimizers, whose gathers and scatters fuse, against the same arithmetic in plain loops.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/sessions.h"

namespace sluice {
namespace {

constexpr std::int64_t kRows = 3000;

TEST_CASE("Adagrad changes the rows that were gathered, and no others") {
  std::mt19937 random(1);
  for (const std::int64_t width : {1, 7, 64, 600}) {
    std::vector<float> table(kRows * width, 1);
    std::vector<float> sums(table.size(), 0.1F);
    const Graph g;
    const Variable v(g, Tensor(table, {kRows, width}));
    const Output ids = Placeholder(g, width == 7 ? DType::kInt32 : DType::kInt64, {-1});
    const Operation step = Adagrad(0.5).Minimize(ReduceSum(Square(Gather(v, ids))));
    const Session session = testing::Initialized(g, {.threads = 3});

    for (const int count : {0, 1, 5, 1500, 1501}) {
      CAPTURE(width, count);
      std::vector<int> picked(count);
      std::vector<float> times(kRows);
      for (int& row : picked) ++times[row = static_cast<int>(random() % kRows)];
      const Tensor before = session.Run(v);
      const Profile profile = ProfileRuns(
          g, [&] { session.Run(step, {{ids, Tensor(picked).ConvertedTo(ids.dtype())}}); });
      testing::CheckClose(before, Tensor(table, {kRows, width}));

      for (std::size_t i = 0; i < table.size(); ++i) {
        const float slope = 2 * table[i] * times[i / width];
        sums[i] += slope * slope;
        table[i] -= 0.5F * slope / std::sqrt(sums[i]);
      }
      testing::CheckClose(session.Run(v), Tensor(table, {kRows, width}));
      CHECK(std::ranges::any_of(profile.steps, [](const Profile::Step& s) {
        return s.kernel.starts_with("row_update");
      }));
    }
  }
}

TEST_CASE("A sparse update with a bad or repeated index changes nothing") {
  const Graph g;
  const Variable v(Ones(g, DType::kFloat32, {4, 2}));
  const Variable sums(Ones(g, DType::kFloat32, {4, 2}));
  const Output ids = Unique(Constant(g, {0, 1})).values;
  const Operation step =
      AddOp("ResourceSparseApplyAdagrad",
            {v.handle(), sums.handle(), Constant(g, 1.F), Ones(g, DType::kFloat32, {2, 2}), ids});
  const Session session = testing::Initialized(g);
  testing::CheckFails([&] { session.Run(step, {{ids, {0, 4}}}); }, {"index 4"});
  testing::CheckFails([&] { session.Run(step, {{ids, {1, 1}}}); }, {"distinct"});
  CHECK(session.Run(ReduceSum(v + sums)) == Tensor(16.F));
}

}  // namespace
}  // namespace sluice
