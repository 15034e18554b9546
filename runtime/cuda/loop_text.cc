#include "sluice/runtime/cuda/loop_text.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::cuda {
namespace {

using internal::Message;
using ir::ScalarOp;
using ir::prim::Term;

std::int64_t Reach(const BoundLoop& loop) {
  std::int64_t reach = 0;
  for (const Array& array : loop.arrays) reach = std::max(reach, array.reach());
  return reach;
}

std::string Expression(const Term& term) {
  std::array<std::string, 3> x;
  std::ranges::transform(term.args, x.begin(), [](int arg) { return Message('t', arg); });
  // clang-format off
  switch (term.op) {
    case ScalarOp::kCast: return Message("formulas::Cast<", TypeName(term.dtype), ">(", x[0], ')');
    case ScalarOp::kReal: return x[0] + ".real()";
    case ScalarOp::kImag: return x[0] + ".imag()";
    case ScalarOp::kEqual: return x[0] + " == " + x[1];
    case ScalarOp::kLess: return x[0] + " < " + x[1];
    case ScalarOp::kLessEqual: return x[0] + " <= " + x[1];
    case ScalarOp::kComplex: return Message('{', x[0], ", ", x[1], '}');
    case ScalarOp::kSelect: return x[0] + " ? " + x[1] + " : " + x[2];
    default: return Message(FunctionOf(term.op), '(', x[0], Info(term.op).arity == 2 ? ", " + x[1] : "", ')');
  }
  // clang-format on
}

}  // namespace

Axes MergedAxes(const BoundLoop& loop, int begin, int end, int guide) {
  Axes axes;
  for (int axis = begin; axis < end; ++axis) {
    if (loop.shape[axis] == 1) continue;
    axes.push_back({loop.shape[axis]});
    for (const Array& array : loop.arrays) {
      axes.back().strides.push_back(axis < std::ssize(array.shape) ? array.strides[axis] : 0);
    }
  }
  std::ranges::stable_sort(axes, std::greater(),
                           [&](const Axis& axis) { return std::abs(axis.strides[guide]); });
  Axes merged;
  for (const Axis& axis : axes) {
    const auto continues = [&](std::int64_t outer, std::int64_t inner) {
      return outer == inner * axis.size;
    };
    if (!merged.empty() && std::ranges::equal(merged.back().strides, axis.strides, continues)) {
      merged.back() = {merged.back().size * axis.size, axis.strides};
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.push_back({1, Numbers(loop.arrays.size(), 1)});
  return merged;
}

std::string_view FunctionOf(ScalarOp op) {
  using enum ScalarOp;
  // clang-format off
  switch (op) {
    case kNeg: return "formulas::kNeg";
    case kAbs: return "formulas::kAbs";
    case kFloor: return "std::floor";
    case kCeil: return "std::ceil";
    case kRound: return "std::rint";
    case kSqrt: return "std::sqrt";
    case kRsqrt: return "formulas::kRsqrt";
    case kExp: return "std::exp";
    case kExpm1: return "formulas::kExpm1";
    case kLog: return "std::log";
    case kLog1p: return "formulas::kLog1p";
    case kSin: return "std::sin";
    case kCos: return "std::cos";
    case kTanh: return "std::tanh";
    case kErf: return "std::erf";
    case kNot: return "formulas::kNot";
    case kAdd: return "formulas::kAdd";
    case kSub: return "formulas::kSub";
    case kMul: return "formulas::kMul";
    case kDiv: return "formulas::kDiv";
    case kRem: return "formulas::kRem";
    case kPow: return "formulas::kPow";
    case kAtan2: return "std::atan2";
    case kMax: return "formulas::kMax";
    case kMin: return "formulas::kMin";
    case kAnd: return "formulas::kAnd";
    case kOr: return "formulas::kOr";
    case kXor: return "formulas::kXor";
    case kCast: case kReal: case kImag: case kEqual: case kLess: case kLessEqual: case kComplex:
    case kSelect: break;
  }
  // clang-format on
  throw internal::Failure(ErrorCode::kInternal, Info(op).name, " is not a function");
}

LoopText::LoopText(const BoundLoop& loop) : KernelText(Reach(loop)), loop_(&loop) {
  for (int i = 0; i < std::ssize(loop.arrays); ++i) {
    const Array& array = loop.arrays[i];
    const std::string_view type = TypeName(array.dtype);
    if (IsImmediate(i)) {
      std::int64_t bits = 0;
      std::memcpy(&bits, static_cast<const std::byte*>(array.constant->data()) + array.start.offset,
                  SizeOf(array.dtype));
      Line("const auto c", i, " = std::bit_cast<", type, ">(", Bits(bits), ");");
    } else {
      Line(type, "* const p", i, " = ", Pointer(array.start), ';');
    }
  }
}

bool LoopText::IsImmediate(int array) const {
  const Array& values = loop_->arrays[array];
  if (values.constant == nullptr || SizeOf(values.dtype) > sizeof(std::int64_t)) return false;
  const auto repeats = [](std::int64_t size, std::int64_t stride) {
    return size == 1 || (size > 1 && stride == 0);
  };
  return std::ranges::equal(values.shape, values.strides, repeats);
}

std::vector<std::string> LoopText::Coordinates(std::string_view name, std::string_view index,
                                               const Axes& axes) {
  std::vector<std::string> offsets(loop_->arrays.size());
  Line("I ", name, "0 = ", index, ';');
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    if (axis > 0)
      Line("const I ", name, axis, " = Peel(", name, "0, ", Size(axes[axis].size), ");");
    std::map<std::int64_t, std::string> factors = {{1, ""}};
    for (std::size_t array = 0; array < offsets.size(); ++array) {
      const std::int64_t stride = axes[axis].strides[array];
      if (stride == 0) continue;
      if (!factors.contains(stride)) factors[stride] = " * " + Size(stride);
      offsets[array] += Message(" + ", name, axis, factors[stride]);
    }
  }
  return offsets;
}

std::string LoopText::Element(int array, std::string_view offset) {
  return Message('p', array, "[0", offset, ']');
}

void LoopText::Define(int term, std::string_view element) {
  const Term& definition = loop_->terms[term];
  const std::string value = definition.kind != Term::kLoad    ? Expression(definition)
                            : IsImmediate(definition.args[0]) ? Message('c', definition.args[0])
                                                              : std::string(element);
  Line("const ", TypeName(definition.dtype), " t", term, " = ", value, ';');
}

}  // namespace sluice::cuda
