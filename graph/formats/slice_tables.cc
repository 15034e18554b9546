// Reads V1 checkpoints, which TensorFlow wrote before 0.12 and many published models still use.

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/sorted_table.h"
#include "sluice/graph/formats/tensor_files.h"
#include "sluice/graph/message.h"
#include "sluice/proto/checkpoint.pb.h"

namespace sluice::internal {
namespace {

proto::SavedTensorSlices Parse(const std::string& bytes) {
  proto::SavedTensorSlices message;
  if (!message.ParseFromString(bytes)) throw Failure(ErrorCode::kDataLoss, "an entry is malformed");
  return message;
}

class SliceTables final : public TensorFiles {
 public:
  explicit SliceTables(const std::vector<std::filesystem::path>& files) {
    for (const std::filesystem::path& file : files) {
      const auto table = std::make_shared<const SortedTable>(file);
      const proto::SavedTensorSlices contents = Parse(table->Get(""));
      for (const auto& tensor : contents.meta().tensor()) {
        const Stored described{static_cast<DType>(tensor.type()), DecodeShape(tensor.shape())};
        Stored& stored = Add(std::string(tensor.name()), described);
        for (const auto& slice : tensor.slice()) {
          tables_[stored.slices.emplace_back(stored.shape, slice).Key(tensor.name())] = table;
        }
      }
    }
  }

  Tensor Read(const std::string& key, DType dtype, const Shape& shape) const override {
    const auto table = tables_.find(key);
    if (table == tables_.end()) throw Failure(ErrorCode::kDataLoss, "its values are missing");
    proto::SavedTensorSlices entry = Parse(table->second->Get(key));
    proto::TensorProto& values = *entry.mutable_data()->mutable_data();
    values.set_dtype(static_cast<proto::DataType>(dtype));
    values.clear_tensor_shape();
    EncodeShape(shape, *values.mutable_tensor_shape());
    SizeLimit limit;
    return DecodeTensor(values, limit);
  }

 private:
  // By key, the table that has it.
  std::map<std::string, std::shared_ptr<const SortedTable>> tables_;
};

}  // namespace

std::unique_ptr<TensorFiles> OpenSliceTables(const std::vector<std::filesystem::path>& files) {
  return std::make_unique<SliceTables>(files);
}

}  // namespace sluice::internal
