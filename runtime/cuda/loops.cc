#include "sluice/runtime/cuda/loops.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace sluice::cuda {
namespace {

using internal::Message;
using ir::prim::Term;

// Memory is fastest when a thread moves 16 bytes at once.
constexpr std::int64_t kLanes = 4;
// Below this there are too few threads to fill a GPU as it is; above that, too few registers.
constexpr std::int64_t kFewestForLanes = 1 << 16;
constexpr std::size_t kMostTermsForLanes = 64;

// Whether the array's elements for one thread are an aligned Vector.
bool IsVector(const Array& array, int number, const Axes& axes) {
  const auto keeps_alignment = [&](const Axis& axis) { return axis.strides[number] % kLanes == 0; };
  return axes.back().strides[number] == 1 &&
         array.start.alignment() % (kLanes * SizeOf(array.dtype)) == 0 &&
         std::all_of(axes.begin(), axes.end() - 1, keeps_alignment);
}

// A thread computes one element, or kLanes neighbours. It reads each before it writes it, which
// lets an output lie over an input.
void AddElementLoop(Steps& steps, const BoundLoop& loop) {
  const std::int64_t count = Product(loop.shape);
  const int first_output = loop.first_output();
  Axes axes = MergedAxes(loop, 0, static_cast<int>(loop.shape.size()), first_output);
  const bool has_lanes = count >= kFewestForLanes && axes.back().size % kLanes == 0 &&
                         loop.terms.size() <= kMostTermsForLanes;
  const std::int64_t lanes = has_lanes ? kLanes : 1;
  std::vector<bool> is_vector;
  for (int i = 0; i < std::ssize(loop.arrays); ++i) {
    is_vector.push_back(has_lanes && IsVector(loop.arrays[i], i, axes));
  }
  const Axes lane_axis = {{lanes, axes.back().strides}};
  axes.back().size /= lanes;
  for (std::int64_t& stride : axes.back().strides) stride *= lanes;

  LoopText text(loop);
  text.Line("if (ThreadIndex<I>() >= ", text.Size(count / lanes), ") return;");
  const std::vector<std::string> offsets = text.Coordinates("x", "ThreadIndex<I>()", axes);
  const auto vector = [&](int i) {
    return Message("*reinterpret_cast<decltype(v", i, ")*>(p", i, offsets[i], ')');
  };
  for (int i = 0; i < std::ssize(loop.arrays); ++i) {
    if (!is_vector[i]) continue;
    text.Line("Vector<", TypeName(loop.arrays[i].dtype), ", ", lanes, "> v", i, ';');
    if (i < first_output) text.Line('v', i, " = ", vector(i), ';');
  }

  std::vector<std::string> lane_offsets(loop.arrays.size());
  if (has_lanes) {
    text.Line("#pragma unroll");
    text.Line("for (int lane = 0; lane < ", lanes, "; ++lane) {");
    lane_offsets = text.Coordinates("y", "lane", lane_axis);
  }
  const auto element = [&](int i) {
    return is_vector[i] ? Message('v', i, ".lanes[lane]")
                        : LoopText::Element(i, offsets[i] + lane_offsets[i]);
  };
  for (int term = 0; term < std::ssize(loop.terms); ++term) {
    const Term& definition = loop.terms[term];
    text.Define(term, definition.kind == Term::kLoad ? element(definition.args[0]) : "");
  }
  for (int i = first_output; i < std::ssize(loop.arrays); ++i) {
    text.Line(element(i), " = t", loop.stores[i - first_output], ';');
  }
  if (has_lanes) text.Line('}');
  for (int i = first_output; i < std::ssize(loop.arrays); ++i) {
    if (is_vector[i]) text.Line(vector(i), " = v", i, ';');
  }
  steps.Launch(text, CeilDiv(count / lanes, kBlock));
}

}  // namespace

void AddLoop(Steps& steps, BoundLoop loop) {
  bool has_rows = false;
  for (Term& term : loop.terms) {
    // With no row, there is only one value to combine.
    if (term.kind == Term::kReduce && loop.row_axes == 0) {
      term = {Term::kMap, ir::ScalarOp::kCast, term.dtype, term.args};
    }
    has_rows |= term.kind == Term::kReduce;
  }
  for (int i = loop.first_output(); i < std::ssize(loop.arrays); ++i) has_rows |= loop.IsPerRow(i);
  if (has_rows) {
    AddRowLoop(steps, loop);
  } else if (Product(loop.shape) > 0) {
    AddElementLoop(steps, loop);
  }
}

void AddCopy(Steps& steps, const Array& from, const Array& to) {
  AddLoop(steps, {.shape = to.shape,
                  .terms = {{Term::kLoad, {}, to.dtype, {0}}},
                  .stores = {0},
                  .arrays = {from, to}});
}

Array DenseCopy(Steps& steps, const Array& array) {
  Array copy = steps.Scratch(array.dtype, array.shape);
  AddCopy(steps, array, copy);
  return copy;
}

}  // namespace sluice::cuda
