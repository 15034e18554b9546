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
  // The caller's results, from its feeds and the parts that were fetched.
  std::vector<Tensor> PutTogether(std::span<const Tensor> feeds, std::vector<Tensor> fetched) const;

 private:
  // A dense part of one of the caller's feeds.
  struct Part {
    std::size_t feed = 0;
    // The ragged axis, from 1, whose splits it is; or 0 for the flat values.
    int axis = 0;
  };

  // `values`, cut into rows by a part of `feeds`.
  static Tensor Cut(const Tensor& values, Part splits, std::span<const Tensor> feeds);

  std::vector<Edge> feeds_;
  std::vector<Part> fed_parts_;
  // For each fetch and each of its ragged axes, the fed part that has its splits, or -1 if they are
  // fetched. Most ops keep their input's rows, which then need no copy.
  std::vector<std::vector<int>> fed_splits_;
  bool is_dense_ = true;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_RAGGED_SIGNATURE_H_
