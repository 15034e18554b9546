#include "sluice/graph/formats/tensor_slice.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "sluice/graph/message.h"
#include "sluice/proto/checkpoint.pb.h"

namespace sluice::internal {
namespace {

// LevelDB compares keys as bytes, so TensorFlow writes a number in a way that keeps its order: a
// one for each byte that it takes, and then its two's complement, in the other seven bits of each.
void AppendOrdered(std::int64_t number, std::string& key) {
  const int bytes =
      std::bit_width(static_cast<std::uint64_t>(number < 0 ? ~number : number)) / 7 + 1;
  const absl::uint128 ones = ((absl::uint128(1) << bytes) - 1) << (7 * bytes);
  const absl::uint128 code = absl::uint128(number) ^ ones;
  for (int i = bytes - 1; i >= 0; --i) key += static_cast<char>(code >> (8 * i));
}

}  // namespace

TensorSlice::TensorSlice(const Shape& whole)
    : TensorSlice(whole, std::vector<Extent>(whole.dims().size())) {}

TensorSlice::TensorSlice(const Shape& whole, std::vector<Extent> extents)
    : whole_(whole), extents_(std::move(extents)) {
  bool fits = whole.num_elements() >= 0 && whole.rank() == std::ssize(extents_);
  for (int axis = 0; fits && axis < whole.rank(); ++axis) {
    const std::int64_t start = extents_[axis].start;
    fits = start >= 0 && Length(axis) >= 0 && Length(axis) <= whole[axis] - start;
  }
  if (!fits) throw InvalidArgument("a slice is not inside a tensor of shape ", whole);
}

TensorSlice::TensorSlice(const Shape& whole, const proto::TensorSliceProto& message)
    : TensorSlice(whole, [&] {
        std::vector<Extent> extents;
        for (const auto& extent : message.extent()) {
          extents.push_back({extent.start(), extent.has_length() ? extent.length() : kAll});
        }
        return extents;
      }()) {}

TensorSlice TensorSlice::FromSpec(std::string_view spec) {
  const auto number = [&](std::string_view text) {
    std::int64_t value = 0;
    if (absl::SimpleAtoi(text, &value) && value >= 0) return value;
    throw InvalidArgument("'", spec, "' is not a shape and a slice, such as '10 4 5,5:-'");
  };
  const std::vector<std::string_view> words = absl::StrSplit(spec, ' ');
  std::vector<std::int64_t> dims;
  for (const std::string_view word : std::span(words).first(words.size() - 1))
    dims.push_back(number(word));
  std::vector<Extent> extents;
  for (const std::string_view axis : absl::StrSplit(words.back(), ':', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> range = absl::StrSplit(axis, ',');
    extents.push_back(axis == "-" ? Extent() : Extent{number(range.first), number(range.second)});
  }
  return {dims, std::move(extents)};
}

std::int64_t TensorSlice::Length(int axis) const {
  return extents_[axis].length == kAll ? whole_[axis] : extents_[axis].length;
}

Shape TensorSlice::shape() const {
  std::vector<std::int64_t> dims;
  for (int axis = 0; axis < whole_.rank(); ++axis) dims.push_back(Length(axis));
  return dims;
}

std::string TensorSlice::Spec() const {
  std::vector<std::string> axes;
  for (const auto& [start, length] : extents_)
    axes.push_back(length == kAll ? "-" : Message(start, ",", length));
  return axes.empty() ? "" : Join(whole_.dims(), " ") + " " + Join(axes, ":");
}

void TensorSlice::Encode(proto::TensorSliceProto& message) const {
  for (const auto& [start, length] : extents_) {
    proto::TensorSliceProto::Extent& extent = *message.add_extent();
    extent.set_start(start);
    if (length != kAll) extent.set_length(length);
  }
}

std::string TensorSlice::Key(std::string_view name) const {
  // The zero puts slices before all names. A name ends with 00 01, so its 00 and FF are escaped.
  std::string key(1, '\0');
  for (const char byte : name) {
    key += byte;
    if (byte == '\0' || byte == '\xff') key += static_cast<char>(~byte);
  }
  key += {'\0', '\1'};
  // The rank, after the number of bytes that it takes.
  key += extents_.empty() ? std::string(1, '\0')
                          : std::string{'\1', static_cast<char>(extents_.size())};
  for (const auto& [start, length] : extents_) {
    AppendOrdered(start, key);
    AppendOrdered(length, key);
  }
  return key;
}

TensorSlice::Extent TensorSlice::Shared(const TensorSlice& other, int axis) const {
  const std::int64_t mine = extents_[axis].start;
  const std::int64_t theirs = other.extents_[axis].start;
  const std::int64_t start = std::max(mine, theirs);
  const std::int64_t end = std::min(mine + Length(axis), theirs + other.Length(axis));
  return {start, std::max<std::int64_t>(end - start, 0)};
}

std::int64_t TensorSlice::Overlap(const TensorSlice& other) const {
  std::vector<std::int64_t> dims;
  for (int axis = 0; axis < whole_.rank(); ++axis) dims.push_back(Shared(other, axis).length);
  return Shape(dims).num_elements();
}

void TensorSlice::CopyOverlap(const Tensor& values, const TensorSlice& other,
                              Tensor& target) const {
  const std::size_t size = SizeOf(values.dtype());
  const auto* source = static_cast<const char*>(values.data());
  auto* destination = static_cast<char*>(target.mutable_data());
  const int rank = whole_.rank();
  // `from` and `to` number the rows that the axes before `axis` select.
  const auto copy = [&](const auto& self, int axis, std::int64_t from, std::int64_t to) -> void {
    const auto [start, length] = axis < rank ? Shared(other, axis) : Extent{.length = 1};
    if (axis < rank) {
      from = from * Length(axis) + start - extents_[axis].start;
      to = to * other.Length(axis) + start - other.extents_[axis].start;
    }
    if (axis + 1 >= rank) {
      std::memcpy(destination + to * size, source + from * size, length * size);
      return;
    }
    for (std::int64_t i = 0; i < length; ++i) self(self, axis + 1, from + i, to + i);
  };
  if (Overlap(other) > 0) copy(copy, 0, 0, 0);
}

}  // namespace sluice::internal
