#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/formats/meta_graph.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/formats/signature_proto.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

using proto::MetaGraphDef;

// Puts a serialized message in a field of `outer`, without parsing it.
std::string WithField(const google::protobuf::Message& outer, int field, const std::string& inner) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(field, inner);
  SizeLimit().Spend(outer.ByteSizeLong() + fields.SpaceUsedExcludingSelfLong());
  std::string bytes;
  fields.SerializeToString(&bytes);
  return outer.SerializeAsString() + bytes;
}

// TensorFlow needs nodes to read, save and restore variables, and Sluice does not. So they are
// added to the file, and the graph stays as it is.
class MetaGraphWriter {
 public:
  explicit MetaGraphWriter(const Graph& graph)
      : graph_(graph), meta_(EnvelopeOf(graph.state()).meta_graph()) {
    std::set<std::string_view> scopes;
    for (const Node* node : graph.state().nodes()) {
      scopes.insert(std::string_view(node->name).substr(0, node->name.find('/')));
    }
    for (int suffix = 1; scopes.contains(scope_); ++suffix) scope_ = absl::StrCat("save_", suffix);
  }

  MetaGraphDef& meta() { return meta_; }

  // The node that fills the tables, which a loader runs after the restore.
  void AddInitOp() {
    std::vector<std::string> inputs;
    for (const Edge& item : graph_.state().Collection("table_initializer"))
      inputs.push_back("^" + item.node->name);
    if (inputs.empty() || !SetupOf(graph_).init_op.empty()) return;
    Collection(kMainOpCollection)
        .mutable_value()
        ->mutable_node_list()
        ->add_value(AddNode("init_tables", "NoOp", inputs));
  }

  std::string Write(const std::vector<SavedVariable>& variables) && {
    for (const std::string& name : graph_.state().collection_names()) AddCollection(name);
    const std::optional<LoadedSaver> loaded = FindSaver(graph_);
    if (!loaded || !meta_.has_saver_def() || loaded->variables != variables) AddSaver(variables);
    return WithField(meta_, MetaGraphDef::kGraphDefFieldNumber,
                     SerializeGraph(graph_) + added_.SerializeAsString());
  }

 private:
  // Returns its name.
  std::string AddNode(std::string_view name, std::string_view op,
                      const std::vector<std::string>& inputs, const Attrs& attrs = {}) {
    proto::NodeDef& node = *added_.add_node();
    node.set_name(absl::StrCat(scope_, "/", name));
    node.set_op(op);
    node.mutable_input()->Add(inputs.begin(), inputs.end());
    for (const auto& [key, attr] : attrs) {
      proto::AttrEntry& entry = *node.add_attr();
      entry.set_key(key);
      EncodeAttr(attr, *entry.mutable_value(), limit_);
    }
    return node.name();
  }

  std::string AddStrings(std::string_view name, const Tensor& value) {
    return AddNode(name, "Const", {},
                   {{"dtype", DType::kString}, {"value", Attr(std::in_place_type<Tensor>, value)}});
  }

  // A node whose output is the variable's value.
  std::string ValueOf(const Node& variable) {
    if (variable.op != "VarHandleOp") return variable.name;
    const auto [read, is_new] = reads_.try_emplace(&variable);
    if (is_new) {
      read->second = AddNode("read/" + variable.name, "ReadVariableOp", {variable.name},
                             {{"dtype", variable.attr<DType>("dtype")}});
    }
    return read->second;
  }

  MetaGraphDef::CollectionEntry& Collection(std::string_view name) {
    auto& collections = *meta_.mutable_collection_def();
    const auto found = std::ranges::find(collections, name, &MetaGraphDef::CollectionEntry::key);
    if (found != collections.end()) return *found;
    collections.Add()->set_key(name);
    return *collections.rbegin();
  }

  // The items that the file had stay as they were, with all that they say beside a name.
  void AddCollection(const std::string& name) {
    // TensorFlow 2 has its objects in place of these.
    if (HoldsVariableDefs(name) && meta_.has_object_graph_def()) return;
    MetaGraphDef::CollectionEntry& entry = Collection(name);
    const std::vector<Edge> listed = DecodeCollection(graph_, entry);
    const std::set<Edge> kept(listed.begin(), listed.end());
    proto::CollectionDef& items = *entry.mutable_value();
    for (const Edge& item : graph_.state().Collection(name)) {
      if (kept.contains(item)) continue;
      const bool is_empty = items.kind_case() == proto::CollectionDef::KIND_NOT_SET;
      if (HoldsVariableDefs(name) && IsVariable(*item.node) &&
          (is_empty || items.has_bytes_list())) {
        items.mutable_bytes_list()->add_value(Describe(*item.node).SerializeAsString());
      } else if (is_empty || items.has_node_list()) {
        items.mutable_node_list()->add_value(item.index == kWholeNode ? item.node->name
                                                                      : item.name());
      } else {
        throw InvalidArgument("the collection '", name,
                              "' has items of another kind, so it cannot be saved with ",
                              *item.node);
      }
    }
  }

  proto::VariableDef Describe(const Node& variable) {
    proto::VariableDef message;
    message.set_variable_name(variable.name + ":0");
    message.set_snapshot_name(ValueOf(variable) + ":0");
    message.set_is_resource(variable.op == "VarHandleOp");
    message.set_trainable(graph_.state().IsCollected(kTrainableVariables, {&variable}));
    const Node* initializer = graph_.state().FindNode(variable.name + "/Assign");
    const bool has_initializer = initializer != nullptr && initializer->inputs.size() == 2;
    message.set_initializer_name(has_initializer ? initializer->name : variable.name);
    if (has_initializer) message.set_initial_value_name(initializer->inputs[1].name());
    return message;
  }

  // The tensors that the saver's nodes write and read.
  struct Saved {
    void Add(std::string name, std::string slice, DType dtype, std::string value) {
      names.push_back(std::move(name));
      slices.push_back(std::move(slice));
      dtypes.push_back(dtype);
      values.push_back(std::move(value));
    }

    std::vector<std::string> names;
    std::vector<std::string> slices;
    std::vector<DType> dtypes;
    std::vector<std::string> values;
  };

  // Adds the tensors of `variable` to `saved`, and returns the node that restores it.
  std::string AddSaved(const SavedVariable& variable, Saved& saved) {
    const auto& [node, key] = variable;
    const std::size_t first = saved.names.size();
    const auto restored = [&](std::size_t index) {
      return absl::StrCat(scope_, "/RestoreV2:", index);
    };
    const std::string name = absl::StrCat("Assign_", first);
    if (IsVariable(*node)) {
      const auto dtype = node->attr<DType>("dtype");
      const bool is_resource = node->op == "VarHandleOp";
      saved.Add(key.name, key.slice, dtype, ValueOf(*node));
      return AddNode(name, is_resource ? "AssignVariableOp" : "Assign",
                     {node->name, restored(first)}, {{is_resource ? "dtype" : "T", dtype}});
    }
    const std::string version = node->op.ends_with("V2") ? "V2" : "";
    const auto keys = node->attr<DType>("key_dtype");
    const auto values = node->attr<DType>("value_dtype");
    const std::string contents =
        AddNode(absl::StrCat("Export_", first), "LookupTableExport" + version, {node->name},
                {{"Tkeys", keys}, {"Tvalues", values}});
    saved.Add(absl::StrCat(key.name, kTableKeys), "", keys, contents + ":0");
    saved.Add(absl::StrCat(key.name, kTableValues), "", values, contents + ":1");
    return AddNode(name, "LookupTableImport" + version,
                   {node->name, restored(first), restored(first + 1)},
                   {{"Tin", keys}, {"Tout", values}});
  }

  void AddSaver(const std::vector<SavedVariable>& variables) {
    meta_.clear_saver_def();
    if (variables.empty()) return;
    Saved saved;
    std::vector<std::string> assignments;
    for (const SavedVariable& variable : variables)
      assignments.push_back("^" + AddSaved(variable, saved));
    const std::string prefix =
        AddNode("Const", "PlaceholderWithDefault", {AddStrings("filename", "model")},
                {{"dtype", DType::kString}, {"shape", Shape()}});
    std::vector<std::string> inputs = {prefix, AddStrings("tensor_names", saved.names),
                                       AddStrings("shape_and_slices", saved.slices)};
    AddNode("RestoreV2", "RestoreV2", inputs, {{"dtypes", saved.dtypes}});
    inputs.insert(inputs.end(), saved.values.begin(), saved.values.end());
    const std::string save = AddNode("SaveV2", "SaveV2", inputs, {{"dtypes", saved.dtypes}});

    proto::SaverDef& saver = *meta_.mutable_saver_def();
    saver.set_filename_tensor_name(prefix + ":0");
    saver.set_save_tensor_name(
        AddNode("control_dependency", "Identity", {prefix, "^" + save}, {{"T", DType::kString}}) +
        ":0");
    saver.set_restore_op_name(AddNode("restore_all", "NoOp", assignments));
    saver.set_version(proto::SaverDef::V2);
  }

  Graph graph_;
  MetaGraphDef meta_;
  std::string scope_ = "save";
  proto::GraphDef added_;
  std::map<const Node*, std::string> reads_;
  SizeLimit limit_;
};

}  // namespace

std::string SerializeMetaGraph(const Graph& graph, const std::vector<SavedVariable>& variables) {
  return MetaGraphWriter(graph).Write(variables);
}

std::string SerializeSavedModel(const Graph& graph, const std::vector<SavedVariable>& variables,
                                const std::vector<std::string>& tags,
                                const SignatureDefs& signatures) {
  MetaGraphWriter writer(graph);
  auto& saved_tags = *writer.meta().mutable_meta_info_def()->mutable_tags();
  if (!tags.empty()) saved_tags.Assign(tags.begin(), tags.end());
  if (saved_tags.empty()) saved_tags.Add("serve");
  for (const auto& [name, signature] : signatures)
    EncodeSignature(graph, name, signature, writer.meta());
  writer.AddInitOp();

  proto::SavedModel model;
  model.set_saved_model_schema_version(1);
  return WithField(model, proto::SavedModel::kMetaGraphsFieldNumber,
                   std::move(writer).Write(variables));
}

}  // namespace sluice::internal
