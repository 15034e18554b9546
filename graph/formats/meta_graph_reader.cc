#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/formats/graph_def.h"
#include "sluice/graph/formats/meta_graph.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/formats/signature_proto.h"
#include "sluice/graph/formats/text_proto.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

using google::protobuf::internal::WireFormatLite;
using proto::MetaGraphDef;

Error Damaged() {
  return Failure(ErrorCode::kDataLoss, "it is truncated or damaged, or is another kind of file");
}

// The values of one field of a binary message, which are not copied, and all its other fields.
struct Split {
  Split(std::string_view bytes, int field) {
    SizeLimit().Spend(bytes.size());
    google::protobuf::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                              static_cast<int>(bytes.size()));
    for (int start = 0; start < std::ssize(bytes); start = in.CurrentPosition()) {
      const std::uint32_t tag = in.ReadTag();
      if (int length = 0;
          tag == WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
        if (!in.ReadVarintSizeAsInt(&length) || !in.Skip(length)) throw Damaged();
        values.push_back(bytes.substr(in.CurrentPosition() - length, length));
      } else {
        if (!WireFormatLite::SkipField(&in, tag)) throw Damaged();
        rest += bytes.substr(start, in.CurrentPosition() - start);
      }
    }
  }

  std::vector<std::string_view> values;
  std::string rest;
};

// A binary MetaGraphDef, whose graph has not been parsed.
struct Unopened {
  explicit Unopened(std::string_view bytes) : graph_def(bytes, MetaGraphDef::kGraphDefFieldNumber) {
    if (!meta.ParseFromString(graph_def.rest)) throw Damaged();
  }

  std::set<std::string> tags() const {
    return {meta.meta_info_def().tags().begin(), meta.meta_info_def().tags().end()};
  }

  Graph Open(const std::filesystem::path& folder) const {
    const std::vector<std::string_view>& parts = graph_def.values;
    if (parts.empty()) throw InvalidArgument("it has no graph");
    const Graph graph = parts.size() == 1 ? ReadGraphDef(parts[0]) : ReadGraphDef(Join(parts, ""));
    GraphState& state = graph.state();
    for (const auto& collection : meta.collection_def()) {
      for (const Edge& item : DecodeCollection(graph, collection))
        state.Collect(collection.key(), item);
    }
    if (state.Collection(kGlobalVariables).empty())
      CollectVariables(graph, meta.object_graph_def());

    proto::FileEnvelope envelope = EnvelopeOf(state);
    *envelope.mutable_meta_graph() = meta;
    envelope.set_folder(folder.native());
    state.file_envelope = envelope.SerializeAsString();
    return graph;
  }

  Split graph_def;
  MetaGraphDef meta;
};

// `bytes`, or if they are text, their binary form, which is kept in `storage`.
template <typename Message>
std::string_view AsBinary(std::string_view bytes, std::string& storage) {
  if (std::string_view start = bytes; !SniffText(start)) return bytes;
  Message message;
  ParseText(bytes, message);
  return storage = message.SerializeAsString();
}

const Unopened& Choose(const std::vector<Unopened>& graphs, const std::vector<std::string>& tags) {
  if (graphs.empty()) throw InvalidArgument("it has no graph");
  if (graphs.size() == 1 && tags.empty()) return graphs[0];
  const auto wanted =
      tags.empty() ? std::set<std::string>{"serve"} : std::set(tags.begin(), tags.end());
  if (const auto exact = std::ranges::find(graphs, wanted, &Unopened::tags); exact != graphs.end())
    return *exact;
  const auto has_all = [&](const Unopened& graph) {
    return std::ranges::includes(graph.tags(), wanted);
  };
  if (std::ranges::count_if(graphs, has_all) == 1) return *std::ranges::find_if(graphs, has_all);

  std::vector<std::string> choices;
  for (const Unopened& graph : graphs) choices.push_back("'" + Join(graph.tags(), ",") + "'");
  throw Failure(ErrorCode::kNotFound, "no one graph in it has the tags '", Join(wanted, ","),
                "'; choose from ", Join(choices));
}

// The tensor or the node that a collection calls `name`.
std::optional<Edge> Named(const GraphState& graph, std::string_view name) {
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(name, ':');
  Edge item{graph.FindNode(parts.first), kWholeNode};
  if (item.node == nullptr) return std::nullopt;
  if (parts.second.empty()) return item;
  const bool exists = absl::SimpleAtoi(parts.second, &item.index) && item.index >= 0 &&
                      (item.node->def == nullptr || item.index < std::ssize(item.node->outputs));
  return exists ? std::optional(item) : std::nullopt;
}

}  // namespace

Graph ReadMetaGraph(std::string_view bytes) {
  std::string storage;
  return Unopened(AsBinary<MetaGraphDef>(bytes, storage)).Open({});
}

Graph ReadSavedModel(std::string_view bytes, const std::vector<std::string>& tags,
                     const std::filesystem::path& folder) {
  std::string storage;
  const Split model(AsBinary<proto::SavedModel>(bytes, storage),
                    proto::SavedModel::kMetaGraphsFieldNumber);
  return Choose(std::vector<Unopened>(model.values.begin(), model.values.end()), tags).Open(folder);
}

void CollectVariables(const Graph& graph, const proto::SavedObjectGraph& objects) {
  std::set<std::string_view> fixed;
  for (const auto& object : objects.nodes()) {
    if (object.has_variable() && !object.variable().trainable())
      fixed.insert(object.variable().name());
  }
  for (const Node* node : graph.state().nodes()) {
    if (!IsVariable(*node) || node->outputs.empty()) continue;
    graph.state().Collect(kGlobalVariables, {node});
    if (kFloats.contains(node->outputs[0].held_dtype) && !fixed.contains(node->name)) {
      graph.state().Collect(kTrainableVariables, {node});
    }
  }
}

bool HoldsVariableDefs(std::string_view collection) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {kGlobalVariables, kTrainableVariables, "global_step", "local_variables", "metric_variables",
       "model_variables", "moving_average_variables"});
  return std::ranges::count(kNames, collection) > 0;
}

std::vector<Edge> DecodeCollection(const Graph& graph,
                                   const MetaGraphDef::CollectionEntry& collection) {
  std::vector<Edge> items;
  const auto add = [&](std::string_view name) {
    if (const std::optional<Edge> item = Named(graph.state(), name)) items.push_back(*item);
  };
  std::ranges::for_each(collection.value().node_list().value(), add);
  if (!HoldsVariableDefs(collection.key())) return items;
  for (const std::string& bytes : collection.value().bytes_list().value()) {
    if (proto::VariableDef variable; variable.ParseFromString(bytes)) add(variable.variable_name());
  }
  return items;
}

ModelSetup SetupOf(const Graph& graph) {
  const proto::FileEnvelope envelope = EnvelopeOf(graph.state());
  if (envelope.folder().empty()) return {};
  ModelSetup setup{.folder = envelope.folder()};
  const auto add_asset = [&](const proto::AssetFileDef& asset) {
    if (!Named(graph.state(), asset.tensor_info().name())) return;
    setup.assets[asset.tensor_info().name()] = setup.folder / "assets" / asset.filename();
  };
  // Each of these has been kept in several places over the years.
  const MetaGraphDef& meta = envelope.meta_graph();
  std::ranges::for_each(meta.asset_file_def(), add_asset);
  for (const auto& collection : meta.collection_def()) {
    if (collection.key() != "saved_model_assets") continue;
    for (const auto& any : collection.value().any_list().value()) {
      if (proto::AssetFileDef asset; asset.ParseFromString(any.value())) add_asset(asset);
    }
  }
  for (const std::string_view collection :
       {std::string_view("legacy_init_op"), kMainOpCollection}) {
    for (const Edge& item : graph.state().Collection(collection)) setup.init_op = item.node->name;
  }
  for (const auto& signature : meta.signature_def()) {
    if (signature.key() != kInitOpSignature) continue;
    for (const auto& output : signature.value().outputs()) setup.init_op = output.value().name();
  }
  return setup;
}

}  // namespace sluice::internal
