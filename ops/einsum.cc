// Einsum, which linear_algebra.h declares.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/linear_algebra.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using internal::ShapeVector;

// The labels of the operands, and last those of the result. One '.' stands for an ellipsis.
std::vector<std::string> Parse(std::string_view equation, std::size_t operands) {
  const std::string text = absl::StrReplaceAll(equation, {{" ", ""}, {"...", "."}});
  const std::vector<std::string> sides = absl::StrSplit(text, "->");
  std::vector<std::string> parts = absl::StrSplit(sides[0], ',');
  parts.push_back(sides.back());
  const auto is_valid = [](const std::string& labels) {
    return std::ranges::count(labels, '.') <= 1 &&
           std::ranges::all_of(labels, [](char c) { return c == '.' || absl::ascii_isalnum(c); });
  };
  const bool has_stray_dots = absl::StrContains(absl::StrReplaceAll(equation, {{"...", ""}}), '.');
  if (operands > 2 || sides.size() != 2 || parts.size() != operands + 1 || has_stray_dots ||
      !std::ranges::all_of(parts, is_valid)) {
    throw InvalidArgument("'", equation, "' is not an equation like 'ij,jk->ik' for ", operands,
                          " of at most 2 operands");
  }
  return parts;
}

// A letter, or for an axis of an ellipsis its position from the end: -1, -2...
using Labels = std::vector<int>;

Labels Spelled(const std::string& text, int ellipsis_axes) {
  Labels labels;
  for (const char c : text) {
    for (int axis = -ellipsis_axes; c == '.' && axis < 0; ++axis) labels.push_back(axis);
    if (c != '.') labels.push_back(static_cast<unsigned char>(c));
  }
  return labels;
}

int Find(const Labels& labels, int label) {
  return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
}
bool Has(const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; }

// A tensor with a distinct label for each axis.
struct Labelled {
  Value value;
  Labels labels;

  // Takes the diagonal along axes that share a label.
  static Labelled Diagonal(Value value, Labels labels) {
    for (int axis = value.rank() - 1; axis >= 0; --axis) {
      const int first = Find(labels, labels[axis]);
      if (first == axis) continue;
      value.view.strides[first] = value.view.strides[first] + value.view.strides[axis];
      value = RemoveAxis(Narrow(value, axis, 0, 1), axis);
      labels.erase(labels.begin() + axis);
    }
    return {value, labels};
  }

  Value Ordered(const Labels& order) const {
    std::vector<int> axes;
    for (const int label : order) axes.push_back(Find(labels, label));
    return Transpose(value, axes);
  }

  Sizes SizesOf(const Labels& some) const {
    Sizes sizes;
    for (const int label : some) sizes.push_back(value.size(Find(labels, label)));
    return sizes;
  }

  // Sums over the axes that neither list has.
  Labelled Keeping(const Labels& a, const Labels& b) const {
    Labels kept;
    std::vector<int> summed;
    for (int axis = 0; axis < value.rank(); ++axis) {
      Has(a, labels[axis]) || Has(b, labels[axis]) ? kept.push_back(labels[axis])
                                                   : summed.push_back(axis);
    }
    return {Reshape(Reduce(ScalarOp::kAdd, value, summed), SizesOf(kept)), kept};
  }
};

Labels Chained(Labels a, const Labels& b, const Labels& c) {
  a.insert(a.end(), b.begin(), b.end());
  a.insert(a.end(), c.begin(), c.end());
  return a;
}

Labelled Contract(const Labelled& a, const Labelled& b, const Labels& result) {
  Labels batch;
  Labels inner;
  Labels rows;
  for (const int label : a.labels) {
    (!Has(b.labels, label) ? rows : Has(result, label) ? batch : inner).push_back(label);
  }
  Labels columns = b.labels;
  std::erase_if(columns, [&](int label) { return Has(a.labels, label); });
  const auto matrices = [&](const Labelled& x, const Labels& down, const Labels& across) {
    return Reshape(
        x.Ordered(Chained(batch, down, across)),
        Joined(x.SizesOf(batch), {Product(x.SizesOf(down)), Product(x.SizesOf(across))}));
  };
  const Value left = matrices(a, rows, inner);
  const Value right = matrices(b, inner, columns);
  const Value product = inner.empty() ? left * right : Matmul(left, right);
  const Sizes shape = Joined(Joined(SizesBetween(product, 0, product.rank() - 2), a.SizesOf(rows)),
                             b.SizesOf(columns));
  return {Reshape(product, shape), Chained(batch, rows, columns)};
}

// A label that is repeated puts the values on a diagonal, among zeros.
Value Arranged(const Labelled& x, const Labels& result) {
  Labels distinct;
  for (const int label : result) {
    if (!Has(x.labels, label))
      throw InvalidArgument("no operand has the result's label '", static_cast<char>(label), "'");
    if (!Has(distinct, label)) distinct.push_back(label);
  }
  Value value = x.Ordered(distinct);
  const int rank = static_cast<int>(result.size());
  const auto line = [&](int axis) {
    return IotaAlong(*value.builder, DType::kInt64, x.SizesOf(result)[axis], axis, rank);
  };
  for (int axis = 0; axis < rank; ++axis) {
    if (Find(result, result[axis]) != axis) value = InsertAxis(value, axis);
  }
  for (int axis = 0; axis < rank; ++axis) {
    const int first = Find(result, result[axis]);
    if (first != axis) value = Select(Equal(line(first), line(axis)), value, 0);
  }
  return value;
}

Values ExpandEinsum(Expansion& op) {
  const std::vector<std::string> parts =
      Parse(op.attr<std::string>("equation"), op.inputs().size());
  std::vector<Labels> labels;
  std::map<int, Size> sizes;
  int widest = 0;
  for (const Value& x : op.inputs()) {
    const std::string& part = parts[labels.size()];
    const int spare = std::max(x.rank() + 1 - static_cast<int>(part.size()), 0);
    if (std::ssize(labels.emplace_back(Spelled(part, spare))) != x.rank()) {
      throw InvalidArgument("the labels '", part, "' do not suit a tensor of rank ", x.rank());
    }
    for (int axis = 0; const int label : labels.back()) {
      const Size size = x.size(axis++);
      widest = std::max(widest, -label);
      if (label < 0) continue;
      Size& known = sizes.emplace(label, size).first->second;
      known = op.builder().RequireEqual(
          known, size,
          internal::Message("label '", static_cast<char>(label), "' has both the sizes {} and {}"),
          {known, size});
    }
  }
  const Labels result = Spelled(parts.back(), widest);
  if (std::ssize(result) > Shape::kMaxRank) {
    throw InvalidArgument("the result has ", result.size(), " labels, but a tensor has at most ",
                          Shape::kMaxRank, " axes");
  }
  if (widest > 0 && !Has(result, -1)) throw InvalidArgument("the result needs an ellipsis too");

  std::vector<Labelled> operands;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    Value x = Widen(op.inputs()[i]);
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (labels[i][axis] >= 0) x = WithSize(x, axis, sizes[labels[i][axis]]);
    }
    operands.push_back(Labelled::Diagonal(x, labels[i])
                           .Keeping(result, labels.size() == 2 ? labels[1 - i] : Labels()));
  }
  const Labelled combined =
      operands.size() == 1 ? operands[0] : Contract(operands[0], operands[1], result);
  return {Cast(Arranged(combined, result), op.input(0).dtype())};
}

Output AddEinsum(const std::string& equation, const std::vector<Operand>& operands) {
  return Einsum(absl::StrReplaceAll(equation, {{".", "..."}}), operands);
}

bool HasEllipsis(const std::string& labels) { return absl::StrContains(labels, '.'); }

// Where just one operand has an ellipsis, gives its axes letters, so that a product can sum them.
void NameEllipsis(const Backprop& op, std::vector<std::string>& parts) {
  if (parts.size() != 3 || HasEllipsis(parts[0]) == HasEllipsis(parts[1])) return;
  const int holder = HasEllipsis(parts[0]) ? 0 : 1;
  const int axes = op.input(holder).shape().rank() + 1 - static_cast<int>(parts[holder].size());
  std::string letters;
  for (char c = 'A'; c <= 'Z' && std::ssize(letters) < axes; ++c) {
    if (!absl::StrContains(parts[0] + parts[1], c)) letters += c;
  }
  if (!op.input(holder).shape().has_rank() || std::ssize(letters) != axes) return;
  for (std::string& part : parts) part = absl::StrReplaceAll(part, {{".", letters}});
}

// Sums over the axes that the ellipsis of `gradient` has beyond that of `x`, whose labels are
// `own`.
Output UnbroadcastEllipsis(const Output& gradient, const Output& x, const std::string& own) {
  const std::int64_t before = HasEllipsis(own) ? std::ssize(own.substr(0, own.find('.'))) : 0;
  const std::int64_t after = std::ssize(own) - before - (HasEllipsis(own) ? 1 : 0);
  const Slice ellipsis{before, after == 0 ? Shape::kMaxRank : -after};
  const Output axes =
      AddOp("BroadcastGradientArgs", {ShapeVector(x)[ellipsis], ShapeVector(gradient)[ellipsis]})
          .output();
  return Reshape(ReduceSum(gradient, {.axes = axes + before}), ShapeVector(x));
}

void EinsumGradient(Backprop& op) {
  std::vector<std::string> parts = Parse(op.attr<std::string>("equation"), op.input_count());
  NameEllipsis(op, parts);
  const bool is_binary = op.input_count() == 2;
  for (int i = 0; i < op.input_count(); ++i) {
    if (!op.wants(i)) continue;
    const std::string other = is_binary ? parts[1 - i] : "";
    const std::string target = (HasEllipsis(other) && !HasEllipsis(parts[i]) ? "." : "") + parts[i];
    std::string reached = target;
    std::erase_if(reached,
                  [&](char c) { return c != '.' && !absl::StrContains(other + parts.back(), c); });
    Output gradient = is_binary
                          ? AddEinsum(absl::StrCat(parts.back(), ",", other, "->", reached),
                                      {op.gradient(), internal::Conjugated(op.input(1 - i))})
                          : AddEinsum(absl::StrCat(parts.back(), "->", reached), {op.gradient()});
    // It is the same all along the axes that this operand alone has.
    if (reached != target)
      gradient = AddEinsum(absl::StrCat(reached, ",", parts[i], "->", target),
                           {gradient, OnesLike(op.input(i))});
    op.Give(i,
            HasEllipsis(other) ? UnbroadcastEllipsis(gradient, op.input(i), parts[i]) : gradient);
  }
}

const internal::Registration kOps({
    {.name = "Einsum",
     .inputs = {"inputs: N * T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers}},
     .expand = ExpandEinsum,
     .gradient = EinsumGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Einsum(std::string_view equation, const std::vector<Operand>& operands,
              std::string_view name) {
  return AddOp("Einsum", operands, {{"equation", std::string(equation)}}, name).output();
}

}  // namespace sluice
