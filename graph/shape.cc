#include "sluice/graph/shape.h"

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice {

using internal::InvalidArgument;

Shape::Shape(std::span<const std::int64_t> dims) : rank_(static_cast<int>(dims.size())) {
  if (dims.size() > kMaxRank) {
    throw InvalidArgument("a shape has ", dims.size(), " dimensions, and the limit is ", kMaxRank);
  }
  for (const std::int64_t size : dims) {
    if (size < kOpen) throw InvalidArgument("a dimension cannot have size ", size);
  }
  if (rank_ > kInlineRank) {
    many_.assign(dims.begin(), dims.end());
  } else {
    std::ranges::copy(dims, few_.begin());
  }
}

Shape::Shape(std::initializer_list<std::int64_t> dims)
    : Shape(std::span(dims.begin(), dims.size())) {}

Shape::Shape(const std::vector<std::int64_t>& dims) : Shape(std::span(dims)) {}

Shape Shape::Unknown() {
  Shape shape;
  shape.rank_ = -1;
  return shape;
}

std::int64_t Shape::operator[](int axis) const {
  if (axis < -rank_ || axis >= rank_) throw InvalidArgument("shape ", *this, " has no axis ", axis);
  return dims()[axis < 0 ? axis + rank_ : axis];
}

bool Shape::is_fully_known() const { return has_rank() && std::ranges::count(dims(), kOpen) == 0; }

std::int64_t Shape::num_elements() const {
  if (!is_fully_known()) throw InvalidArgument("shape ", *this, " is not fully known");
  if (std::ranges::count(dims(), 0) > 0) return 0;
  std::int64_t count = 1;
  for (const std::int64_t size : dims()) {
    if (__builtin_mul_overflow(count, size, &count)) {
      throw internal::Failure(ErrorCode::kResourceExhausted, "shape ", *this,
                              " is too large to count in 64 bits");
    }
  }
  return count;
}

bool Shape::IsCompatibleWith(const Shape& other) const {
  const auto agree = [](std::int64_t a, std::int64_t b) {
    return a == b || a == kOpen || b == kOpen;
  };
  return !has_rank() || !other.has_rank() || std::ranges::equal(dims(), other.dims(), agree);
}

bool operator==(const Shape& a, const Shape& b) {
  return a.rank_ == b.rank_ && std::ranges::equal(a.dims(), b.dims());
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  if (!shape.has_rank()) return out << "(...)";
  std::vector<std::string> sizes;
  for (const std::int64_t size : shape.dims()) {
    sizes.push_back(size == Shape::kOpen ? "?" : std::to_string(size));
  }
  return out << '(' << internal::Join(sizes) << ')';
}

}  // namespace sluice
