#ifndef SLUICE_RUNTIME_RAGGED_SIGNATURE_H_
#define SLUICE_RUNTIME_RAGGED_SIGNATURE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "sluice/graph/node.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

// Lets a call take and give ragged tensors, though plans know only their dense parts.
class RaggedSignature {
 public:
  RaggedSignature() = default;
  // Replaces each ragged feed and fetch by its parts.
  RaggedSignature(std::vector<Edge>& feeds, std::vector<Edge>& fetches);

  // Whether the two functions below would change nothing.
  bool is_dense() const { return is_dense_; }
  std::size_t feed_count() const { return feeds_.size(); }

  // The parts of the caller's feeds. Throws if one does not fit its tensor.
  std::vector<Tensor> TakeApart(std::span<const Tensor> feeds) const;
  // The caller's results, from the parts that were fed and fetched.
  std::vector<Tensor> PutTogether(std::span<const Tensor> fed, std::vector<Tensor> fetched) const;

 private:
  std::vector<Edge> feeds_;
  // For each fetch and each of its ragged axes, the fed part that has its splits, or -1 if they are
  // fetched. Most ops keep their input's rows, which then need no copy.
  std::vector<std::vector<int>> fed_splits_;
  bool is_dense_ = true;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_RAGGED_SIGNATURE_H_
