// Gradient cases for the ops on ragged and sparse tensors.
#include <cstdint>
#include <functional>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using Longs = std::vector<std::int64_t>;

const Varying kValues{{4}};
const Varying kMatrix{{3, 4}};

Output Rows(const Output& values) { return FromRowSplits(values, {0, 3, 3, 4}); }

// A matrix of shape (3, 4) with an empty row.
SparseTensor Listed(const Output& values, std::int64_t last_column = 1) {
  const Graph& g = values.graph();
  return {Constant(g, Tensor(Longs{0, 0, 0, 2, 0, 3, 2, last_column}, {4, 2})), values,
          Constant(g, Longs{3, 4})};
}

GradientCase Of(std::function<Output(Xs)> function, std::vector<Varying> inputs,
                bool second_order = true,
                std::source_location location = std::source_location::current()) {
  return {std::move(function), std::move(inputs), second_order, Form::kOpen, false, location};
}

Operation WithSparse(const std::string& op, const Output& values, const Operand& last,
                     const Attrs& attrs = {}) {
  const SparseTensor x = Listed(values);
  return AddOp(op, {x.indices, x.values, x.shape, last}, attrs);
}

std::vector<GradientCase> Families() {
  std::vector<GradientCase> cases;
  for (const std::string op : {"Add", "Mul", "Div"}) {
    cases.push_back(
        Of([op](Xs x) { return WithSparse("SparseDenseCwise" + op, x[0], x[1]).output(); },
           {kValues, {{3, 1}, 1, 2}}));
  }
  for (const auto segments : {SparseSegmentSum, SparseSegmentMean, SparseSegmentSqrtN}) {
    cases.push_back(Of([=](Xs x) { return segments(x[0], {2, 0, 2}, {0, 0, 2}, {}); }, {kMatrix}));
    cases.push_back(
        Of([=](Xs x) { return segments(x[0], {2, 0}, {1, 1}, {.count = 3}); }, {kMatrix}));
  }
  for (const bool a : {false, true}) {
    for (const bool b : {false, true}) {
      const auto product = [=](Xs x) {
        return WithSparse("SparseTensorDenseMatMul", x[0], x[1],
                          {{"adjoint_a", a}, {"adjoint_b", b}})
            .output();
      };
      const std::int64_t depth = a ? 3 : 4;
      cases.push_back(
          Of(product, {{{4}, -2, 2, DType::kComplex128},
                       {b ? Shape{2, depth} : Shape{depth, 2}, -2, 2, DType::kComplex128}}));
    }
  }
  return cases;
}

const GradientCases kFamilies(Families());

const GradientCases kCases({
    Of([](Xs x) { return FlatValues(Gather(Rows(x[0]), {2, 0, 0})); }, {{{4, 2}}}),
    Of([](Xs x) { return ToDense(Rows(x[0]), {.padding = x[1], .shape = {4, 2, -1}}); },
       {{{4, 2}}, {{2}}}),
    Of([](Xs x) { return ToSparse(Rows(x[0])).values; }, {{{4, 2}}}),
    Of([](Xs x) { return SparseToDense(Listed(x[0]), x[1]); }, {kValues, {}}),
    Of([](Xs x) { return SparseAdd(Listed(x[0]), x[1]); }, {kValues, kMatrix}),
    Of([](Xs x) { return SparseAdd(Listed(x[0]), Listed(x[1], 3)).values; }, {kValues, kValues},
       false),
    Of([](Xs x) { return SparseReorder(Listed(x[0])).values; }, {kValues}),
    Of([](Xs x) { return SparseConcat({Listed(x[0]), Listed(x[1])}, 1).values; },
       {kValues, kValues}),
    Of([](Xs x) { return SparseSlice(Listed(x[0]), {0, 1}, {3, 2}).values; }, {kValues}),
    Of([](Xs x) { return SparseFillEmptyRows(Listed(x[0]), x[1]).values; }, {kValues, {}}, false),
    Of([](Xs x) { return SparseReduceSum(Listed(x[0]), {.axes = 0}); }, {kValues}),
    Of([](Xs x) { return SparseSoftmax(Listed(x[0])).values; }, {kValues}),
    Of([](Xs x) { return AddOp("RaggedFillEmptyRows", {{0, 0, 2, 2}, x[0], 4, x[1]}).output(1); },
       {kValues, {}}, false),
    Of(
        [](Xs x) {
          const SparseTensor s = Listed(x[0]);
          return AddOp("SparseSplit", {1, s.indices, s.values, s.shape}, {{"num_split", 2}})
              .output(3);
        },
        {kValues}),
});

}  // namespace
}  // namespace sluice::testing
