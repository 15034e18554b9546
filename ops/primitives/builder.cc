#include "sluice/ops/primitives/builder.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/primitives/size_folding.h"

namespace sluice::ir {
namespace {

std::int64_t ElementAt(const Tensor& tensor, std::int64_t position) {
  if (tensor.dtype() == DType::kBool) return tensor.values<bool>()[position] ? 1 : 0;
  if (tensor.dtype() == DType::kInt32) return tensor.values<std::int32_t>()[position];
  return tensor.values<std::int64_t>()[position];
}

// Removes from `undefined`, whose symbols ascend, those in the shapes of the instruction's outputs,
// and gives them in the order in which they first appear there.
Sizes TakeDefined(Sizes& undefined, const Instruction& instruction) {
  Sizes defined;
  std::set<std::optional<int>> taken;
  auto first = undefined.end();
  for (const View& output : instruction.outputs) {
    for (const Size size : output.shape) {
      const auto found = std::ranges::lower_bound(undefined, size.symbol(), {}, &Size::symbol);
      if (found == undefined.end() || *found != size) continue;
      if (taken.insert(size.symbol()).second) defined.push_back(size);
      first = std::min(first, found);
    }
  }
  const auto is_taken = [&](Size size) { return taken.contains(size.symbol()); };
  undefined.erase(std::remove_if(first, undefined.end(), is_taken), undefined.end());
  return defined;
}

}  // namespace

Value Builder::Parameter(const Type& type) {
  return {this, program_.parameters.emplace_back(program_.AddBuffer(type.dtype, type.shape)),
          type.list};
}

Value Builder::Constant(const Tensor& value) { return {this, program_.AddConstant(value)}; }

Value Builder::Scalar(DType dtype, long double value) {
  Tensor exact = static_cast<double>(value);
  if (kIntegers.contains(dtype) && std::isfinite(value) && value == std::trunc(value)) {
    exact = value < 0 ? Tensor(static_cast<std::int64_t>(value))
                      : Tensor(static_cast<std::uint64_t>(value));
  }
  return Constant(exact.ConvertedTo(dtype));
}

Value Builder::FromSizes(DType dtype, const Sizes& shape, const Sizes& elements) {
  if (dtype == DType::kInt32) {
    using Limits = std::numeric_limits<std::int32_t>;
    for (const Size element : elements) {
      Require(And(LessEqual(Limits::min(), element), LessEqual(element, Limits::max())),
              "{} does not fit in an int32", {element});
    }
  }
  const DType written = (kIndices | DType::kBool).contains(dtype) ? dtype : DType::kInt64;
  return Cast(Emit(prim::WriteSizes{elements}, {}, {{written, shape}})[0], dtype);
}

Value Builder::Iota(DType dtype, Size count) {
  const bool is_short = dtype == DType::kInt32 || (dtype != DType::kInt64 && count.max() < 0x1p31);
  return Cast(Emit(prim::Iota{}, {}, {{is_short ? DType::kInt32 : DType::kInt64, {count}}})[0],
              dtype);
}

Values Builder::Emit(Primitive primitive, const Values& inputs, const std::vector<Type>& outputs) {
  Instruction instruction{.primitive = std::move(primitive)};
  instruction.inputs.reserve(inputs.size());
  for (const Value& input : inputs) instruction.inputs.push_back(input.view);
  Values results;
  for (const Type& type : outputs) {
    instruction.outputs.push_back(program_.AddBuffer(type.dtype, type.shape));
    results.push_back({this, instruction.outputs.back(), type.list});
  }
  Append(std::move(instruction));
  return results;
}

void Builder::Append(Instruction instruction) {
  instruction.node = node_;
  std::ranges::copy(TakeDefined(undefined_, instruction), std::back_inserter(instruction.defines));
  if (!Fold(instruction)) program_.instructions.push_back(std::move(instruction));
}

bool Builder::Fold(Instruction& instruction) {
  std::vector<Sizes> inputs;
  for (const View& input : instruction.inputs) {
    std::optional<Sizes> elements = StaticElements(input);
    if (!elements) return false;
    inputs.push_back(*std::move(elements));
  }
  const std::optional<Sizes> folded = FoldSizes(instruction, inputs);
  if (!folded) return false;

  const int number = instruction.outputs[0].buffer;
  Buffer& buffer = program_.buffers[number];
  if (std::ranges::all_of(*folded, &Size::is_constant)) {
    std::vector<std::int64_t> values;
    for (const Size size : *folded) values.push_back(size.constant().value_or(0));
    buffer.constant = std::make_shared<const Tensor>(Tensor(values).ConvertedTo(buffer.dtype));
    return true;
  }
  elements_[number] = *folded;
  instruction.primitive = prim::WriteSizes{*folded};
  instruction.inputs.clear();
  instruction.outputs = {DenseView(number, buffer.dtype, {buffer.count})};
  return false;
}

Values Builder::HostCall(const Values& inputs, const std::vector<Type>& outputs,
                         prim::HostCall::Function function) {
  Values dense;
  for (const Value& input : inputs) dense.push_back(Dense(input));
  return Emit(prim::HostCall{std::move(function)}, dense, outputs);
}

Size Builder::DataDependentSize() { return undefined_.emplace_back(sizes_->NewSymbol()); }

void Builder::Require(Size condition, std::string message,
                      std::vector<std::variant<Size, Sizes>> arguments) {
  if (condition.min() > 0) return;
  prim::Require require{condition, std::move(message), std::move(arguments)};
  if (condition == 0) throw internal::InvalidArgument(Explain(require, nullptr));
  Append({.primitive = std::move(require)});
}

Size Builder::RequireEqual(Size a, Size b, std::string message,
                           std::vector<std::variant<Size, Sizes>> arguments) {
  Require(Equal(a, b), std::move(message), std::move(arguments));
  return b.length() < a.length() ? b : a;
}

void Builder::Check(const Value& condition, std::string message, const Values& arguments) {
  const Value all = Reduce(ScalarOp::kAnd, condition, AllAxes(condition.rank()));
  const auto known = StaticElements(all.view);
  if (known && (arguments.empty() || known->front() == 1)) {
    Require(known->front(), std::move(message));
    return;
  }
  Values inputs = {Reshape(all, {})};
  for (const Value& argument : arguments) inputs.push_back(Dense(argument));
  Emit(prim::Check{std::move(message)}, inputs, {});
}

void Builder::CheckIndices(const Value& indices, Size count, std::string_view what) {
  const auto extreme = [&](ScalarOp op) {
    return Cast(Reshape(Reduce(op, Widen(indices), AllAxes(indices.rank())), {}), DType::kInt64);
  };
  const Value least = extreme(ScalarOp::kMin);
  const Value most = extreme(ScalarOp::kMax);
  const Value limit = FromSizes(DType::kInt64, {}, {count});
  Check((least >= 0) & (most < limit), internal::Message(what, " {} is not in [0, {})"),
        {Select(least < 0, least, most), limit});
}

std::optional<Sizes> Builder::StaticElements(const View& view) const {
  const Tensor* constant = program_.buffers[view.buffer].constant.get();
  const auto known = elements_.find(view.buffer);
  if (constant == nullptr && known == elements_.end()) return std::nullopt;
  const auto positions = FoldablePositions(view);
  if (!positions) return std::nullopt;
  Sizes elements;
  for (const std::int64_t position : *positions) {
    // The requirement that would have stopped this view may be one that fails only at run time.
    if (position < 0 || position >= program_.buffers[view.buffer].count.min()) return std::nullopt;
    elements.push_back(constant != nullptr ? ElementAt(*constant, position)
                                           : known->second[position]);
  }
  return elements;
}

Sizes Builder::Elements(const Value& value) {
  constexpr std::int64_t kMostElements = 1 << 20;
  Sizes shape;
  for (const Size size : value.shape()) shape.emplace_back(Known(size));
  if (Product(shape).min() > kMostElements) {
    throw internal::InvalidArgument("a tensor of shape ", shape, " is too large to hold sizes");
  }
  const DType dtype = kIndices.contains(value.dtype()) ? value.dtype() : DType::kInt64;
  const Value flat = Reshape(Dense(Cast(value, dtype)), {Product(shape)});
  if (auto known = StaticElements(flat.view)) return *std::move(known);

  const Tensor* constant = program_.buffers[flat.view.buffer].constant.get();
  const std::int64_t offset = flat.view.offset.constant().value_or(-1);
  // As in StaticElements, the view may reach outside its buffer.
  const bool is_readable = constant != nullptr && offset >= 0 &&
                           offset + Product(shape).min() <= constant->num_elements();
  const std::int64_t limit =
      dtype == DType::kInt32 ? std::int64_t{1} << 31U : std::numeric_limits<std::int64_t>::max();
  Sizes elements;
  for (std::int64_t i = 0; i < Product(shape).min(); ++i) {
    elements.push_back(is_readable ? ElementAt(*constant, offset + i)
                                   : sizes_->NewSymbol(-limit, limit));
  }
  if (elements.empty() || elements[0].is_constant()) return elements;
  Append({.primitive = prim::ReadSizes{}, .inputs = {flat.view}, .defines = elements});
  if (program_.IsWhole(flat.view)) elements_[flat.view.buffer] = elements;
  return elements;
}

std::optional<std::int64_t> Builder::TryKnown(Size size) {
  return size.is_constant() ? size.constant() : oracle_(size);
}

std::int64_t Builder::Known(Size size) {
  if (const auto known = TryKnown(size)) return *known;
  throw internal::Failure(ErrorCode::kUnimplemented,
                          "inside a branch or loop body, an axis, a permutation or the length of a "
                          "shape must follow from constants and sizes");
}

std::vector<std::int64_t> Builder::KnownElements(const Value& value) {
  std::vector<std::int64_t> known;
  for (const Size element : Elements(value)) known.push_back(Known(element));
  return known;
}

}  // namespace sluice::ir
