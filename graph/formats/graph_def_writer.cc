#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/formats/graph_def.h"
#include "sluice/graph/formats/text_proto.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/proto/graph.pb.h"

namespace sluice::internal {
namespace {

// TensorFlow 2.19's version, whose meaning of each op Sluice follows.
constexpr int kProducer = 2129;

using Names = absl::flat_hash_set<std::string>;

// `name`, with a suffix if it is among `taken`, which it then joins.
std::string Claim(const std::string& name, Names& taken) {
  std::string unique = name;
  for (auto suffix = taken.size(); !taken.insert(unique).second; ++suffix) {
    unique = absl::StrCat(name, "_", suffix);
  }
  return unique;
}

// A loaded graph keeps its version, as TensorFlow refuses its retired ops under a later one.
void SetProducer(proto::GraphDef& kept, const std::vector<const Node*>& nodes) {
  const auto is_scalar_placeholder = [](const Node* node) {
    const auto* shape = std::get_if<Shape>(node->FindAttr("shape"));
    return node->op == "Placeholder" && shape != nullptr && shape->rank() == 0;
  };
  int producer = kept.has_versions() ? kept.versions().producer() : kProducer;
  if (std::ranges::any_of(nodes, is_scalar_placeholder)) {
    producer = std::max(producer, kLastProducerWithoutScalarPlaceholders + 1);
  }
  kept.mutable_versions()->set_producer(producer);
}

// How the nodes of the top level, or of one function, refer to one another.
class References {
 public:
  References() = default;
  explicit References(const Function& function) : in_function_(true) {
    for (const Node* node : function.nodes) taken_.insert(node->name);
    for (const Node* parameter : function.parameters) {
      arguments_.emplace(parameter, NewArgument("arg", arguments_.size()));
    }
  }

  // A name for an argument. TensorFlow allows those fewer characters than it allows nodes.
  std::string NewArgument(std::string_view kind, std::size_t number) {
    return Claim(absl::StrCat(kind, number), taken_);
  }

  bool IsParameter(const Node* node) const { return arguments_.contains(node); }

  const std::string& To(const Node* node) const {
    return IsParameter(node) ? arguments_.at(node) : node->name;
  }

  std::string To(const Edge& edge) const {
    const Node& node = *edge.node;
    if (!in_function_ || IsParameter(&node)) return edge.index == 0 ? To(&node) : edge.name();
    int index = edge.index;
    for (const ArgDef& arg : node.def->outputs) {
      if (index < arg.Count(node)) return absl::StrCat(node.name, ":", arg.name, ":", index);
      index -= arg.Count(node);
    }
    throw InvalidArgument(node, " has no output ", edge.index);
  }

 private:
  bool in_function_ = false;
  Names taken_;
  absl::flat_hash_map<const Node*, std::string> arguments_;
};

// Writes one node after another, since messages that follow each other are read as one.
class Writer {
 public:
  Writer(const GraphState& graph, GraphFormat format, const Sink& sink)
      : graph_(graph), format_(format), sink_(sink), envelope_(KeptGraphDef(graph)) {
    for (const proto::FunctionDef& function : envelope_.library().function()) {
      const std::string name(function.signature().name());
      taken_function_names_.insert(name);
      function_names_.emplace(name, name);
    }
  }

  void Write() && {
    const std::vector<const Node*> nodes = graph_.nodes();
    WriteNodes(nodes);
    envelope_.mutable_node()->Clear();
    // Only functions that nodes use are written: another may still be under construction.
    for (; !unwritten_.empty(); unwritten_.pop_front()) {
      EncodeFunction(*unwritten_.front(), *envelope_.mutable_library()->add_function());
    }
    SetProducer(envelope_, nodes);
    Emit(envelope_);
  }

 private:
  void WriteNodes(const std::vector<const Node*>& nodes) {
    absl::flat_hash_map<std::string_view, const proto::NodeDef*> extras;
    for (const proto::NodeDef& node : envelope_.node()) extras.emplace(node.name(), &node);
    const References references;
    proto::GraphDef piece;
    proto::NodeDef& message = *piece.add_node();
    for (const Node* node : nodes) {
      message.Clear();
      if (const auto found = extras.find(node->name); found != extras.end()) {
        message = *found->second;
      }
      EncodeNode(graph_.Current(*node), references, message);
      Emit(piece);
    }
  }

  void EncodeNode(const Node& node, const References& references, proto::NodeDef& message) {
    message.set_name(node.name);
    message.set_op(node.op);
    message.set_device(node.device);
    for (const Edge& input : node.inputs) message.add_input(references.To(input));
    for (const Node* input : node.control_inputs) message.add_input("^" + references.To(input));
    const auto add = [&](const std::string& key, const Attr& attr) {
      proto::AttrEntry& entry = *message.add_attr();
      entry.set_key(key);
      proto::AttrValue& value = *entry.mutable_value();
      EncodeAttr(attr, value, constants_limit_);
      for (int i = 0; const FunctionName& function : FunctionsIn(attr)) {
        auto* saved =
            value.has_func() ? value.mutable_func() : value.mutable_list()->mutable_func(i++);
        saved->set_name(SavedName(function.name));
      }
    };
    for (const auto& [key, attr] : node.attrs) add(key, attr);
    // A node built here states its defaults, since TensorFlow may have none for that attribute.
    if (node.location.line() == 0) return;
    for (const AttrDef& attr : node.def->attrs) {
      if (attr.fallback && node.FindAttr(attr.name) == &*attr.fallback) {
        add(attr.name, *attr.fallback);
      }
    }
  }

  // What a function is called in the file. One that was built here joins those to be written.
  std::string SavedName(const std::string& name) {
    const auto [entry, is_new] = function_names_.try_emplace(name, name);
    const Function* function = is_new ? graph_.FindFunction(name) : nullptr;
    if (function != nullptr) {
      // Functions share their names with ops, none of which starts in lower case.
      std::string legal = absl::ascii_islower(name[0]) ? name : "function_" + name;
      std::ranges::replace_if(legal, [](char c) { return !absl::ascii_isalnum(c); }, '_');
      entry->second = Claim(legal, taken_function_names_);
      unwritten_.push_back(function);
    }
    return entry->second;
  }

  void EncodeFunction(const Function& function, proto::FunctionDef& message) {
    References references(function);
    proto::OpDef& signature = *message.mutable_signature();
    const auto declare = [](proto::OpDef::ArgDef& arg, std::string_view name, const Edge& edge) {
      arg.set_name(name);
      arg.set_type(static_cast<proto::DataType>(edge.type().dtype));
    };
    const auto bind = [](proto::FunctionDef::NameEntry& entry, std::string_view key,
                         std::string_view value) {
      entry.set_key(key);
      entry.set_value(value);
    };
    signature.set_name(SavedName(function.name));
    signature.set_is_stateful(!function.effects.empty());
    for (const Node* parameter : function.parameters) {
      const Edge value{parameter, 0};
      declare(*signature.add_input_arg(), references.To(parameter), value);
      if (value.type().dtype == DType::kResource) signature.set_is_stateful(true);
    }
    for (const Node* node : function.nodes) {
      if (!references.IsParameter(node))
        EncodeNode(graph_.Current(*node), references, *message.add_node_def());
    }
    for (const Edge& result : function.results) {
      const std::string name = references.NewArgument("result", message.ret_size());
      declare(*signature.add_output_arg(), name, result);
      bind(*message.add_ret(), name, references.To(result));
    }
    for (const Node* effect : function.effects) {
      const std::string name = references.NewArgument("effect", message.control_ret_size());
      signature.add_control_output(name);
      bind(*message.add_control_ret(), name, references.To(effect));
    }
  }

  void Emit(const proto::GraphDef& piece) {
    // Protobuf logs if it is asked to write more than it can.
    SizeLimit().Spend(piece.ByteSizeLong());
    const std::string bytes =
        format_ == GraphFormat::kText ? PrintText(piece) : piece.SerializeAsString();
    file_limit_.Spend(bytes.size());
    sink_(bytes);
  }

  const GraphState& graph_;
  GraphFormat format_;
  const Sink& sink_;
  proto::GraphDef envelope_;
  absl::flat_hash_map<std::string, std::string> function_names_;
  Names taken_function_names_;
  std::deque<const Function*> unwritten_;
  SizeLimit constants_limit_;
  SizeLimit file_limit_;
};

}  // namespace

void WriteGraphDef(const Graph& graph, GraphFormat format, const Sink& sink) {
  Writer(graph.state(), format, sink).Write();
}

std::string SerializeVersions(const Graph& graph) {
  proto::GraphDef kept = KeptGraphDef(graph.state());
  SetProducer(kept, graph.state().nodes());
  return kept.versions().SerializeAsString();
}

}  // namespace sluice::internal
