// Random Loops against a reference that computes each term whole, in double precision.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "sluice/graph/message.h"
#include "sluice/tests/runtime/cpu/loop/rig.h"

namespace sluice::cpu {
namespace {

using internal::BoundView;
using ir::prim::Term;
using enum ir::ScalarOp;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::int64_t Count(const Dims& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

// The place in its buffer of each element of `view`, in row-major order.
Dims Places(const BoundView& view) {
  Dims places = {view.offset};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    Dims finer;
    for (const std::int64_t place : places) {
      for (int i = 0; i < view.shape[axis]; ++i) finer.push_back(place + i * view.strides[axis]);
    }
    places = finer;
  }
  return places;
}

template <typename Visit>
void VisitValues(Tensor& tensor, const Visit& visit) {
  if (tensor.dtype() == DType::kFloat32) visit(tensor.mutable_values<float>());
  if (tensor.dtype() == DType::kFloat64) visit(tensor.mutable_values<double>());
  if (tensor.dtype() == DType::kInt32) visit(tensor.mutable_values<std::int32_t>());
  if (tensor.dtype() == DType::kBool) visit(tensor.mutable_values<bool>());
}

std::vector<double> Doubles(Tensor tensor) {
  std::vector<double> doubles;
  VisitValues(tensor, [&](auto values) { doubles.assign(values.begin(), values.end()); });
  return doubles;
}

double Apply(ir::ScalarOp op, DType result, double a, double b, double c = 0) {
  // clang-format off
  switch (op) {
    case kCast: return result == DType::kBool ? static_cast<double>(a != 0) : a;
    case kNeg: return -a;
    case kAbs: return std::abs(a);
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kMax: return std::max(a, b);
    case kMin: return std::min(a, b);
    case kLess: return a < b ? 1 : 0;
    default: return a != 0 ? b : c;
  }
  // clang-format on
}

// All values are whole numbers, and small enough that every dtype and order of summing is exact.
class Trial {
 public:
  explicit Trial(int seed) : random_(seed), rig_(seed % 2 == 0 ? 1 : 3) {
    constexpr std::array kSizes = {1, 2, 3, 4, 5, 7, 10, 16, 33, 49, 64, 130, 300, 2100, 17000};
    for (int rank = Below(5); rank > 0; --rank) {
      const int size = OneIn(40) ? 0 : kSizes[Below(kSizes.size())];
      if (elements_ * size > 70000) continue;
      elements_ *= std::max(size, 1);
      shape_.insert(shape_.begin() + Below(shape_.size() + 1), size);
    }
    loop_.shape.assign(shape_.begin(), shape_.end());
    loop_.row_axes = OneIn(3) ? 0 : Below(shape_.size() + 1);
    kept_.assign(shape_.begin(), shape_.end() - loop_.row_axes);
    row_length_ = Count({shape_.end() - loop_.row_axes, shape_.end()});
    order_.resize(shape_.size());
    std::iota(order_.begin(), order_.end(), 0);
    if (OneIn(2)) std::ranges::shuffle(order_, random_);

    AddLoad(OneIn(4) ? AnyDType() : DType::kFloat32);
    for (int count = Below(24); count > 0; --count) AddTerm();
    AddOutput(static_cast<int>(values_.size()) - 1);
    while (OneIn(2)) AddOutput(Below(values_.size()));
  }

  void Check() {
    CAPTURE(internal::Join(shape_), loop_.row_axes);
    std::vector<std::vector<double>> expected;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      // Elements that are not in the view must stay as they are.
      std::vector<double>& buffer = expected.emplace_back(Doubles(rig_.buffer(outputs_[i])));
      const Dims places = Places(outputs_[i]);
      const bool per_row = outputs_[i].shape.size() < shape_.size();
      for (std::int64_t k = 0; k < std::ssize(places); ++k) {
        buffer[places[k]] = At(loop_.stores[i], k, per_row);
      }
    }
    rig_.Run(loop_, inputs_, outputs_);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const bool equal = Doubles(rig_.buffer(outputs_[i])) == expected[i];
      REQUIRE(equal);
    }
  }

 private:
  struct Value {
    bool per_row;
    std::vector<double> elements;
  };

  int Below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int chances) { return Below(chances) == 0; }
  DType AnyDType() {
    return std::array{DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kBool}[Below(4)];
  }

  double At(int term, std::int64_t i, bool per_row) const {
    const Value& value = values_[term];
    return value.elements[value.per_row && !per_row ? i / row_length_ : i];
  }

  // A view with permuted, reversed and padded axes, of a new buffer of random values.
  BoundView NewView(DType dtype, bool per_row, bool is_input) {
    BoundView view = {.dtype = dtype, .shape = per_row ? kept_ : shape_};
    view.strides.resize(view.shape.size());
    std::vector<int> order = order_;
    if (OneIn(5)) std::ranges::shuffle(order, random_);
    const bool repeats = is_input && OneIn(2);
    std::int64_t span = OneIn(10) ? 2 : 1;
    for (const int axis : std::vector(order.rbegin(), order.rend())) {
      if (axis >= std::ssize(view.shape) || (repeats && OneIn(2))) continue;
      const std::int64_t size = view.shape[axis];
      view.strides[axis] = OneIn(12) ? -span : span;
      if (view.strides[axis] < 0 && size > 0) view.offset += (size - 1) * span;
      span *= std::max<std::int64_t>(size, 1) + (OneIn(8) ? 1 : 0);
    }
    Tensor buffer = Tensor::Zeros(dtype, {span});
    VisitValues(buffer, [&]<typename T>(std::span<T> values) {
      for (T& value : values)
        value = static_cast<T>(dtype == DType::kBool ? Below(2) : Below(9) - 4);
    });
    const BoundView whole = rig_.Add(buffer, is_input && OneIn(3));
    view.buffer = whole.buffer;
    view.constant = whole.constant;
    return view;
  }

  // Returns the term's number, or -1 if its values are too large.
  int Push(const Term& term, const Value& value) {
    const auto large = [](double x) { return std::abs(x) > 1e6; };
    if (std::ranges::any_of(value.elements, large)) return -1;
    loop_.terms.push_back(term);
    values_.push_back(value);
    return static_cast<int>(values_.size()) - 1;
  }

  int AddLoad(DType dtype) {
    Value value = {loop_.row_axes > 0 && OneIn(4)};
    const BoundView& view = inputs_.emplace_back(NewView(dtype, value.per_row, true));
    const std::vector<double> buffer = Doubles(rig_.buffer(view));
    for (const std::int64_t place : Places(view)) value.elements.push_back(buffer[place]);
    return Push({Term::kLoad, {}, dtype, {static_cast<int>(inputs_.size()) - 1}}, value);
  }

  int AnyTerm(DType dtype) {
    const int term = Below(values_.size());
    return loop_.terms[term].dtype == dtype && !OneIn(4) ? term : AddLoad(dtype);
  }

  void AddMap(ir::ScalarOp op, DType dtype, std::array<int, 3> args) {
    for (int i = Info(op).arity; i < 3; ++i) args[i] = args[0];
    Value value = {std::ranges::all_of(args, [&](int arg) { return values_[arg].per_row; })};
    for (std::int64_t i = 0, count = Count(value.per_row ? kept_ : shape_); i < count; ++i) {
      const auto arg = [&](int k) { return At(args[k], i, value.per_row); };
      value.elements.push_back(Apply(op, dtype, arg(0), arg(1), arg(2)));
    }
    Push({Term::kMap, op, dtype, args}, value);
  }

  void AddReduction(int term) {
    const ir::ScalarOp op = std::array{kAdd, kAdd, kMax, kMin}[Below(4)];
    const double identity = op == kAdd ? 0 : op == kMax ? -kInfinity : kInfinity;
    Value value = {true, std::vector(Count(kept_), identity)};
    for (std::int64_t row = 0; row < std::ssize(value.elements); ++row) {
      double magnitude = 0;
      for (std::int64_t i = 0; i < row_length_; ++i) {
        const double x = At(term, row * row_length_ + i, false);
        value.elements[row] = Apply(op, {}, value.elements[row], x);
        magnitude += std::abs(x);
      }
      if (op == kAdd && magnitude > 0x1p24) return;
    }
    Push({Term::kReduce, op, loop_.terms[term].dtype, {term}}, value);
  }

  void AddTerm() {
    const int x = OneIn(4) ? Below(values_.size()) : static_cast<int>(values_.size()) - 1;
    const DType dtype = loop_.terms[x].dtype;
    if (dtype == DType::kBool) {
      const DType result = AnyDType();
      AddMap(kSelect, result, {x, AnyTerm(result), AnyTerm(result)});
    } else if (loop_.row_axes > 0 && OneIn(4)) {
      AddReduction(x);
    } else if (OneIn(12)) {
      AddMap(kCast, AnyDType(), {x});
    } else {
      const ir::ScalarOp op = std::array{kNeg, kAbs, kAdd, kSub, kMul, kMax, kMin, kLess}[Below(8)];
      const int y = OneIn(6) ? x : AnyTerm(dtype);
      AddMap(op, op == kLess ? DType::kBool : dtype,
             OneIn(2) ? std::array{x, y, 0} : std::array{y, x, 0});
    }
  }

  void AddOutput(int term) {
    loop_.stores.push_back(term);
    const DType dtype = loop_.terms[term].dtype;
    const BoundView& input = inputs_[Below(inputs_.size())];
    const bool in_place = loop_.row_axes == 0 && input.dtype == dtype && !input.constant &&
                          std::ranges::count(input.strides, 0) == 0 &&
                          std::ranges::count(outputs_, input.buffer, &BoundView::buffer) == 0;
    outputs_.push_back(in_place ? input
                                : NewView(dtype, values_[term].per_row && !OneIn(4), false));
  }

  std::minstd_rand random_;
  Rig rig_;
  std::int64_t elements_ = 1;
  Dims shape_;
  Dims kept_;
  std::int64_t row_length_;
  // The order in memory of most views' axes.
  std::vector<int> order_;
  ir::prim::Loop loop_;
  std::vector<Value> values_;
  Views inputs_;
  Views outputs_;
};

TEST_CASE("Random loops equal the reference") {
  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    for (int seed = 1; seed <= 1500; ++seed) {
      CAPTURE(target, seed);
      Trial(seed * 7919).Check();
    }
  }
}

}  // namespace
}  // namespace sluice::cpu
