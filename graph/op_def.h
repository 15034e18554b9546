// The definition of an op, and the registry of all of them. Internal to the library.
#ifndef SLUICE_GRAPH_OP_DEF_H_
#define SLUICE_GRAPH_OP_DEF_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/attr.h"
#include "sluice/graph/dtype.h"
#include "sluice/graph/node.h"

namespace sluice {
class Backprop;

namespace ir {
class Expansion;
struct Value;
}  // namespace ir

// One of an op's inputs or outputs, under TensorFlow's name for it. It is written as:
//
//   "x: T"               one tensor, whose dtype is the attribute T
//   "index: int64"       one tensor of that dtype; "resource" is a variable's handle
//   "values: N * T"      as many tensors as the attribute N says
//   "input: list Tin"    one tensor for each dtype in the attribute Tin
//   "ref: ref T"         a TensorFlow 1 variable, where any other input would get its value
//   "a: T rank 2"        a tensor that must have that rank
struct ArgDef {
  ArgDef(const char* text);

  std::string name;
  DType dtype = DType::kUnknown;
  std::string dtype_attr;
  std::string count_attr;
  bool is_list = false;
  bool is_ref = false;
  int rank = -1;

  // How many of `node`'s inputs or outputs this stands for.
  int Count(const Node& node) const;
};

// An attribute that has a default, or that may be only certain dtypes. Others need no entry.
struct AttrDef {
  AttrDef(std::string name, Attr fallback) : name(std::move(name)), fallback(std::move(fallback)) {}
  AttrDef(std::string name, DTypeSet allowed, std::optional<DType> fallback = std::nullopt)
      : name(std::move(name)), fallback(fallback), allowed(allowed) {}
  AttrDef(std::string name, DType fallback) : AttrDef(std::move(name), Attr(fallback)) {}

  std::string name;
  std::optional<Attr> fallback;
  DTypeSet allowed;
};

// Everything about an op, in one place.
struct OpDef {
  std::string name;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;
  // Emits the primitives that compute the outputs; see ops/primitives/expansion.h.
  std::function<std::vector<ir::Value>(ir::Expansion&)> expand;
  // Fills in the shapes of `node.outputs`, whose dtypes are set, and throws if the inputs do not
  // suit the op. Most ops leave it out, and get it from `expand`.
  std::function<void(Node& node)> infer;
  // Whether the op changes state, so that a function runs it even if no result needs it.
  bool has_effect = false;

  // Adds the nodes that give the gradients of the inputs; see ops/backprop.h. An op has either
  // this or `no_gradient`.
  std::function<void(Backprop&)> gradient;

  // Why the op has no gradient. If that is because it is zero wherever it is defined, as for
  // Floor or for ops on integers, use ZeroGradient from ops/backprop.h as `gradient` instead.
  std::string no_gradient;

  // Whether each element of the one output follows from those at its position in the inputs, which
  // are broadcast together.
  bool is_elementwise = false;

  // If set, each node of this op has a hidden variable, such as a random counter, which starts with
  // this value in each Session. Its handle is Environment::Handle(node).
  std::function<Tensor(const Node& node)> initial_state;
};

namespace internal {

// Throws if the name is taken.
void RegisterOp(OpDef op);
// Null if there is no such op. The definition lasts as long as the program.
const OpDef* FindOp(std::string_view name);
// In order of name.
std::vector<const OpDef*> AllOps();

// For each of `node`'s inputs, the argument of its op that it belongs to. Throws if their number
// is not the one that the attributes give.
std::vector<const ArgDef*> InputArgs(const Node& node);

// Throws unless input `index` of `node`, which belongs to `arg`, may have this dtype and rank.
// kUnknown and -1 pass.
void CheckInput(const Node& node, const ArgDef& arg, int index, DType dtype, int rank);
// Throws if an attribute of `node` is a dtype that its op does not take.
void CheckDTypeAttrs(const Node& node);

// Adds to `node` the dtype and count attributes that follow from its inputs, sets the number and
// dtypes of its outputs, and checks it against its op's signature.
void ApplySignature(Node& node);

}  // namespace internal
}  // namespace sluice

#endif  // SLUICE_GRAPH_OP_DEF_H_
