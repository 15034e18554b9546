#include "sluice/runtime/ragged_signature.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

constexpr int kFetched = -1;

// The position among `feeds` of the tensor that bundles hand on as `edge`.
int FeedBehind(Edge edge, const std::vector<Edge>& feeds) {
  while (true) {
    const auto found = std::ranges::find(feeds, edge);
    if (found != feeds.end()) return static_cast<int>(found - feeds.begin());
    if (Edge{edge.node}.type().ragged_rank == 0) return kFetched;
    edge = edge.node->inputs[edge.index];
  }
}

}  // namespace

RaggedSignature::RaggedSignature(std::vector<Edge>& feeds, std::vector<Edge>& fetches)
    : feeds_(std::exchange(feeds, {})) {
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    const Edge& feed = feeds_[i];
    const int ragged_rank = feed.type().ragged_rank;
    is_dense_ &= ragged_rank == 0;
    feeds.push_back(ragged_rank == 0 ? feed : Edge{feed.node, 1});
    for (int axis = 0; axis < ragged_rank; ++axis) feeds.push_back({feed.node, axis + 2});
    for (int axis = 0; axis <= ragged_rank; ++axis) fed_parts_.push_back({i, axis});
  }
  for (const Edge& fetch : std::exchange(fetches, {})) {
    const int ragged_rank = fetch.type().ragged_rank;
    is_dense_ &= ragged_rank == 0;
    fetches.push_back(ragged_rank == 0 ? fetch : Edge{fetch.node, 1});
    std::vector<int>& sources = fed_splits_.emplace_back();
    for (int axis = ragged_rank - 1; axis >= 0; --axis) {
      const Edge splits{fetch.node, axis + 2};
      if (sources.emplace_back(FeedBehind(splits, feeds)) == kFetched) fetches.push_back(splits);
    }
  }
}

std::vector<Tensor> RaggedSignature::TakeApart(std::span<const Tensor> feeds) const {
  std::vector<Tensor> parts;
  parts.reserve(2 * feeds.size());
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    const TensorType& type = feeds_[i].type();
    const Tensor& feed = feeds[i];
    const bool fits = type.ragged_rank == 0 ||
                      (type.dtype == feed.dtype() && type.shape.IsCompatibleWith(feed.shape()));
    if (!fits || type.ragged_rank != feed.ragged_rank()) {
      throw feeds_[i].node->Blame(
          InvalidArgument("it was fed a tensor of dtype ", feed.dtype(), ", shape ", feed.shape(),
                          " and ragged rank ", feed.ragged_rank(), ", but needs dtype ", type.dtype,
                          ", shape ", type.shape, " and ragged rank ", type.ragged_rank));
    }
    parts.push_back(feed.flat_values());
    for (const Tensor* level = &feed; level->ragged_rank() > 0; level = &level->row_values()) {
      parts.push_back(level->row_splits());
    }
  }
  return parts;
}

Tensor RaggedSignature::Cut(const Tensor& values, Part splits, std::span<const Tensor> feeds) {
  const Tensor* level = &feeds[splits.feed];
  if (splits.axis == 0) return Tensor::FromRowSplits(values, level->flat_values().Owned());
  for (int axis = 1; axis < splits.axis; ++axis) level = &level->row_values();
  return level->row_splits().is_borrowed()
             ? Tensor::FromRowSplits(values, level->row_splits().Clone())
             : level->WithRowValues(values);
}

std::vector<Tensor> RaggedSignature::PutTogether(std::span<const Tensor> feeds,
                                                 std::vector<Tensor> fetched) const {
  std::vector<Tensor> results;
  results.reserve(fed_splits_.size());
  auto next = fetched.begin();
  for (const std::vector<int>& sources : fed_splits_) {
    Tensor& result = results.emplace_back(std::move(*next++));
    for (const int source : sources) {
      result = source == kFetched ? Tensor::FromRowSplits(result, *next++)
                                  : Cut(result, fed_parts_[source], feeds);
    }
  }
  return results;
}

}  // namespace sluice::internal
