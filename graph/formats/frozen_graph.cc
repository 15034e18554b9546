// Freezing works on messages, which hold loops and unknown ops as they are. A variable's handle
// becomes its value, and each function that was passed a handle gets a copy that takes the value.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "sluice/graph/dependency_order.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"

namespace sluice::internal {
namespace {

using proto::AttrValue;
using proto::DataType;
using proto::FunctionDef;
using proto::NodeDef;
using Nodes = google::protobuf::RepeatedPtrField<NodeDef>;

// For each input of a node, the dtype of the variable that it was, or DT_INVALID.
using Frozen = std::vector<DataType>;

bool IsOneOf(const NodeDef& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, node.op()) > 0;
}

void EraseAttrs(auto& attrs, const std::function<bool(std::string_view)>& is_unwanted) {
  const auto rest = std::ranges::remove_if(attrs, is_unwanted, &proto::AttrEntry::key);
  attrs.erase(rest.begin(), rest.end());
}

AttrValue& AttrOf(NodeDef& node, std::string_view key) {
  const auto found = std::ranges::find(*node.mutable_attr(), key, &proto::AttrEntry::key);
  proto::AttrEntry& entry = found != node.mutable_attr()->end() ? *found : *node.add_attr();
  entry.set_key(key);
  return *entry.mutable_value();
}

// Gives `node` another op, and keeps only the attributes `kept`.
void Become(NodeDef& node, std::string_view op, std::initializer_list<std::string_view> kept = {}) {
  node.set_op(op);
  EraseAttrs(*node.mutable_attr(),
             [&](std::string_view key) { return std::ranges::count(kept, key) == 0; });
}

void MakeConstant(NodeDef& node, const Tensor& value) {
  Become(node, "Const");
  node.clear_experimental_type();
  AttrOf(node, "dtype").set_type(static_cast<DataType>(value.dtype()));
  SizeLimit limit;
  EncodeTensor(value, *AttrOf(node, "value").mutable_tensor(), limit);
}

class Freezer {
 public:
  Freezer(const proto::FunctionDefLibrary& library, proto::FunctionDefLibrary& frozen)
      : frozen_(&frozen) {
    for (const FunctionDef& function : library.function())
      functions_.emplace(function.signature().name(), &function);
  }

  // By the name of a node, and the number of its output.
  using Variables = std::map<std::pair<std::string, int>, DataType>;

  // Rewrites `nodes`, and adds to `variables` the tensors that only pass one on.
  void Rewrite(Nodes& nodes, Variables& variables, bool in_function) {
    // Nodes come in any order, so this goes on until no more is found to pass a variable on.
    for (bool grew = true; grew;) {
      grew = false;
      for (const NodeDef& node : nodes) {
        if (!PassesOn(node)) continue;
        const Frozen inputs = InputsOf(node, variables);
        for (int i = 0; i < std::ssize(inputs); ++i) {
          if (inputs[i] != proto::DT_INVALID)
            grew |= variables.emplace(std::pair(node.name(), i), inputs[i]).second;
        }
        if (node.op().ends_with("Switch") && variables.contains({node.name(), 0})) {
          variables[{node.name(), 1}] = variables[{node.name(), 0}];
        }
      }
    }
    for (int i = 0, count = nodes.size(); i < count; ++i)
      Rewrite(nodes[i], InputsOf(nodes[i], variables), nodes, in_function);
  }

 private:
  // Whether each output is the input of its number.
  static bool PassesOn(const NodeDef& node) {
    return IsOneOf(node, {"Identity", "IdentityN", "While", "StatelessWhile", "Enter", "Switch",
                          "RefIdentity", "RefEnter", "RefSwitch"});
  }

  // `input` is "node", "node:1", or in a function "node:output_arg:1".
  static DataType VariableAt(std::string_view input, const Variables& variables) {
    int index = 0;
    if (!absl::SimpleAtoi(input.substr(input.rfind(':') + 1), &index) ||
        !absl::StrContains(input, ':'))
      index = 0;
    const auto found = variables.find({std::string(input.substr(0, input.find(':'))), index});
    return found == variables.end() ? proto::DT_INVALID : found->second;
  }

  static Frozen InputsOf(const NodeDef& node, const Variables& variables) {
    Frozen inputs;
    for (const std::string& input : node.input()) {
      if (!input.starts_with('^')) inputs.push_back(VariableAt(input, variables));
    }
    return inputs;
  }

  static void Retype(AttrValue& types, std::span<const DataType> inputs) {
    for (int i = 0; i < std::min<int>(inputs.size(), types.list().type_size()); ++i) {
      if (inputs[i] != proto::DT_INVALID) types.mutable_list()->set_type(i, inputs[i]);
    }
  }

  void Rewrite(NodeDef& node, const Frozen& inputs, Nodes& nodes, bool in_function) {
    // These notes speak of handles, and of nodes that may be gone.
    EraseAttrs(*node.mutable_attr(), [](std::string_view key) { return key.starts_with('_'); });
    const bool picks_branch =
        IsOneOf(node, {"If", "StatelessIf", "Case", "StatelessCase"}) && !inputs.empty();
    const auto arguments = std::span(inputs).subspan(picks_branch ? 1 : 0);
    for (proto::AttrEntry& entry : *node.mutable_attr()) {
      AttrValue& value = *entry.mutable_value();
      if (value.has_func()) Specialize(*value.mutable_func()->mutable_name(), arguments);
      for (int i = 0; i < value.list().func_size(); ++i)
        Specialize(*value.mutable_list()->mutable_func(i)->mutable_name(), arguments);
    }
    if (functions_.contains(node.op())) return Specialize(*node.mutable_op(), arguments);
    if (std::ranges::count(inputs, proto::DT_INVALID) == std::ssize(inputs)) return;

    node.clear_experimental_type();
    if (picks_branch || IsOneOf(node, {"PartitionedCall", "StatefulPartitionedCall"})) {
      Retype(AttrOf(node, "Tin"), arguments);
    } else if (IsOneOf(node, {"While", "StatelessWhile", "IdentityN"})) {
      Retype(AttrOf(node, "T"), arguments);
      EraseAttrs(*node.mutable_attr(), [](std::string_view key) { return key == "output_shapes"; });
    } else if (PassesOn(node)) {
      node.set_op(std::string(absl::StripPrefix(node.op(), "Ref")));
      if (inputs[0] != proto::DT_INVALID) AttrOf(node, "T").set_type(inputs[0]);
    } else {
      RewriteUse(node, inputs[0], nodes, in_function);
    }
  }

  static void RewriteUse(NodeDef& node, DataType dtype, Nodes& nodes, bool in_function) {
    if (node.op() == "ReadVariableOp") {
      Become(node, "Identity");
      AttrOf(node, "T").set_type(dtype);
    } else if (node.op() == "VariableShape") {
      Become(node, "Shape", {"out_type"});
      AttrOf(node, "T").set_type(dtype);
    } else if (node.op() == "ResourceGatherNd") {
      Become(node, "GatherNd", {"Tindices"});
      AttrOf(node, "Tparams").set_type(dtype);
    } else if (node.op() == "ResourceGather" && node.input_size() >= 2) {
      Become(node, "GatherV2", {"Tindices", "batch_dims"});
      AttrOf(node, "Tparams").set_type(dtype);
      AttrOf(node, "Taxis").set_type(proto::DT_INT64);
      NodeDef& axis = *nodes.Add();
      axis.set_name(node.name() + "/frozen_axis");
      const std::int64_t batch_dims = AttrOf(node, "batch_dims").i();
      AttrOf(node, "batch_dims").set_i(batch_dims);  // It may have been left out.
      MakeConstant(axis, batch_dims);
      // This puts the axis in the frame of the indices, if they are in a TensorFlow 1 loop.
      axis.add_input("^" + node.input(1).substr(0, node.input(1).find(':')));
      node.add_input(axis.name() + (in_function ? ":output:0" : ""));
      std::rotate(node.mutable_input()->begin() + 2, node.mutable_input()->end() - 1,
                  node.mutable_input()->end());
    } else if (IsOneOf(node, {"VarIsInitializedOp", "IsVariableInitialized"})) {
      node.set_input(0, "^" + node.input(0).substr(0, node.input(0).find(':')));
      MakeConstant(node, true);
    } else if (node.op() == "DisableCopyOnRead") {
      node.set_input(0, "^" + node.input(0).substr(0, node.input(0).find(':')));
      Become(node, "NoOp");
    } else if (NeedsVariable(node)) {
      throw InvalidArgument(
          "node '", node.name(), "' (", node.op(),
          ") changes a variable, or needs one and not its value, so it cannot be frozen");
    }
  }

  static bool NeedsVariable(const NodeDef& node) {
    const OpDef* op = FindOp(node.op());
    return op == nullptr ? absl::StrContains(node.op(), "Resource")
                         : std::ranges::any_of(op->inputs, [](const ArgDef& arg) {
                             return arg.is_ref || arg.dtype == DType::kResource;
                           });
  }

  // Changes `name` to that of a copy of the function that takes values for the variables among
  // `arguments`.
  void Specialize(std::string& name, std::span<const DataType> arguments) {
    constexpr int kDeepest = 100;
    const auto original = functions_.find(name);
    if (original == functions_.end()) return;
    const auto [copy, is_new] = copies_.try_emplace({name, {arguments.begin(), arguments.end()}});
    if (is_new) copy->second = absl::StrCat(name, "_frozen_", copies_.size());
    name = copy->second;
    if (!is_new) return;
    if (++depth_ > kDeepest)
      throw InvalidArgument("functions are nested more than ", kDeepest, " deep");

    FunctionDef function = *original->second;
    proto::OpDef& signature = *function.mutable_signature();
    signature.set_name(name);
    function.clear_arg_attr();
    function.clear_resource_arg_unique_id();
    EraseAttrs(*function.mutable_attr(),
               [](std::string_view key) { return key == "_input_shapes"; });
    const auto retype = [](proto::OpDef::ArgDef& arg, DataType dtype) {
      if (dtype == proto::DT_INVALID) return;
      arg.set_type(dtype);
      arg.clear_handle_data();
      arg.clear_experimental_full_type();
    };
    Variables variables;
    for (int i = 0; i < std::min<int>(arguments.size(), signature.input_arg_size()); ++i) {
      retype(*signature.mutable_input_arg(i), arguments[i]);
      if (arguments[i] != proto::DT_INVALID)
        variables[{signature.input_arg(i).name(), 0}] = arguments[i];
    }
    Rewrite(*function.mutable_node_def(), variables, true);
    RenameOutputs(function, *original->second);
    for (const auto& result : function.ret()) {
      const auto arg = std::ranges::find(*signature.mutable_output_arg(), result.key(),
                                         &proto::OpDef::ArgDef::name);
      if (arg != signature.mutable_output_arg()->end())
        retype(*arg, VariableAt(result.value(), variables));
    }
    *frozen_->add_function() = std::move(function);
    --depth_;
  }

  // In a function a tensor goes by the name that its op has for it, and some ops have changed.
  static void RenameOutputs(FunctionDef& function, const FunctionDef& original) {
    std::set<std::string_view> changed;
    for (int i = 0; i < original.node_def_size(); ++i) {
      const NodeDef& node = function.node_def(i);
      if (node.op() != original.node_def(i).op() && FindOp(node.op()) != nullptr)
        changed.insert(node.name());
    }
    const auto rename = [&](std::string& tensor) {
      const std::string node = tensor.substr(0, tensor.find(':'));
      if (changed.contains(node)) tensor = node + ":output:0";
    };
    for (NodeDef& node : *function.mutable_node_def())
      std::ranges::for_each(*node.mutable_input(), rename);
    for (auto& result : *function.mutable_ret()) rename(*result.mutable_value());
  }

  std::map<std::string_view, const FunctionDef*> functions_;
  proto::FunctionDefLibrary* frozen_;
  std::map<std::pair<std::string, Frozen>, std::string> copies_;
  int depth_ = 0;
};

}  // namespace

std::string SerializeFrozenGraph(
    const Graph& graph, const std::vector<Edge>& roots,
    const std::function<std::vector<Tensor>(const std::vector<const Node*>&)>& read) {
  std::set<std::string_view> needed;
  std::vector<const Node*> declarations;
  for (const Node* node : DependencyOrder(graph.state(), roots, [](const Edge&) { return true; })) {
    needed.insert(node->name);
    if (IsVariable(*node)) declarations.push_back(node);
  }
  std::map<std::string_view, Tensor> values;
  SizeLimit limit;
  for (std::size_t i = 0; Tensor& value : read(declarations)) {
    limit.Spend(value.num_bytes());
    values.emplace(declarations[i++]->name, std::move(value));
  }
  proto::GraphDef whole;
  if (!whole.ParseFromString(SerializeGraph(graph)))
    throw Failure(ErrorCode::kInternal, "the graph cannot be read back");

  proto::GraphDef frozen;
  *frozen.mutable_versions() = whole.versions();
  Freezer::Variables variables;
  for (NodeDef& message : *whole.mutable_node()) {
    if (!needed.contains(message.name())) continue;
    NodeDef& node = *frozen.add_node() = std::move(message);
    const auto value = values.extract(node.name());
    if (!value) continue;
    MakeConstant(node, value.mapped());
    variables[{node.name(), 0}] = static_cast<DataType>(value.mapped().dtype());
  }
  Freezer(whole.library(), *frozen.mutable_library())
      .Rewrite(*frozen.mutable_node(), variables, false);
  SizeLimit().Spend(frozen.ByteSizeLong());
  return frozen.SerializeAsString();
}

}  // namespace sluice::internal
