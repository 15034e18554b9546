// Writes the graph that ragged_test.py checks. Usage: write_ragged FILE
// Each expression is a node of the name that it has there. For one of floats, NAME_by_INPUT is the
// gradient of the sum of its sines.
#include <cstddef>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "sluice/sluice.h"

namespace sluice {
namespace {

using Expressions = std::map<std::string, Output>;
const Slice kAll;

// `r` is (4, ragged), `v` is (4, ragged, 3), `n` is (3, ragged, ragged) and `d` is (4, 3).
Expressions Numbers(const Output& r, const Output& v, const Output& n, const Output& d) {
  const Output ids = Cast(Abs(r), DType::kInt32) % 4;
  return {
      {"chain", Select(r > 0, Exp(r), r * r) + Minimum(r, 1)},
      {"column", r * d[{kAll, Slice{.end = 1}}]},
      {"channels", v + d[0]},
      {"per_row", v * ExpandDims(d, 1)},
      {"mixed_ranks", v - ExpandDims(r, 2)},
      {"centered", n - ReduceSum(n, {.axes = 2, .keep_dims = true})},
      {"sum_0", ReduceSum(n, {.axes = 0})},
      {"sum_1", ReduceSum(n, {.axes = 1})},
      {"sum_02", ReduceSum(v, {.axes = {0, 2}})},
      {"max_all", ReduceMax(n)},
      {"min_0", ReduceMin(r, {.axes = 0})},
      {"prod_1", ReduceProd(r, {.axes = 1})},
      {"mean_0", ReduceMean(v, {.axes = 0})},
      {"mean_2", ReduceMean(v, {.axes = -1})},
      {"any", ReduceAny(n > 0, {.axes = 2})},
      {"all", ReduceAll(r > 0, {.axes = 1})},
      {"softmax", Softmax(r)},
      {"segments", UnsortedSegmentSum(r, {2, 0, 0, 2}, 3)},
      {"concat_0", Concat({n, n * 2}, 0)},
      {"concat_1", Concat({r, d, r}, 1)},
      {"concat_2", Concat({n, n + 1}, 2)},
      {"stack_0", Stack({r, r * 2})},
      {"stack_1", Stack({r, d}, 1)},
      {"tile", Tile(n, {2, 3, 2})},
      {"tile_none", Tile(r, {1, 0})},
      {"reverse", Reverse(n, {0, 2})},
      {"gather_rows", Gather(n, {2, 0, 2})},
      {"embed", Gather(d, ids)},
      {"gather_batch", Gather(d, ids % 3, {.axis = 1, .batch_dims = 1})},
      {"one_hot", OneHot(ids, 4)},
      {"matmul", MatMul(v, d, {.transpose_b = true})},
      {"map", Map([](const Output& row) { return Square(row); }, n)},
      {"map_sum", Map([](const Output& row) { return ReduceSum(row); }, r)},
      {"row", n[-1]},
      {"element", n[{0, 0, Slice{1}}]},
      {"slices", n[{Slice{1}, Slice{.step = -1}, Slice{-2}}]},
      {"steps", r[{Slice{.step = 2}, Slice{-1, 0, -2}}]},
      {"ellipsis", v[{kEllipsis, 1, kNewAxis}]},
      {"mask", RaggedMask(n, n > 0)},
      {"padded", ToDense(n, {.padding = d[{0, 0}]})},
      {"cut", ToDense(v, {.shape = {5, 2, 3}})},
      {"unpadded", FromDense(d, {.lengths = Operand({1, 0, 5, 2})})},
      {"ranges", RaggedRange(0, RowLengths(r))},
      {"row_ids", RowIds(r)},
      {"buckets", Bucketize(r, {-1, 0.5})},
  };
}

Expressions Sparse(const Output& r, const Output& d) {
  const SparseTensor x = ToSparse(r);
  const SparseTensor y = ToSparse(Relu(d));
  const SparseTensor z = ToSparse(Relu(d * d - 1));
  return {
      {"sparse_dense", SparseToDense(x, d[{1, 1}])},
      {"sparse_ragged", RaggedFromSparse(y)},
      {"sparse_add", SparseToDense(SparseAdd(y, z))},
      {"sparse_add_dense", SparseAdd(y, d)},
      {"sparse_mul", SparseMul(y, d[0]).values},
      {"sparse_matmul", SparseMatMul(y, Transpose(d))},
      {"sparse_sum", SparseReduceSum(x, {.axes = -1})},
      {"sparse_softmax", SparseSoftmax(x).values},
      {"sparse_concat", SparseToDense(SparseConcat({x, y}, 1))},
      {"sparse_slice", SparseToDense(SparseSlice(SparseReorder(y), {1, 1}, {2, 5}))},
      {"sparse_reshape", SparseToDense(SparseReshape(y, {2, -1}))},
      {"sparse_fill", SparseFillEmptyRows(x, d[{0, 1}]).values},
      {"segment_sum", SparseSegmentSum(d, {3, 0, 3}, {0, 0, 2}, {.count = 4})},
      {"segment_mean", SparseSegmentMean(d, {3, 0, 3}, {0, 0, 2})},
      {"segment_root", SparseSegmentSqrtN(d, {3, 0, 3}, {0, 0, 2})},
  };
}

Expressions Text(const Output& lines, const Output& examples) {
  const Output words = StringSplit(lines);
  Expressions parsed =
      ParseExample(examples, {{.name = "age", .dtype = DType::kInt64, .fallback = -1},
                              {.name = "pairs", .shape = {-1, 2}},
                              {.name = "tags", .dtype = DType::kString, .shape = {-1}}});
  parsed.insert({
      {"words", words},
      {"split_ragged", StringSplit(words, {.separator = "o", .max_splits = 1})},
      {"split_scalar", StringSplit(lines[0])},
      {"characters", SplitCharacters(words, {.utf8 = true})},
      {"bytes", SplitCharacters(lines)},
      {"joined", ReduceJoin(StringJoin({words, StringUpper(words)}, "="), " ", {.axes = 1})},
      {"lengths", StringToNumber(AsString(StringLength(words, {.utf8 = true})), DType::kInt32)},
      {"cleaned", RegexReplace(StringLower(StringStrip(lines)), "[[:punct:]]", "")},
      {"matches", RegexFullMatch(words, "[a-z]+")},
      {"ngrams", NGrams(words, {1, 2}, {.left_pad = "^", .right_pad = "$", .pad_width = -1})},
      {"hashes", StringToHashBucket(words, 1000)},
      {"keyed_hashes", StringToHashBucket(words, 1000, {.key = {{1, 2}}})},
      {"code_points", UnicodeDecode(words)},
      {"base64", DecodeRaw(Substr(DecodeBase64(EncodeBase64(words)), 0, 1), DType::kUint8)},
      {"cross", FeatureCross({words, ExpandDims(lines, 1)})},
      {"hashed_cross", FeatureCross({words, words}, {.buckets = 100})},
  });
  return parsed;
}

Graph Build() {
  const Graph g;
  const Output r = RaggedPlaceholder(g, DType::kFloat64, {-1, -1}, 1, "r");
  const Output v = RaggedPlaceholder(g, DType::kFloat64, {-1, -1, 3}, 1, "v");
  const Output n = RaggedPlaceholder(g, DType::kFloat64, {-1, -1, -1}, 2, "n");
  const Output d = Placeholder(g, DType::kFloat64, {-1, 3}, "d");
  Expressions all = Numbers(r, v, n, d);
  all.merge(Sparse(r, d));
  all.merge(Text(Placeholder(g, DType::kString, {-1}, "lines"),
                 Placeholder(g, DType::kString, {-1}, "examples")));
  for (const auto& [name, y] : all) {
    Identity(y, "result/" + name);
    if (y.dtype() != DType::kFloat64) continue;
    const std::vector<Output> inputs = {r, v, n, d};
    const auto slopes = Gradients(Sin(y), {inputs.begin(), inputs.end()});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (const auto& slope = slopes[i])
        Identity(*slope, "result/" + name + "_by_" + inputs[i].operation().name());
    }
  }
  return g;
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: write_ragged FILE\n";
    return 2;
  }
  sluice::SaveGraph(sluice::Build(), argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
