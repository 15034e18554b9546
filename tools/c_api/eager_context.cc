#include "sluice/tools/c_api/eager_context.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/sources.h"
#include "sluice/proto/graph.pb.h"
#include "sluice/tools/c_api/status.h"

namespace sl = sluice;

namespace {

// Room for about a thousand ops, or fewer with large attributes.
constexpr std::size_t kBytesPerOp = 1 << 16;
constexpr std::size_t kMostBytes = 1 << 26;

// The same for two ops just if one prepared call serves both. Shapes are left to that call.
std::string KeyOf(const TF_OperationDescription& description, std::span<const sl::Tensor> inputs) {
  std::string key;
  const auto add = [&](std::string_view part) {
    absl::StrAppend(&key, ":", part.size(), ":", part);
  };
  for (const sl::Tensor& input : inputs)
    absl::StrAppend(&key, static_cast<int>(input.dtype()), ",");
  add(description.op);
  add(description.device);
  sl::internal::SizeLimit limit;
  for (const auto& [name, attr] : description.attrs) {
    sl::proto::AttrValue value;
    sl::internal::EncodeAttr(attr, value, limit);
    add(name);
    add(value.SerializeAsString());
  }
  return key;
}

sl::Signature AddNodes(const sl::Graph& graph, const TF_OperationDescription& description,
                       std::span<const sl::Tensor> inputs) {
  sl::NodeSpec spec{.op = description.op, .attrs = description.attrs};
  // TensorFlow lets an input's dtype override the attribute, and cppflow relies on that.
  if (const auto* def = sl::internal::FindOp(spec.op); def != nullptr) {
    for (const auto& input : def->inputs) {
      if (!input.count_attr.empty() || input.is_list) continue;
      std::erase_if(spec.attrs, [&](const auto& attr) { return attr.first == input.dtype_attr; });
    }
  }
  for (const sl::Tensor& input : inputs)
    spec.inputs.push_back(sl::Placeholder(graph, input.dtype()));
  sl::Signature signature{.feeds = {spec.inputs.begin(), spec.inputs.end()}};
  const sl::Scope device = graph.OnDevice(description.device);
  const sl::Operation operation = graph.AddNode(std::move(spec));
  signature.targets.emplace_back(operation);
  for (const sl::Output& output : operation.outputs()) {
    if (!sl::kTensorTypes.contains(output.dtype())) {
      throw sl::c_api::Failure(sl::ErrorCode::kUnimplemented, description.op, " gives a ",
                               output.dtype(),
                               ", which exists only in a graph; run it in a Session");
    }
    signature.fetches.emplace_back(output);
  }
  return signature;
}

}  // namespace

std::vector<sl::Tensor> TFE_Context::Run(const TF_OperationDescription& description,
                                         std::span<const sl::Tensor> inputs) {
  const std::string key = KeyOf(description, inputs);
  std::unique_lock lock(mutex_);
  if (!compiled_ || !compiled_->calls.contains(key)) {
    if (!compiled_ || compiled_->size > kMostBytes)
      compiled_ = std::make_shared<Compiled>(options_);
    compiled_->size += kBytesPerOp + key.size();
    compiled_->calls.emplace(
        key, compiled_->session.Prepare(AddNodes(compiled_->graph, description, inputs)));
  }
  const std::shared_ptr<const Compiled> kept = compiled_;
  const sl::PreparedCall& call = kept->calls.at(key);
  lock.unlock();
  return call(inputs);
}

void TFE_Context::Clear() {
  const std::scoped_lock lock(mutex_);
  compiled_ = nullptr;
}
