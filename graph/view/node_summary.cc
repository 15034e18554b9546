#include "sluice/graph/view/node_summary.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sluice/graph/message.h"
#include "sluice/graph/view/text.h"

namespace sluice::view {
namespace {

using internal::Message;

constexpr std::size_t kLongestText = 400;
constexpr std::int64_t kMostValues = 8;
constexpr std::size_t kMostListed = 32;

struct KindRule {
  OpKind kind;
  // An op is of the kind if its name holds one of these. The first rule that fits counts.
  std::string_view words;
};

constexpr auto kKindRules = std::to_array<KindRule>({
    {{"input", "#2f9e6e"}, "Placeholder Parameter"},
    {{"constant", "#8a94a3"}, "Const"},
    {{"variable", "#c9952b"}, "Variable VarHandle VarIs Assign Apply Resource Save Restore"},
    {{"product", "#3b76d9"},
     "MatMul Conv1D Conv2D Conv3D Conv2d Einsum matmul convolution filter_"},
    {{"reduction", "#1ea3b5"},
     "Pool Norm Softmax Sum Mean Prod Arg TopK LRN Cum pooling reduce_ scan_ sort"},
    {{"control", "#c95a9e"},
     "While If Case Call Switch Merge Enter Exit NextIteration LoopCond NoOp Assert while check"},
    {{"layout", "#9273d1"},
     "Identity hape Transpose Squeeze ExpandDims Slice Concat Pack Unpack Split Tile Pad Gather "
     "Scatter Fill Broadcast Reverse Like Size Rank Range Tensor assemble gather scatter_ _sizes"},
});

// As in "float32 ?×784". A scalar has only its dtype.
std::string TypeText(DType dtype, const Shape& shape) {
  if (!shape.has_rank()) return dtype == DType::kUnknown ? "" : Message(dtype, " …");
  return Message(dtype, shape.rank() == 0 ? "" : " ",
                 absl::StrJoin(shape.dims(), "×", [](std::string* out, std::int64_t size) {
                   *out += size < 0 ? "?" : absl::StrCat(size);
                 }));
}

std::string Text(const auto& value) { return Message(value); }
std::string Text(bool value) { return value ? "true" : "false"; }
std::string Text(const std::string& value) { return Shortened(value, kLongestText); }
std::string Text(const FunctionName& function) { return function.name; }
std::string Text(const OpaqueAttr& opaque) { return Message("(", opaque.bytes.size(), " bytes)"); }

template <typename T>
std::string Text(const std::vector<T>& list) {
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(list.size(), kMostListed); ++i)
    shown.push_back(Text(list[i]));
  if (list.size() > shown.size()) shown.push_back(Message("… ", list.size(), " in all"));
  return absl::StrCat("[", absl::StrJoin(shown, ", "), "]");
}

std::string Text(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString && tensor.num_elements() == 1) {
    return Shortened(tensor.values<std::string_view>()[0], kLongestText);
  }
  if (tensor.num_elements() <= kMostValues) {
    return Shortened(absl::StrReplaceAll(Message(tensor), {{"\n", ""}}), kLongestText);
  }
  std::string type = TypeText(tensor.dtype(), tensor.shape());
  if (tensor.dtype() != DType::kFloat32) return type;
  const std::span<const float> values = tensor.values<float>();
  const auto [min, max] = std::ranges::minmax(values);
  const double sum = std::reduce(values.begin(), values.end(), 0.0);
  return Message(type, ", from ", min, " to ", max, ", mean ", sum / std::ssize(values));
}

std::string Note(const Node& node) {
  if (IsVariable(node)) {
    const auto* dtype = std::get_if<DType>(node.FindAttr("dtype"));
    const auto* shape = std::get_if<Shape>(node.FindAttr("shape"));
    if (dtype == nullptr || shape == nullptr) return node.name;
    return absl::StrCat(node.name, "  ", TypeText(*dtype, *shape));
  }
  if (node.op != "Const") return "";
  const auto* value = std::get_if<Tensor>(node.FindAttr("value"));
  if (value == nullptr) return node.name;
  const std::string text = value->num_elements() <= kMostValues
                               ? Text(*value)
                               : TypeText(value->dtype(), value->shape());
  return text.empty() ? "\"\"" : text;
}

}  // namespace

OpKind KindOf(std::string_view op) {
  for (const auto& [kind, words] : kKindRules) {
    for (const std::string_view word : absl::StrSplit(words, ' ')) {
      if (absl::StrContains(op, word)) return kind;
    }
  }
  return {"math", "#dd7445"};
}

bool IsVariable(const Node& node) {
  return node.op == "VarHandleOp" || node.op == "VariableV2" || node.op == "Variable";
}

Vertex Summarize(const Node& node) {
  Vertex vertex{.node = &node,
                .name = FullName(node),
                .op = node.op,
                .device = node.device,
                .note = Note(node)};
  // A file may record shapes that cannot be inferred, as in functions.
  const auto* recorded = std::get_if<std::vector<Shape>>(node.FindAttr("_output_shapes"));
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const TensorType& type = node.outputs[i];
    const bool knows_more = recorded != nullptr && i < recorded->size() &&
                            (*recorded)[i].has_rank() && !type.shape.is_fully_known();
    vertex.outputs.push_back(TypeText(type.dtype, knows_more ? (*recorded)[i] : type.shape));
  }
  if (node.location.line() != 0) {
    vertex.facts.emplace_back("created at",
                              absl::StrCat(node.location.file_name(), ":", node.location.line()));
  }
  if (node.def == nullptr) vertex.facts.emplace_back("note", "Sluice lacks this op");
  const auto first_attr = std::ssize(vertex.facts);
  for (const auto& [name, attr] : node.attrs) {
    vertex.facts.emplace_back(name,
                              std::visit([](const auto& value) { return Text(value); }, attr));
  }
  std::sort(vertex.facts.begin() + first_attr, vertex.facts.end());
  return vertex;
}

}  // namespace sluice::view
