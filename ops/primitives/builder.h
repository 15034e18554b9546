#ifndef SLUICE_OPS_PRIMITIVES_BUILDER_H_
#define SLUICE_OPS_PRIMITIVES_BUILDER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/node.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/program.h"

namespace sluice::ir {

class Builder;
struct ListType;

// A tensor in the program being built.
struct Value {
  Builder* builder = nullptr;
  View view;
  // For a list, what is known of it; see list_type.h.
  std::shared_ptr<const ListType> list;

  DType dtype() const { return view.dtype; }
  const Sizes& shape() const { return view.shape; }
  int rank() const { return view.rank(); }
  // `axis` counts from the end if it is negative.
  Size size(int axis) const { return view.shape.at(axis < 0 ? axis + rank() : axis); }
  Size count() const { return Product(view.shape); }
};

using Values = std::vector<Value>;

// The dtype and shape of an instruction's output.
struct Type {
  DType dtype;
  Sizes shape;
  std::shared_ptr<const ListType> list;
};

// Appends instructions to a program. Ops mostly reach it through the functions on Values in
// layout.h, arithmetic.h and contractions.h.
//
// Small integer tensors that follow from constants and sizes are worked out on the way, so shape
// arithmetic leaves no instructions.
class Builder {
 public:
  // Gives the value of a size that is not constant, if that can be had; see Known().
  using Oracle = std::function<std::optional<std::int64_t>(Size)>;

  Builder(SizeTable& sizes, Oracle oracle)
      : Builder(sizes, std::move(oracle), /*is_for_shapes=*/false) {}
  // A builder whose program is never run, and serves only to find the types of its values.
  static Builder ForShapes(SizeTable& sizes, Oracle oracle) {
    return {sizes, std::move(oracle), /*is_for_shapes=*/true};
  }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Program& program() { return program_; }
  SizeTable& sizes() { return *sizes_; }
  bool is_for_shapes() const { return is_for_shapes_; }
  // The node that instructions from now on come from.
  void set_node(const Node* node) { node_ = node; }

  Value Parameter(const Type& type);
  Value Constant(const Tensor& value);
  // A scalar constant. Throws if `value` is not a value of an integer `dtype`.
  Value Scalar(DType dtype, long double value);
  // A tensor of `shape` that holds `elements`, of any numeric dtype or bool.
  Value FromSizes(DType dtype, const Sizes& shape, const Sizes& elements);
  // The vector 0, 1, ... count - 1.
  Value Iota(DType dtype, Size count);

  // Appends an instruction whose outputs are new dense buffers.
  Values Emit(Primitive primitive, const Values& inputs, const std::vector<Type>& outputs);
  // Appends an instruction whose outputs are already in the program. It defines those of their
  // sizes that came from DataDependentSize() and are not defined yet.
  void Append(Instruction instruction);

  // Runs `function` on the host, for ops on strings and those whose sizes depend on values. Give
  // each such size as a DataDependentSize() of its own, or the same one where they are equal.
  Values HostCall(const Values& inputs, const std::vector<Type>& outputs,
                  prim::HostCall::Function function);
  // A size that the next instruction to have it as the size of an output defines.
  Size DataDependentSize();

  // Fails unless `condition` holds: now if that is known, and otherwise before any later
  // instruction runs. Each "{}" in `message` stands for the next argument, a size or a shape.
  void Require(Size condition, std::string message,
               std::vector<std::variant<Size, Sizes>> arguments = {});
  // Requires that the two are equal, and returns the simpler.
  Size RequireEqual(Size a, Size b, std::string message,
                    std::vector<std::variant<Size, Sizes>> arguments = {});
  // Fails the run unless every element of the bool `condition` is true. Each "{}" in
  // `message` stands for the values of the next argument.
  void Check(const Value& condition, std::string message, const Values& arguments = {});

  // Fails the run, naming the value and calling it `what`, unless each of the integers `indices` is
  // in [0, count).
  void CheckIndices(const Value& indices, Size count, std::string_view what = "index");

  // The elements of an integer tensor such as a shape, in row-major order. If they do not follow
  // from constants and sizes, they are read when the plan runs.
  Sizes Elements(const Value& value);
  // The elements, if they follow from constants and sizes alone.
  std::optional<Sizes> StaticElements(const View& view) const;

  // The value of `size`, for what the shape of the program itself depends on, such as an axis. If
  // it is not a constant, the plan is compiled once for each value that it takes, so prefer
  // arithmetic on sizes.
  std::int64_t Known(Size size);
  // The same, but gives nothing for a size that changes within a run, where Known() throws.
  std::optional<std::int64_t> TryKnown(Size size);
  std::vector<std::int64_t> KnownElements(const Value& value);

 private:
  Builder(SizeTable& sizes, Oracle oracle, bool is_for_shapes)
      : sizes_(&sizes), oracle_(std::move(oracle)), is_for_shapes_(is_for_shapes) {}

  // Works out the elements of the instruction's output, and returns whether they are constants.
  bool Fold(Instruction& instruction);

  Program program_;
  SizeTable* sizes_;
  Oracle oracle_;
  bool is_for_shapes_;
  const Node* node_ = nullptr;
  // By buffer, the elements of those that follow from constants and sizes.
  std::map<int, Sizes> elements_;
  Sizes undefined_;
};

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_BUILDER_H_
