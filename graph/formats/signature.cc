#include "sluice/graph/formats/signature.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/formats/signature_proto.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace {

using Tensors = std::map<std::string, TensorInfo>;

void Decode(const std::string& key, const proto::TensorInfo& message, Tensors& tensors) {
  const auto add = [&](std::string_view part, std::string_view name, DType dtype,
                       const Shape& shape) {
    TensorInfo& info = tensors[absl::StrCat(key, part)];
    info.name = name;
    info.dtype = dtype;
    info.shape = shape;
  };
  // A TensorFlow 1 variable has its dtype's number plus this.
  constexpr int kReference = proto::DT_FLOAT_REF - proto::DT_FLOAT;
  const auto dtype = static_cast<DType>(message.dtype() % kReference);
  if (message.has_coo_sparse()) {
    const proto::TensorInfo::CooSparse& sparse = message.coo_sparse();
    add(".indices", sparse.indices_tensor_name(), DType::kInt64, {Shape::kOpen, Shape::kOpen});
    add(".values", sparse.values_tensor_name(), dtype, {Shape::kOpen});
    add(".dense_shape", sparse.dense_shape_tensor_name(), DType::kInt64, {Shape::kOpen});
  } else if (message.has_composite_tensor()) {
    for (int i = 0; const proto::TensorInfo& part : message.composite_tensor().components()) {
      Decode(absl::StrCat(key, ".", i++), part, tensors);
    }
  } else {
    add("", message.name(), dtype,
        message.has_tensor_shape() ? internal::DecodeShape(message.tensor_shape())
                                   : Shape::Unknown());
  }
}

void Encode(const Output& tensor, const std::string& key, proto::SignatureDef::TensorEntry& entry) {
  entry.set_key(key);
  proto::TensorInfo& info = *entry.mutable_value();
  info.set_name(tensor.name());
  info.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  internal::EncodeShape(tensor.shape(), *info.mutable_tensor_shape());
}

}  // namespace

TensorInfo::TensorInfo(const Output& tensor)
    : name(tensor.name()), dtype(tensor.dtype()), shape(tensor.shape()) {
  if (tensor.ragged_rank() == 0) return;
  throw internal::InvalidArgument(
      "'", name, "' is ragged; put its flat values and its row splits in the signature instead");
}

SignatureDefs Signatures(const Graph& graph) {
  const proto::FileEnvelope envelope = internal::EnvelopeOf(graph.state());
  SignatureDefs signatures;
  internal::SizeLimit limit;
  for (const auto& entry : envelope.meta_graph().signature_def()) {
    if (entry.key() == internal::kInitOpSignature) continue;
    SignatureDef& signature = signatures[entry.key()];
    for (const auto& input : entry.value().inputs())
      Decode(input.key(), input.value(), signature.inputs);
    for (const auto& output : entry.value().outputs())
      Decode(output.key(), output.value(), signature.outputs);
    for (const auto& fallback : entry.value().defaults()) {
      const auto input = signature.inputs.find(fallback.key());
      if (input != signature.inputs.end())
        input->second.fallback = internal::DecodeTensor(fallback.value(), limit);
    }
  }
  return signatures;
}

void internal::EncodeSignature(const Graph& graph, const std::string& name,
                               const SignatureDef& signature, proto::MetaGraphDef& meta_graph) {
  auto& entries = *meta_graph.mutable_signature_def();
  const auto old = std::ranges::find(entries, name, &proto::MetaGraphDef::SignatureEntry::key);
  proto::MetaGraphDef::SignatureEntry& entry = old == entries.end() ? *entries.Add() : *old;
  entry.Clear();
  entry.set_key(name);
  proto::SignatureDef& message = *entry.mutable_value();
  message.set_method_name("tensorflow/serving/predict");
  SizeLimit limit;
  for (const auto& [key, input] : signature.inputs) {
    Encode(graph[input.name], key, *message.add_inputs());
    if (!input.fallback) continue;
    if (input.fallback->ragged_rank() > 0) {
      throw internal::InvalidArgument("the default of the input '", key, "' cannot be ragged");
    }
    proto::SignatureDef::DefaultEntry& fallback = *message.add_defaults();
    fallback.set_key(key);
    EncodeTensor(*input.fallback, *fallback.mutable_value(), limit);
  }
  for (const auto& [key, output] : signature.outputs)
    Encode(graph[output.name], key, *message.add_outputs());
}

}  // namespace sluice
