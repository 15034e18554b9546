#include "sluice/graph/node.h"

#include <algorithm>
#include <array>
#include <ostream>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"

namespace sluice {
namespace {

// In the order of Attr's alternatives.
constexpr auto kAttrKinds = std::to_array<std::string_view>(
    {"an integer", "a float", "a bool", "a string", "a dtype", "a shape", "a tensor", "a function",
     "a list of integers", "a list of floats", "a list of strings", "a list of dtypes",
     "a list of shapes", "a list of functions", "of a kind that Sluice cannot read"});
static_assert(kAttrKinds.size() == std::variant_size_v<Attr>);

bool IsEmptyList(const Attr& attr) {
  return std::visit(
      []<typename T>(const T& value) {
        if constexpr (std::ranges::range<T> && !std::is_same_v<T, std::string>) {
          return value.empty();
        }
        return false;
      },
      attr);
}

}  // namespace

std::span<const FunctionName> FunctionsIn(const Attr& attr) {
  if (const auto* one = std::get_if<FunctionName>(&attr)) return {one, 1};
  if (const auto* list = std::get_if<std::vector<FunctionName>>(&attr)) return *list;
  return {};
}

const TensorType& Edge::type() const {
  static const TensorType unknown;
  return index < std::ssize(node->outputs) ? node->outputs[index] : unknown;
}

std::string Edge::name() const { return node->name + ":" + std::to_string(index); }

const Attr* Node::FindAttr(std::string_view key) const {
  const auto given = std::ranges::find(attrs, key, &Attrs::value_type::first);
  if (given != attrs.end()) return &given->second;
  if (def == nullptr) return nullptr;
  const auto declared = std::ranges::find(def->attrs, key, &AttrDef::name);
  return declared != def->attrs.end() && declared->fallback ? &*declared->fallback : nullptr;
}

const Attr& Node::AttrLike(std::string_view key, const Attr& empty) const {
  const Attr* found = FindAttr(key);
  if (found == nullptr) throw internal::InvalidArgument("attribute '", key, "' is missing");
  if (found->index() == empty.index()) return *found;
  if (IsEmptyList(*found) && IsEmptyList(empty)) {
    return empty;  // NOLINT(bugprone-return-const-ref-from-parameter): attr() passes a static.
  }
  throw internal::InvalidArgument("attribute '", key, "' must be ", kAttrKinds[empty.index()],
                                  ", but is ", kAttrKinds[found->index()]);
}

Error Node::Blame(const Error& cause) const {
  return internal::Failure(cause.code(), *this, ": ", cause.what());
}

std::ostream& operator<<(std::ostream& out, const Node& node) {
  out << "node '" << node.name << "' (" << node.op;
  if (node.location.line() != 0) {
    out << ", created at " << node.location.file_name() << ':' << node.location.line();
  }
  return out << ')';
}

}  // namespace sluice
