#include "sluice/tools/cli/duplicates.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/op_def.h"

namespace sluice::cli {
namespace {

// Ops with one of these in their name give a new value for each node, whatever their inputs.
constexpr auto kDistinct = std::to_array<std::string_view>(
    {"Placeholder", "Random", "TruncatedNormal", "Multinomial", "VarHandleOp"});

bool IsDistinct(const Node& node) {
  if (node.def == nullptr || node.def->has_effect || node.outputs.empty()) return true;
  return node.op.starts_with("Variable") || std::ranges::any_of(kDistinct, [&](auto part) {
           return node.op.find(part) != std::string::npos;
         });
}

struct TensorHash {
  std::size_t operator()(const Tensor& tensor) const {
    const std::hash<std::string_view> hash;
    auto sum = static_cast<std::size_t>(tensor.dtype());
    const auto mix = [&](std::size_t part) { sum = sum * 1000003 + part; };
    for (const std::int64_t size : tensor.shape().dims()) mix(size);
    if (tensor.dtype() == DType::kString) {
      for (const std::string_view text : tensor.values<std::string_view>()) mix(hash(text));
    } else {
      mix(hash({static_cast<const char*>(tensor.data()), tensor.num_bytes()}));
    }
    return sum;
  }
};

// Gives nodes the same number if they compute the same thing.
class Numbering {
 public:
  int Add(const Node& node) {
    const int number =
        IsDistinct(node) ? node.id : by_key_.try_emplace(KeyOf(node), node.id).first->second;
    numbers_.emplace(&node, number);
    return number;
  }

 private:
  const std::string& KeyOf(const Node& node) {
    key_.clear();
    Append(node.op);
    Append(node.device);
    Append(node.inputs);
    Append(node.control_inputs);
    std::vector<const Attrs::value_type*> attrs;
    for (const auto& attr : node.attrs) {
      if (!attr.first.starts_with('_')) attrs.push_back(&attr);  // Those are only hints.
    }
    std::ranges::sort(attrs, {}, &Attrs::value_type::first);
    for (const auto* attr : attrs) {
      Append(attr->first);
      Append(attr->second.index());
      std::visit([&](const auto& value) { this->Append(value); }, attr->second);
    }
    return key_;
  }

  template <typename T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void Append(T value) {
    key_.append(std::bit_cast<std::array<char, sizeof(T)>>(value).data(), sizeof(T));
  }
  template <std::ranges::sized_range List>
  void Append(const List& list) {
    Append(list.size());
    for (const auto& element : list) Append(element);
  }
  void Append(const Node* node) {
    // The edge that closes a loop comes from a node that has no number yet.
    const auto found = numbers_.find(node);
    Append(found == numbers_.end() ? node->id : found->second);
  }
  void Append(const Edge& edge) {
    Append(edge.node);
    Append(edge.index);
  }
  void Append(const Shape& shape) {
    Append(shape.rank());
    Append(shape.dims());
  }
  void Append(const Tensor& tensor) {
    Append(tensors_.try_emplace(tensor, tensors_.size()).first->second);
  }
  void Append(const FunctionName& function) { Append(function.name); }
  void Append(const OpaqueAttr& opaque) { Append(opaque.bytes); }

  std::string key_;
  std::unordered_map<std::string, int> by_key_;
  std::unordered_map<const Node*, int> numbers_;
  std::unordered_map<Tensor, std::size_t, TensorHash> tensors_;
};

}  // namespace

std::vector<std::vector<const Node*>> FindDuplicates(std::span<const Node* const> nodes) {
  Numbering numbering;
  std::unordered_map<int, std::size_t> group_of_number;
  std::vector<std::vector<const Node*>> groups;
  for (const Node* node : nodes) {
    const int number = numbering.Add(*node);
    if (node->op == "Const" || node->op == "ReadVariableOp") continue;
    const auto [entry, is_new] = group_of_number.try_emplace(number, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(node);
  }
  std::erase_if(groups, [](const auto& group) { return group.size() == 1; });
  std::ranges::stable_sort(groups, std::greater(), std::ranges::size);
  return groups;
}

}  // namespace sluice::cli
