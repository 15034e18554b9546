#include "sluice/ops/diagonals.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/margins.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

// The diagonals from `lowest` to `highest` of a matrix. Packed, each is a row, the highest first,
// and the shorter ones are padded at one end. A single one has no axis for that.
class Band {
 public:
  // The first version of an op has no input `k`, and means the main diagonal.
  Band(const Expansion& op, int k) : builder_(&op.builder()) {
    if (std::ssize(op.inputs()) > k) {
      const Sizes range = PerAxis(op.input(k), "k");
      if (range.empty() || range.size() > 2)
        throw InvalidArgument("k must have one or two entries");
      lowest_ = builder_->Known(range.front());
      highest_ = builder_->Known(range.back());
      if (lowest_ > highest_) throw InvalidArgument("k must not fall");
    }
    const Attr* given = op.node().FindAttr("align");
    const std::string align = given != nullptr ? op.attr<std::string>("align") : "LEFT_LEFT";
    upper_at_end_ = align.starts_with("RIGHT_");
    lower_at_end_ = align.ends_with("_RIGHT");
    if (align !=
        internal::Message(upper_at_end_ ? "RIGHT" : "LEFT", lower_at_end_ ? "_RIGHT" : "_LEFT")) {
      throw InvalidArgument("align must be like RIGHT_LEFT, not '", align, "'");
    }
  }

  int packed_rank() const { return lowest_ == highest_ ? 1 : 2; }

  // The least rows and columns that hold diagonals of `length`.
  Sizes Room(Size length) const {
    return {length - std::min<std::int64_t>(highest_, 0),
            length + std::max<std::int64_t>(lowest_, 0)};
  }

  Value Taken(const Value& x, const Value& padding) const {
    RequireRankAtLeast(x, 2, "the input");
    const int batch_axes = x.rank() - 2;
    const Size length = Longest(x);
    if (packed_rank() == 1) {
      const Value corner = Narrow(x, batch_axes, std::max<std::int64_t>(-lowest_, 0), length);
      Value line = RemoveAxis(Narrow(corner, batch_axes + 1, std::max<std::int64_t>(lowest_, 0), 1),
                              batch_axes + 1);
      line.view.strides.back() = x.view.strides[batch_axes] + x.view.strides.back();
      return line;
    }
    const Value diagonal = highest_ - IotaAlong(*builder_, DType::kInt64, count(), 0, 2);
    const Value step = builder_->Iota(DType::kInt64, length) - Lead(x, diagonal);
    const Value row = step + Max(-diagonal, 0);
    const Value column = step + Max(diagonal, 0);
    const Value inside = (step >= 0) & (row < Number(x.size(-2))) & (column < Number(x.size(-1)));
    return Select(inside, Fetched(x, Select(inside, (row * Number(x.size(-1))) + column, 0)),
                  padding);
  }

  Value Replaced(const Value& x, const Value& packed) const {
    RequireRankAtLeast(x, 2, "the input");
    const Size length = Longest(x);
    Sizes shape = SizesBetween(x, 0, x.rank() - 2);
    if (packed_rank() == 2) shape.emplace_back(count());
    shape.push_back(length);
    const Value values = WithSameShape({packed, ZerosOf(x, shape)},
                                       "the diagonals given and those of the matrices")[0];
    const Value column = builder_->Iota(DType::kInt64, x.size(-1));
    const Value diagonal = column - IotaAlong(*builder_, DType::kInt64, x.size(-2), 0, 2);
    const Value inside = (diagonal >= lowest_) & (diagonal <= highest_);
    if (packed_rank() == 1) {
      // Each value is repeated down its column.
      const Size before = std::max<std::int64_t>(lowest_, 0);
      const Margin margin{before, Max(x.size(-1) - before - length, 0)};
      const Value row =
          WithSize(Padded(values, x.rank() - 2, {margin}, ZerosOf(x)), x.rank() - 2, x.size(-1));
      return Select(inside, InsertAxis(row, x.rank() - 2), x);
    }
    const Value step = column - Max(diagonal, 0) + Lead(x, diagonal);
    return Select(
        inside, Fetched(values, Select(inside, ((highest_ - diagonal) * Number(length)) + step, 0)),
        x);
  }

 private:
  std::int64_t count() const { return highest_ - lowest_ + 1; }
  Value Number(Size size) const { return SizeValue(*builder_, DType::kInt64, size); }

  // Requires that the matrices have the diagonals.
  Size Longest(const Value& x) const {
    for (const std::int64_t k : {lowest_, highest_}) {
      builder_->Require(k == 0 ? 1 : And(Less(0 - x.size(-2), k), Less(k, x.size(-1))),
                        "matrices of shape {} have no diagonal {}", {x.shape(), Size(k)});
    }
    const Sizes room = Room(0);
    return Max(Min(x.size(-2) - room[0], x.size(-1) - room[1]), 0);
  }

  // How much padding comes before each of the packed `diagonals`.
  Value Lead(const Value& x, const Value& diagonals) const {
    const Value length =
        Min(Number(x.size(-2)) + Min(diagonals, 0), Number(x.size(-1)) - Max(diagonals, 0));
    const Value spare = Number(Longest(x)) - length;
    const Value upper = spare * (upper_at_end_ ? 1 : 0);
    return Select(diagonals > 0, upper, spare * (lower_at_end_ ? 1 : 0));
  }

  // The elements at row-major `positions` within the last two axes.
  static Value Fetched(const Value& x, const Value& positions) {
    const int batch_axes = x.rank() - 2;
    const Sizes shape =
        Joined(SizesBetween(x, 0, batch_axes), {Product(SizesBetween(x, batch_axes, x.rank()))});
    return GatherAlong(Reshape(x, shape), positions, batch_axes);
  }

  Builder* builder_;
  std::int64_t lowest_ = 0;
  std::int64_t highest_ = 0;
  bool upper_at_end_ = false;
  bool lower_at_end_ = false;
};

// The last input of the later versions.
Value PaddingOf(const Expansion& op) {
  return op.inputs().size() > 1 ? op.inputs().back() : ZerosOf(op.input(0));
}

Values ExpandMatrixDiag(Expansion& op) {
  const Band band(op, 1);
  const Value& packed = op.input(0);
  RequireRankAtLeast(packed, band.packed_rank(), "the diagonals");
  const Sizes room = band.Room(packed.size(-1));
  Sizes asked = {-1, -1};
  if (op.inputs().size() > 1)
    asked = {op.builder().Elements(op.input(2))[0], op.builder().Elements(op.input(3))[0]};
  const Size is_square = And(Equal(asked[0], -1), Equal(asked[1], -1));
  Sizes shape = SizesBetween(packed, 0, packed.rank() - band.packed_rank());
  for (int i = 0; i < 2; ++i) {
    shape.push_back(
        Select(is_square, Max(room[0], room[1]), Select(Equal(asked[i], -1), room[i], asked[i])));
  }
  return {band.Replaced(
      BroadcastTo(PaddingOf(op), CheckedSizes(op.builder(), shape, "the matrices' sizes")),
      packed)};
}

// The inputs and attributes that say which band a node means, for the third versions of the ops.
struct BandOps {
  BandOps(const Backprop& op, int k_input)
      : k(op.input_count() > k_input ? Operand(op.input(k_input)) : Operand(0)),
        attrs({{"align", op.operation().node().FindAttr("align") != nullptr
                             ? op.attr<std::string>("align")
                             : "LEFT_LEFT"}}) {}

  Output Taken(const Output& x) const {
    return AddOp("MatrixDiagPartV3", {x, k, 0}, attrs).output();
  }
  Output Replaced(const Output& x, const Output& packed) const {
    return AddOp("MatrixSetDiagV3", {x, packed, k}, attrs).output();
  }

  Operand k;
  Attrs attrs;
};

// What is not `moved` of the gradient goes to the padding value.
void GiveWithPadding(Backprop& op, const Output& moved) {
  op.Give(0, moved);
  const int last = op.input_count() - 1;
  if (last > 0 && op.wants(last)) op.Give(last, ReduceSum(op.gradient()) - ReduceSum(moved));
}

void MatrixDiagGradient(Backprop& op) { GiveWithPadding(op, BandOps(op, 1).Taken(op.gradient())); }

void DiagPartGradient(Backprop& op) {
  GiveWithPadding(op, BandOps(op, 1).Replaced(ZerosLike(op.input(0)), op.gradient()));
}

void SetDiagGradient(Backprop& op) {
  const BandOps band(op, 2);
  op.Give(0, band.Replaced(op.gradient(), ZerosLike(op.input(1))));
  op.Give(1, band.Taken(op.gradient()));
}

// The three versions of an op. The later ones have `more` inputs.
std::vector<OpDef> Versions(const OpDef& first, const std::vector<ArgDef>& more) {
  std::vector<OpDef> versions(3, first);
  for (const int version : {2, 3}) {
    OpDef& def = versions[version - 1];
    def.name += internal::Message("V", version);
    def.inputs.insert(def.inputs.end(), more.begin(), more.end());
  }
  versions[2].attrs.emplace_back("align", std::string("RIGHT_LEFT"));
  return versions;
}

Values ExpandBandPart(Expansion& op) {
  Builder& builder = op.builder();
  const Value& x = op.input(0);
  RequireRankAtLeast(x, 2, "the input");
  const auto limit = [&](int input, Size all) {
    const Size given = builder.Elements(op.input(input))[0];
    builder.Require(LessEqual(given, all), "cannot keep {} diagonals on one side in shape {}",
                    {given, x.shape()});
    return SizeValue(builder, DType::kInt32, Select(Less(given, 0), all, given));
  };
  const Value below = limit(1, x.size(-2));
  const Value above = limit(2, x.size(-1));
  const Value diagonal =
      builder.Iota(DType::kInt32, x.size(-1)) - IotaAlong(builder, DType::kInt32, x.size(-2), 0, 2);
  return {Select((diagonal >= -below) & (diagonal <= above), x, ZerosOf(x))};
}

// Diag and DiagPart treat all of a tensor's axes as one.
Values ExpandDiag(Expansion& op) {
  const Value& x = op.input(0);
  RequireRankAtLeast(x, 1, "the input");
  const Value matrix =
      Band(op, 1).Replaced(ZerosOf(x, {x.count(), x.count()}), Reshape(x, {x.count()}));
  return {Reshape(matrix, Joined(x.shape(), x.shape()))};
}

Values ExpandDiagPart(Expansion& op) {
  const Value& x = op.input(0);
  RequireRankAtLeast(x, 2, "the input");
  const int half = x.rank() / 2;
  const Sizes shape = WithSameShape({ZerosOf(x, SizesBetween(x, 0, half)),
                                     ZerosOf(x, SizesBetween(x, half, x.rank()))},
                                    "the two halves of the axes")[0]
                          .shape();
  return {
      Reshape(Band(op, 1).Taken(Reshape(x, {Product(shape), Product(shape)}), ZerosOf(x)), shape)};
}

const AttrDef kAnyT("T", kTensorTypes);

const internal::Registration kMatrixDiags(Versions(
    {.name = "MatrixDiag",
     .inputs = {"diagonal: T"},
     .outputs = {"output: T"},
     .attrs = {kAnyT},
     .expand = ExpandMatrixDiag,
     .gradient = MatrixDiagGradient},
    {"k: int32", "num_rows: int32 rank 0", "num_cols: int32 rank 0", "padding_value: T rank 0"}));

const internal::Registration kDiagParts(Versions({.name = "MatrixDiagPart",
                                                  .inputs = {"input: T"},
                                                  .outputs = {"diagonal: T"},
                                                  .attrs = {kAnyT},
                                                  .expand = [](Expansion& op) -> Values {
                                                    return {Band(op, 1).Taken(op.input(0),
                                                                              PaddingOf(op))};
                                                  },
                                                  .gradient = DiagPartGradient},
                                                 {"k: int32", "padding_value: T rank 0"}));

const internal::Registration kSetDiags(Versions({.name = "MatrixSetDiag",
                                                 .inputs = {"input: T", "diagonal: T"},
                                                 .outputs = {"output: T"},
                                                 .attrs = {kAnyT},
                                                 .expand = [](Expansion& op) -> Values {
                                                   return {Band(op, 2).Replaced(op.input(0),
                                                                                op.input(1))};
                                                 },
                                                 .gradient = SetDiagGradient},
                                                {"k: int32"}));

const internal::Registration kOps({
    {.name = "MatrixBandPart",
     .inputs = {"input: T", "num_lower: Tindex rank 0", "num_upper: Tindex rank 0"},
     .outputs = {"band: T"},
     .attrs = {kAnyT, {"Tindex", kIndices, DType::kInt64}},
     .expand = ExpandBandPart,
     .gradient =
         [](Backprop& op) { op.Give(0, MatrixBandPart(op.gradient(), op.input(1), op.input(2))); }},
    {.name = "Diag",
     .inputs = {"diagonal: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers}},
     .expand = ExpandDiag,
     .gradient = [](Backprop& op) { op.Give(0, AddOp("DiagPart", {op.gradient()}).output()); }},
    {.name = "DiagPart",
     .inputs = {"input: T"},
     .outputs = {"diagonal: T"},
     .attrs = {{"T", kNumbers}},
     .expand = ExpandDiagPart,
     .gradient = [](Backprop& op) { op.Give(0, AddOp("Diag", {op.gradient()}).output()); }},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output MatrixDiag(const Operand& x, const DiagonalOptions& options) {
  const Tensor zero = Tensor::Zeros(internal::DTypeOf(x), {});
  return AddOp("MatrixDiagV3", {x, options.diagonal, -1, -1, zero}, {}, options.name).output();
}

Output MatrixDiagPart(const Operand& x, const DiagonalOptions& options) {
  const Tensor zero = Tensor::Zeros(internal::DTypeOf(x), {});
  return AddOp("MatrixDiagPartV3", {x, options.diagonal, zero}, {}, options.name).output();
}

Output MatrixSetDiag(const Operand& x, const Operand& values, const DiagonalOptions& options) {
  return AddOp("MatrixSetDiagV3", {x, values, options.diagonal}, {}, options.name).output();
}

Output MatrixBandPart(const Operand& x, const Operand& below, const Operand& above,
                      std::string_view name) {
  return AddOp("MatrixBandPart", {x, below, above}, {}, name).output();
}

}  // namespace sluice
