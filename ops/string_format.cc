// StringFormat, which prints tensors into a template in TensorFlow's way.
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "sluice/graph/message.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice {
namespace {

// With six or 15 digits if those read back as `number`, and otherwise with enough.
std::string Digits(double number, bool is_double) {
  const std::string few = absl::StrFormat("%.*g", is_double ? 15 : 6, number);
  double read = 0;
  const bool is_exact =
      absl::SimpleAtod(few, &read) && (is_double ? read : static_cast<float>(read)) == number;
  return is_exact ? few : absl::StrFormat("%.*g", is_double ? 17 : 9, number);
}

std::string ElementText(const Tensor& tensor, std::int64_t index) {
  const DType dtype = tensor.dtype();
  const Tensor one =
      Tensor::Borrow(dtype, {}, static_cast<const char*>(tensor.data()) + index * SizeOf(dtype));
  if (dtype == DType::kString)
    return absl::StrCat("\"", absl::Utf8SafeCEscape(one.scalar<std::string_view>()), "\"");
  if (dtype == DType::kBool) return one.scalar<bool>() ? "1" : "0";
  if (kFloats.contains(dtype))
    return Digits(one.ConvertedTo(DType::kFloat64).scalar<double>(), dtype == DType::kFloat64);
  return internal::Message(one);
}

// Appends entry `entry` of the axes before `axis`, with `edge` items at each end of a long axis.
void Append(const Tensor& tensor, int axis, std::int64_t entry, std::int64_t edge,
            std::string& text) {
  const int rank = tensor.shape().rank();
  if (axis == rank) {
    text += ElementText(tensor, entry);
    return;
  }
  const std::int64_t size = tensor.shape()[axis];
  const std::string gap =
      axis == rank - 1 ? " " : std::string(rank - axis - 1, '\n') + std::string(axis + 1, ' ');
  text += '[';
  for (std::int64_t i = 0; i < size; ++i) {
    if (i > 0) text += gap;
    if (i == edge && size - edge > edge) {
      text += "...";
      i = size - edge - 1;
    } else {
      Append(tensor, axis + 1, entry * size + i, edge, text);
    }
  }
  text += ']';
}

ir::Values ExpandStringFormat(ir::Expansion& op) {
  const auto& placeholder = op.attr<std::string>("placeholder");
  const std::vector<std::string> pieces =
      absl::StrSplit(op.attr<std::string>("template"), placeholder);
  if (pieces.size() != op.inputs().size() + 1) {
    throw internal::InvalidArgument("its template has ", pieces.size() - 1, " times '", placeholder,
                                    "', for ", op.inputs().size(), " tensors");
  }
  const auto format = [pieces,
                       edge = op.attr<std::int64_t>("summarize")](std::span<const Tensor> in) {
    std::string text = pieces[0];
    for (std::size_t i = 0; i < in.size(); ++i) {
      Append(in[i], 0, 0, edge, text);
      text += pieces[i + 1];
    }
    return std::vector<Tensor>(1, Tensor(text));
  };
  return op.builder().HostCall(op.inputs(), {{DType::kString, {}}}, format);
}

const internal::Registration kOps({
    {.name = "StringFormat",
     .inputs = {"inputs: list T"},
     .outputs = {"output: string"},
     .attrs = {{"template", std::string("%s")},
               {"placeholder", std::string("%s")},
               {"summarize", std::int64_t{3}}},
     .expand = ExpandStringFormat,
     .no_gradient = "its result is text"},
});

}  // namespace
}  // namespace sluice
