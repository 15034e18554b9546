#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/wire_format_lite.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/formats/graph_def.h"
#include "sluice/graph/formats/text_proto.h"
#include "sluice/graph/formats/wiring.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/proto/graph.pb.h"

namespace sluice::internal {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::internal::WireFormatLite;

Error Damaged() {
  return Failure(ErrorCode::kDataLoss, "it is not a GraphDef, or is truncated or damaged");
}

// Gathers the parts of a GraphDef, which may come in any order, and makes a Graph of them.
class Importer {
 public:
  void AddNode(const proto::NodeDef& message) {
    if (message.name().empty() || message.op().empty()) {
      throw InvalidArgument("it is not a valid GraphDef: node number ", nodes_.size() + 1,
                            " has no ", message.name().empty() ? "name" : "op");
    }
    nodes_.push_back(DecodeNode(message));
    if (message.has_experimental_debug_info() || message.has_experimental_type()) {
      proto::NodeDef& extras = *envelope_.add_node();
      extras.set_name(message.name());
      if (message.has_experimental_debug_info()) {
        *extras.mutable_experimental_debug_info() = message.experimental_debug_info();
      }
      if (message.has_experimental_type()) {
        *extras.mutable_experimental_type() = message.experimental_type();
      }
    }
  }

  // Everything that a Node has no place for.
  proto::GraphDef& envelope() { return envelope_; }

  Graph Finish() && {
    if (nodes_.empty() && !envelope_.has_versions()) {
      throw InvalidArgument("it is not a GraphDef, or is empty: it has no nodes");
    }
    // Files from before versions were written are read as version 1 is.
    const int producer = std::max(envelope_.versions().producer(), 1);
    envelope_.mutable_versions()->set_producer(producer);
    if (producer <= kLastProducerWithoutScalarPlaceholders) OpenPlaceholderShapes();

    std::vector<UnwiredFunction> functions;
    for (const proto::FunctionDef& function : envelope_.library().function()) {
      functions.push_back(DecodeFunction(function));
    }
    Graph graph;
    ImportFunctions(std::move(functions), graph.state());
    ImportNodes(std::move(nodes_), graph.state());
    proto::FileEnvelope kept;
    kept.set_graph_def(envelope_.SerializeAsString());
    graph.state().file_envelope = kept.SerializeAsString();
    return graph;
  }

 private:
  UnwiredNode DecodeNode(const proto::NodeDef& message) {
    UnwiredNode unwired{.inputs = {message.input().begin(), message.input().end()}};
    Node& node = unwired.node;
    node.name = message.name();
    node.op = message.op();
    node.device = message.device();
    node.attrs.reserve(message.attr_size());
    absl::flat_hash_map<std::string_view, const proto::AttrEntry*> last;
    for (const proto::AttrEntry& entry : message.attr()) last[entry.key()] = &entry;
    try {
      for (const proto::AttrEntry& entry : message.attr()) {
        if (last[entry.key()] != &entry) continue;
        node.attrs.emplace_back(entry.key(), DecodeAttr(entry.value(), limit_));
      }
    } catch (const Error& error) {
      throw node.Blame(error);
    }
    return unwired;
  }

  UnwiredFunction DecodeFunction(const proto::FunctionDef& message) {
    const proto::OpDef& signature = message.signature();
    UnwiredFunction function{.name = std::string(signature.name())};
    for (const proto::OpDef::ArgDef& arg : signature.input_arg()) {
      Node& parameter = function.nodes.emplace_back().node;
      parameter.name = arg.name();
      parameter.op = "Placeholder";
      parameter.attrs = {{"dtype", static_cast<DType>(arg.type())}, {"shape", Shape::Unknown()}};
      if (arg.type() == proto::DT_INVALID || !arg.number_attr().empty()) {
        function.problem = "the types of its parameters depend on attributes";
      }
    }
    function.num_parameters = function.nodes.size();
    for (const proto::NodeDef& node : message.node_def())
      function.nodes.push_back(DecodeNode(node));

    absl::flat_hash_map<std::string_view, std::string_view> results;
    for (const auto& entry : message.ret()) results[entry.key()] = entry.value();
    for (const proto::OpDef::ArgDef& arg : signature.output_arg()) {
      function.outputs.emplace_back(results[arg.name()]);
    }
    for (const auto& entry : message.control_ret()) {
      function.outputs.push_back(Message("^", entry.value()));
    }
    if (!message.node().empty()) function.problem = "its body is in the form used before 1.0";
    return function;
  }

  void OpenPlaceholderShapes() {
    for (UnwiredNode& unwired : nodes_) {
      if (unwired.node.op != "Placeholder") continue;
      for (auto& [key, attr] : unwired.node.attrs) {
        auto* shape = std::get_if<Shape>(&attr);
        if (key == "shape" && shape != nullptr && shape->rank() == 0) *shape = Shape::Unknown();
      }
    }
  }

  std::deque<UnwiredNode> nodes_;
  proto::GraphDef envelope_;
  SizeLimit limit_;
};

// Whether a whole node was there.
bool ReadNode(io::CodedInputStream& in, proto::NodeDef& node) {
  int length = 0;
  if (!in.ReadVarintSizeAsInt(&length)) return false;
  const std::int64_t end = std::int64_t{in.CurrentPosition()} + length;
  const io::CodedInputStream::Limit outer = in.PushLimit(length);
  const bool whole = node.ParseFromCodedStream(&in) && in.ConsumedEntireMessage();
  in.PopLimit(outer);
  return whole && in.CurrentPosition() == end;
}

void ReadBinary(io::ZeroCopyInputStream& stream, Importer& importer) {
  const std::uint32_t node_tag = WireFormatLite::MakeTag(proto::GraphDef::kNodeFieldNumber,
                                                         WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
  io::CodedInputStream in(&stream);
  std::string other_fields;
  {
    io::StringOutputStream other_stream(&other_fields);
    io::CodedOutputStream others(&other_stream);
    proto::NodeDef node;
    while (const std::uint32_t tag = in.ReadTag()) {
      if (tag == node_tag) {
        if (!ReadNode(in, node)) throw Damaged();
        importer.AddNode(node);
      } else if (!WireFormatLite::SkipField(&in, tag, &others)) {
        throw Damaged();
      }
    }
  }
  if (!in.ConsumedEntireMessage() || !importer.envelope().MergeFromString(other_fields)) {
    throw Damaged();
  }
}

void ReadText(io::ZeroCopyInputStream& stream, Importer& importer) {
  proto::GraphDef message;
  ParseText(stream, UnknownFields::kRefuse, message);
  for (proto::NodeDef& node : *message.mutable_node()) importer.AddNode(std::exchange(node, {}));
  message.mutable_node()->Clear();
  importer.envelope().MergeFrom(message);
}

void Read(io::ZeroCopyInputStream& stream, Importer& importer) {
  const void* data = nullptr;
  int size = 0;
  if (!stream.Next(&data, &size)) throw InvalidArgument("it is empty");
  std::string_view start(static_cast<const char*>(data), size);
  const auto read = SniffText(start) ? ReadText : ReadBinary;
  stream.BackUp(static_cast<int>(start.size()));
  read(stream, importer);
}

}  // namespace

Graph ReadGraphDef(const InputFile& file) {
  // Small enough to stay in the cache between the read and the copy out of it.
  constexpr int kBlockSize = 1 << 16;
  SizeLimit().Spend(file.size.value_or(0));
  io::FileInputStream stream(fileno(file.stream), kBlockSize);
  Importer importer;
  try {
    Read(stream, importer);
  } catch (const Error&) {
    if (stream.GetErrno() == 0) throw;
  }
  // To the parser, a failed read looks like the end of the file.
  if (stream.GetErrno() != 0) throw SystemError(stream.GetErrno());
  return std::move(importer).Finish();
}

Graph ReadGraphDef(std::string_view bytes) {
  SizeLimit().Spend(bytes.size());
  io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  Importer importer;
  Read(stream, importer);
  return std::move(importer).Finish();
}

}  // namespace sluice::internal
