// Matches nodes with the inputs, outputs and attributes that their ops declare.
#include <algorithm>
#include <cstdint>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"

namespace sluice {

using internal::InvalidArgument;

ArgDef::ArgDef(const char* text) {
  std::istringstream words(text);
  std::getline(words, name, ':');
  for (std::string word; words >> word;) {
    if (word == "ref") {
      is_ref = true;
    } else if (word == "list") {
      is_list = true;
    } else if (word == "rank") {
      words >> rank;
    } else if (word == "*") {
      count_attr = std::exchange(dtype_attr, "");
    } else if (dtype = DTypeNamed(word); dtype == DType::kUnknown) {
      dtype_attr = word;
    }
  }
}

int ArgDef::Count(const Node& node) const {
  constexpr std::int64_t kMaxCount = 1 << 20;
  if (is_list) return static_cast<int>(node.attr<std::vector<DType>>(dtype_attr).size());
  if (count_attr.empty()) return 1;
  const auto count = node.attr<std::int64_t>(count_attr);
  if (count < 0 || count > kMaxCount) {
    throw InvalidArgument("attribute '", count_attr, "' is ", count, ", outside [0, ", kMaxCount,
                          "]");
  }
  return static_cast<int>(count);
}

namespace internal {
namespace {

// The dtype of the tensor at `position` among those that `arg` stands for.
DType DTypeOf(const Node& node, const ArgDef& arg, int position) {
  if (arg.is_list) return node.attr<std::vector<DType>>(arg.dtype_attr).at(position);
  return arg.dtype_attr.empty() ? arg.dtype : node.attr<DType>(arg.dtype_attr);
}

bool IsGiven(const Node& node, const std::string& key) {
  return std::ranges::count(node.attrs, key, &Attrs::value_type::first) > 0;
}

void InferAttrs(Node& node) {
  auto input = node.inputs.begin();
  for (const ArgDef& arg : node.def->inputs) {
    // An op has at most one list of inputs whose length is not given otherwise.
    const std::int64_t spare = std::ssize(node.inputs) - std::ssize(node.def->inputs) + 1;
    const auto length = std::clamp<std::int64_t>(spare, 0, node.inputs.end() - input);
    if (!arg.count_attr.empty() && !IsGiven(node, arg.count_attr)) {
      node.attrs.emplace_back(arg.count_attr, length);
    }
    if (arg.is_list && !IsGiven(node, arg.dtype_attr)) {
      std::vector<DType> dtypes;
      for (int i = 0; i < length; ++i) dtypes.push_back(input[i].type().dtype);
      node.attrs.emplace_back(arg.dtype_attr, std::move(dtypes));
    }
    const int count = arg.Count(node);
    if (count > node.inputs.end() - input) return;
    if (count > 0 && !arg.dtype_attr.empty() && !IsGiven(node, arg.dtype_attr)) {
      const DType dtype = input->type().dtype;
      const bool is_default =
          node.FindAttr(arg.dtype_attr) != nullptr && DTypeOf(node, arg, 0) == dtype;
      if (dtype != DType::kUnknown && !is_default) node.attrs.emplace_back(arg.dtype_attr, dtype);
    }
    input += count;
  }
}

}  // namespace

std::vector<const ArgDef*> InputArgs(const Node& node) {
  std::vector<const ArgDef*> args;
  args.reserve(node.inputs.size());
  for (const ArgDef& arg : node.def->inputs) args.insert(args.end(), arg.Count(node), &arg);
  if (args.size() != node.inputs.size()) {
    throw InvalidArgument("it takes ", args.size(), " inputs, but has ", node.inputs.size());
  }
  return args;
}

void CheckInput(const Node& node, const ArgDef& arg, int index, DType dtype, int rank) {
  int position = index;
  for (const ArgDef* before = node.def->inputs.data(); before != &arg; ++before) {
    position -= before->Count(node);
  }
  const DType wanted = DTypeOf(node, arg, position);
  if (dtype != wanted && dtype != DType::kUnknown) {
    throw InvalidArgument(
        "input '", arg.name, "' (", node.inputs[index].name(), ") must be ", wanted, ", but is ",
        dtype,
        kNumbers.contains(dtype) && kNumbers.contains(wanted) ? "; convert it with Cast" : "");
  }
  if (arg.rank >= 0 && rank >= 0 && rank != arg.rank) {
    throw InvalidArgument("input '", arg.name, "' (", node.inputs[index].name(),
                          ") must have rank ", arg.rank, ", but has rank ", rank);
  }
}

void CheckDTypeAttrs(const Node& node) {
  for (const AttrDef& attr : node.def->attrs) {
    if (attr.allowed.empty() || attr.allowed.contains(node.attr<DType>(attr.name))) continue;
    throw InvalidArgument("it does not take ", node.attr<DType>(attr.name), " as '", attr.name,
                          "', only ", attr.allowed);
  }
}

void ApplySignature(Node& node) {
  // A file spells out each input, but asks for any number of outputs in a few bytes.
  constexpr int kMaxOutputs = 1 << 14;
  InferAttrs(node);
  for (const ArgDef& arg : node.def->outputs) {
    const int count = arg.Count(node);
    if (!arg.count_attr.empty() && count > kMaxOutputs) {
      throw InvalidArgument("attribute '", arg.count_attr, "' asks for ", count,
                            " outputs, but the limit is ", kMaxOutputs);
    }
    for (int i = 0; i < count; ++i) {
      node.outputs.push_back({.dtype = DTypeOf(node, arg, i)});
    }
  }
  const std::vector<const ArgDef*> args = InputArgs(node);
  for (int i = 0; i < std::ssize(args); ++i) {
    const TensorType& type = node.inputs[i].type();
    CheckInput(node, *args[i], i, type.dtype, type.shape.rank());
  }
  CheckDTypeAttrs(node);
}

}  // namespace internal
}  // namespace sluice
