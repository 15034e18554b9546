#ifndef SLUICE_GRAPH_SHAPE_H_
#define SLUICE_GRAPH_SHAPE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <vector>

namespace sluice {

// The sizes of a tensor's dimensions. `{}` is a scalar's shape. In a graph a dimension may be left
// open (-1), and so may the rank; a Tensor's shape is open only along ragged axes.
class Shape {
 public:
  // The size of a dimension that is not known until a run, or that is ragged.
  static constexpr std::int64_t kOpen = -1;
  static constexpr int kMaxRank = 32;

  Shape() = default;
  // Throws for a size below -1, or more than kMaxRank dimensions.
  Shape(std::initializer_list<std::int64_t> dims);
  Shape(const std::vector<std::int64_t>& dims);
  explicit Shape(std::span<const std::int64_t> dims);

  // Any shape, of any rank.
  static Shape Unknown();

  // False only for Unknown(). The sizes may still be open.
  bool has_rank() const { return rank_ >= 0; }
  // The number of dimensions, or -1 if it is unknown.
  int rank() const { return rank_; }
  // Empty if the rank is unknown.
  std::span<const std::int64_t> dims() const {
    if (rank_ > kInlineRank) return {many_.data(), many_.size()};
    return {few_.data(), static_cast<std::size_t>(has_rank() ? rank_ : 0)};
  }
  // The size of `axis`, which counts from the end if negative. Throws if there is no such axis.
  std::int64_t operator[](int axis) const;

  // Whether the rank is known and no dimension is open.
  bool is_fully_known() const;
  // Throws unless the shape is fully known and the count fits in 63 bits.
  std::int64_t num_elements() const;
  // Whether one tensor could have both shapes.
  bool IsCompatibleWith(const Shape& other) const;

  friend bool operator==(const Shape& a, const Shape& b);

 private:
  static constexpr int kInlineRank = 5;

  int rank_ = 0;
  std::array<std::int64_t, kInlineRank> few_{};
  std::vector<std::int64_t> many_;
};

// Prints "()", "(3)", "(?, 784)" or "(...)" for an unknown rank.
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace sluice

#endif  // SLUICE_GRAPH_SHAPE_H_
