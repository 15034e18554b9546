// Ops that make categories from the combinations of other categories.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/row_splits.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/strings/hashing.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

// One input of a cross: its values, row after row, and the splits between the rows.
struct Rows {
  Value values;
  Value splits;
  bool is_dense = false;
};

Rows DenseRows(const Value& x) {
  if (x.rank() != 2) throw InvalidArgument("a dense input must be a matrix");
  Builder& builder = *x.builder;
  return {x,
          builder.Iota(DType::kInt64, x.size(0) + 1) *
              builder.FromSizes(DType::kInt64, {}, {x.size(1)}),
          true};
}

Rows SparseRows(const Value& indices, const Value& values, const Value& shape) {
  Builder& builder = *indices.builder;
  builder.Require(And(Equal(indices.size(1), 2), Equal(shape.size(0), 2)),
                  "a sparse input must be a matrix");
  return {values, SplitsOfRowIds(Reshape(Narrow(shape, 0, 0, 1), {}), Narrow(indices, 1, 0, 1))};
}

// The ways to take one entry from a row of each input.
class Combinations {
 public:
  // `in` has the values and the splits of each input, and then one more tensor.
  explicit Combinations(HostInputs in) {
    constexpr std::int64_t kMostResults = std::int64_t{1} << 31U;
    for (std::size_t i = 0; i + 1 < in.size(); i += 2) {
      const Int64s splits = inputs_.emplace_back(in[i + 1].values<std::int64_t>());
      internal::CheckRowSplits(splits, in[i].num_elements());
      if (splits.size() == inputs_[0].size()) continue;
      throw InvalidArgument("the inputs must have the same number of rows, but have ",
                            inputs_[0].size() - 1, " and ", splits.size() - 1);
    }
    for (std::size_t row = 0; row + 1 < inputs_[0].size(); ++row) {
      std::int64_t ways = 1;
      for (const Int64s input : inputs_) ways = CheckedProduct(ways, input[row + 1] - input[row]);
      splits_.push_back(CheckedSum(count(), ways));
    }
    if (count() > kMostResults) throw InvalidArgument("there are over 2^31 combinations");
  }

  std::int64_t count() const { return splits_.back(); }
  const std::vector<std::int64_t>& splits() const { return splits_; }

  // Calls `visit(entries)` for each, with one position in each input's values.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    std::vector<std::int64_t> entries(inputs_.size());
    for (std::size_t row = 0; row + 1 < splits_.size(); ++row) {
      for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = inputs_[i][row];
      for (std::int64_t way = splits_[row]; way < splits_[row + 1]; ++way) {
        visit(entries);
        for (std::size_t i = entries.size(); i-- > 0;) {
          if (++entries[i] < inputs_[i][row + 1]) break;
          entries[i] = inputs_[i][row];
        }
      }
    }
  }

 private:
  // The splits of each input, and those of the combinations.
  std::vector<Int64s> inputs_;
  std::vector<std::int64_t> splits_ = {0};
};

// The last input is the separator.
Tensors JoinCombinations(HostInputs in) {
  const auto separator = in.back().scalar<std::string_view>();
  const Combinations all(in);
  StringWriter out;
  all.ForEach([&](const std::vector<std::int64_t>& entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const Tensor& values = in[2 * i];
      if (i > 0) out.Append(separator);
      out.Append(values.dtype() == DType::kString
                     ? values.values<std::string_view>()[entries[i]]
                     : std::string_view(std::to_string(values.values<std::int64_t>()[entries[i]])));
    }
    out.Finish();
  });
  return {out.ToTensor({out.count()}), all.splits()};
}

// The values are int64 hashes, and the last input is the number of buckets.
Tensors HashCombinations(std::optional<std::uint64_t> seed, HostInputs in) {
  const auto buckets = in.back().scalar<std::int64_t>();
  const std::uint64_t modulus = buckets > 0 ? buckets : std::numeric_limits<std::int64_t>::max();
  const Combinations all(in);
  const Fresh<std::int64_t> out({all.count()});
  auto next = out.values.begin();
  all.ForEach([&](const std::vector<std::int64_t>& entries) {
    std::optional<std::uint64_t> hash = seed;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const std::uint64_t part = in[2 * i].values<std::int64_t>()[entries[i]];
      hash = hash ? internal::CombineFingerprints(*hash, part) : part;
    }
    *next++ = static_cast<std::int64_t>(hash.value_or(0) % modulus);
  });
  return {out.tensor, all.splits()};
}

// Gives the values and their splits. `last` is the separator, or the number of buckets.
Values Cross(const std::vector<Rows>& columns, const Value& last,
             std::optional<std::uint64_t> seed = std::nullopt) {
  if (columns.empty()) throw InvalidArgument("there must be at least one input");
  const bool is_hashed = last.dtype() == DType::kInt64;
  Values inputs;
  for (const auto& [values, splits, is_dense] : columns) {
    const bool is_text = values.dtype() == DType::kString;
    if (!is_text && values.dtype() != DType::kInt64) {
      throw InvalidArgument("it takes strings and int64s, not ", values.dtype());
    }
    inputs.push_back(
        !is_hashed || !is_text ? values : MapStrings(values, [](std::string_view text) {
          return static_cast<std::int64_t>(internal::Fingerprint(text));
        }));
    inputs.push_back(splits);
  }
  inputs.push_back(last);
  Builder& builder = *last.builder;
  const std::vector<Type> types = {{last.dtype(), {builder.DataDependentSize()}},
                                   {DType::kInt64, columns[0].splits.shape()}};
  if (!is_hashed) return builder.HostCall(inputs, types, JoinCombinations);
  return builder.HostCall(inputs, types, std::bind_front(HashCombinations, seed));
}

Values CrossByAttrs(Expansion& op, const std::vector<Rows>& columns) {
  if (!op.attr<bool>("hashed_output")) return Cross(columns, op.builder().Constant("_X_"));
  const auto buckets = op.attr<std::int64_t>("num_buckets");
  if (buckets < 0) throw InvalidArgument("the number of buckets must not be negative");
  return Cross(columns, op.builder().Constant(buckets), op.attr<std::int64_t>("hash_key"));
}

// The inputs of the three sparse crosses, which end with `trailing` others.
std::vector<Rows> SparseColumns(const Expansion& op, int trailing) {
  const auto sparse = static_cast<int>(op.attr<std::int64_t>("N"));
  if (std::ssize(op.attr<std::vector<DType>>("sparse_types")) != sparse) {
    throw InvalidArgument("each sparse input needs indices, values and a shape");
  }
  std::vector<Rows> columns;
  columns.reserve(op.inputs().size());
  for (int i = 0; i < sparse; ++i) {
    columns.push_back(SparseRows(op.input(i), op.input(sparse + i), op.input((2 * sparse) + i)));
  }
  for (int i = 3 * sparse; i + trailing < std::ssize(op.inputs()); ++i) {
    columns.push_back(DenseRows(op.input(i)));
  }
  return columns;
}

Values AsSparse(const Values& cross) {
  const auto kernel = [](HostInputs in) -> Tensors {
    const Int64s splits = in[0].values<std::int64_t>();
    return {PositionsInRows(splits), std::vector{std::ssize(splits) - 1, LongestRow(splits)}};
  };
  const Values out = cross[0].builder->HostCall(
      {cross[1]}, {{DType::kInt64, {cross[0].count(), 2}}, {DType::kInt64, {2}}}, kernel);
  return {out[0], cross[0], out[1]};
}

// The inputs are values, whether to use the key, and the key. TensorFlow hashes only the low four
// bytes of an integer.
Tensors SaltedHashes(bool is_dense, HostInputs in) {
  const bool is_strong = in[1].scalar<bool>();
  const Int64s salt = in[2].values<std::int64_t>();
  const internal::HashKey key = {static_cast<std::uint64_t>(salt[0]),
                                 static_cast<std::uint64_t>(salt[1])};
  const bool is_text = in[0].dtype() == DType::kString;
  if (is_dense && !is_text && !is_strong) return {in[0]};
  const Fresh<std::int64_t> out(in[0].shape());
  const auto* numbers = static_cast<const char*>(in[0].data());
  for (std::size_t i = 0; i < out.values.size(); ++i) {
    const std::string_view bytes = is_text
                                       ? in[0].values<std::string_view>()[i]
                                       : std::string_view(numbers + (i * sizeof(std::int64_t)), 4);
    out.values[i] = static_cast<std::int64_t>(is_strong ? internal::KeyedHash(key, bytes)
                                                        : internal::Fingerprint(bytes));
  }
  return {out.tensor};
}

Values ExpandSparseCrossHashed(Expansion& op) {
  const auto last = op.inputs().end() - 3;
  op.builder().Require(Equal(last[2].count(), 2), "the salt must be two numbers");
  std::vector<Rows> columns = SparseColumns(op, 3);
  for (auto& [values, splits, is_dense] : columns) {
    if (values.dtype() != DType::kString && values.dtype() != DType::kInt64) continue;
    values = op.builder().HostCall({values, last[1], last[2]}, {{DType::kInt64, values.shape()}},
                                   std::bind_front(SaltedHashes, is_dense))[0];
  }
  return AsSparse(Cross(columns, last[0]));
}

Values ExpandRaggedCross(Expansion& op) {
  const auto& order = op.attr<std::string>("input_order");
  const auto ragged = std::ranges::count(order, 'R');
  const auto sparse = std::ranges::count(order, 'S');
  const auto given = [&](std::string_view name) {
    return std::ssize(op.attr<std::vector<DType>>(name));
  };
  if (given("ragged_values_types") != ragged || given("ragged_splits_types") != ragged ||
      given("sparse_values_types") != sparse || op.attr<std::int64_t>("Nsparse") != sparse ||
      given("dense_types") != std::ssize(order) - ragged - sparse) {
    throw InvalidArgument("the input order '", order, "' does not match the inputs");
  }
  auto next_ragged = op.inputs().begin();
  auto next_sparse = next_ragged + (2 * ragged);
  auto next_dense = next_sparse + (3 * sparse);
  std::vector<Rows> columns;
  for (const char kind : order) {
    if (kind == 'R') {
      columns.push_back({*next_ragged, Int64(next_ragged[ragged])});
      ++next_ragged;
    } else if (kind == 'S') {
      columns.push_back(SparseRows(*next_sparse, next_sparse[sparse], next_sparse[2 * sparse]));
      ++next_sparse;
    } else {
      columns.push_back(DenseRows(*next_dense++));
    }
  }
  const Values cross = CrossByAttrs(op, columns);
  return {cross[0], Narrowed(cross[1], op.attr<DType>("out_row_splits_type"), cross[0].count())};
}

OpDef SparseCross(std::string name, const std::vector<ArgDef>& trailing, const char* values,
                  Values (*expand)(Expansion&)) {
  std::vector<ArgDef> inputs = {"indices: N * int64 rank 2", "values: list sparse_types rank 1",
                                "shapes: N * int64 rank 1", "dense_inputs: list dense_types"};
  inputs.insert(inputs.end(), trailing.begin(), trailing.end());
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .outputs = {"output_indices: int64", values, "output_shape: int64"},
          .expand = expand,
          .gradient = ZeroGradient};
}

const internal::Registration kOps({
    SparseCross("SparseCross", {}, "output_values: out_type",
                [](Expansion& op) { return AsSparse(CrossByAttrs(op, SparseColumns(op, 0))); }),
    SparseCross("SparseCrossV2", {"sep: string rank 0"}, "output_values: string",
                [](Expansion& op) {
                  return AsSparse(Cross(SparseColumns(op, 1), op.inputs().back()));
                }),
    SparseCross("SparseCrossHashed",
                {"num_buckets: int64 rank 0", "strong_hash: bool rank 0", "salt: int64"},
                "output_values: int64", ExpandSparseCrossHashed),
    {.name = "RaggedCross",
     .inputs = {"ragged_values: list ragged_values_types rank 1",
                "ragged_row_splits: list ragged_splits_types rank 1",
                "sparse_indices: Nsparse * int64 rank 2",
                "sparse_values: list sparse_values_types rank 1",
                "sparse_shape: Nsparse * int64 rank 1", "dense_inputs: list dense_types"},
     .outputs = {"output_values: out_values_type", "output_row_splits: out_row_splits_type"},
     .attrs = {{"out_row_splits_type", kIndices}},
     .expand = ExpandRaggedCross,
     .gradient = ZeroGradient},
});

}  // namespace
}  // namespace sluice::ir
