// Attributes, and the tensors and shapes in them, to and from their messages.
#ifndef SLUICE_GRAPH_FORMATS_ATTR_PROTO_H_
#define SLUICE_GRAPH_FORMATS_ATTR_PROTO_H_

#include <cstdint>
#include <limits>

#include "sluice/graph/attr.h"

namespace sluice::proto {
class AttrValue;
class TensorProto;
class TensorShapeProto;
}  // namespace sluice::proto

namespace sluice::internal {

// Counts bytes against the 2 GB that a protobuf message can hold. A graph's constants count at
// their full size, however short they are in the file, so a tiny file cannot use up the memory.
class SizeLimit {
 public:
  // Throws if `count` items of `size` bytes pass the limit.
  void Spend(std::uint64_t count, std::uint64_t size = 1);

 private:
  std::uint64_t left_ = std::numeric_limits<std::int32_t>::max();
};

// Throws for a size below -1, or too many dimensions.
Shape DecodeShape(const proto::TensorShapeProto& shape);
void EncodeShape(const Shape& shape, proto::TensorShapeProto& message);

// These throw for a tensor that is malformed or passes the limit.
Tensor DecodeTensor(const proto::TensorProto& message, SizeLimit& limit);
Attr DecodeAttr(const proto::AttrValue& value, SizeLimit& limit);
// These throw for a tensor that passes the limit.
void EncodeTensor(const Tensor& tensor, proto::TensorProto& message, SizeLimit& limit);
void EncodeAttr(const Attr& attr, proto::AttrValue& value, SizeLimit& limit);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_ATTR_PROTO_H_
