// The files of a checkpoint, in either of TensorFlow's two formats.
#ifndef SLUICE_GRAPH_FORMATS_TENSOR_FILES_H_
#define SLUICE_GRAPH_FORMATS_TENSOR_FILES_H_

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/formats/tensor_slice.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

// Safe to use from several threads.
class TensorFiles {
 public:
  struct Stored {
    DType dtype;
    Shape shape;
    // None if the tensor is stored whole, under its name.
    std::vector<TensorSlice> slices;
  };

  virtual ~TensorFiles() = default;

  const std::map<std::string, Stored, std::less<>>& tensors() const { return tensors_; }

  // The values under `key`, a name or a slice's key. Throws if they are damaged, or are not of this
  // dtype and shape.
  virtual Tensor Read(const std::string& key, DType dtype, const Shape& shape) const = 0;
  // Throws where Read() would, with as little memory as the format allows.
  virtual void Verify(const std::string& key, DType dtype, const Shape& shape) const {
    Read(key, dtype, shape);
  }

 protected:
  // Keeps an earlier description under the same name, and gives the one that is kept.
  Stored& Add(const std::string& name, const Stored& stored) {
    return tensors_.emplace(name, stored).first->second;
  }

 private:
  std::map<std::string, Stored, std::less<>> tensors_;
};

// A V2 checkpoint: PREFIX.index and its data files.
std::unique_ptr<TensorFiles> OpenBundle(const std::filesystem::path& prefix);

// A V1 checkpoint, whose files are tables that hold the values themselves.
std::unique_ptr<TensorFiles> OpenSliceTables(const std::vector<std::filesystem::path>& files);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_TENSOR_FILES_H_
