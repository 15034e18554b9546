// Parts of a tensor of any dtype, and the indices of Output::operator[]:
//
//   x[1]                              NumPy's x[1]
//   x[Slice{1, -1}]                   x[1:-1]
//   x[{Slice{}, Slice{.step = -1}}]   x[:, ::-1]
//   x[{kEllipsis, t, kNewAxis}]       x[..., t, None], for a scalar integer Output t
#ifndef SLUICE_OPS_SLICING_H_
#define SLUICE_OPS_SLICING_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <source_location>
#include <string_view>
#include <variant>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// A number, or a scalar integer tensor. A negative position counts from the end.
using Position = std::variant<std::int64_t, Output>;

// The entries begin, begin + step... up to but not including `end`. The bounds are clamped to the
// axis, and one that is left out is as far as the axis goes. The step is 1 unless given.
struct Slice {
  std::optional<Position> begin = std::nullopt;
  std::optional<Position> end = std::nullopt;
  std::optional<Position> step = std::nullopt;
};

// Tags that select a constructor of Index. Write the constants below.
struct Ellipsis {};
struct NewAxis {};
// All of as many axes as the other indices leave over.
inline constexpr Ellipsis kEllipsis;
// Inserts an axis of size 1.
inline constexpr NewAxis kNewAxis;

// What to take along an axis. A position takes one entry and removes the axis, and it is an error
// if there is no such entry. An Index also notes the caller's line, for errors.
class Index {
 public:
  using Choice = std::variant<Position, Slice, Ellipsis, NewAxis>;
  using Location = std::source_location;

  // These are implicit, so that each can stand between the brackets of `x[...]`.
  template <std::integral T>
  Index(T position, Location location = Location::current())
      : Index(location, static_cast<std::int64_t>(position)) {}
  Index(Output position, Location location = Location::current());
  Index(Slice slice, Location location = Location::current());
  Index(Ellipsis all, Location location = Location::current());
  Index(NewAxis axis, Location location = Location::current());

  const Choice& choice() const { return choice_; }
  const Location& location() const { return location_; }

 private:
  Index(Location location, std::int64_t position);

  Choice choice_;
  Location location_;
};

// The block that starts at the position `begin` and has the shape `size`, where -1 means the rest
// of an axis. It must lie within `x`.
Output SliceOf(const Operand& x, const Operand& begin, const Operand& size,
               std::string_view name = {});

// Bit i of a mask applies to entry i of the three vectors.
struct StridedSliceOptions {
  // The bound is left out.
  std::int64_t begin_mask = 0;
  std::int64_t end_mask = 0;
  // The entry is kEllipsis, kNewAxis, or the one position `begin`.
  std::int64_t ellipsis_mask = 0;
  std::int64_t new_axis_mask = 0;
  std::int64_t shrink_axis_mask = 0;
  std::string_view name;
};

// Indexing in the form that graph files hold: entry i of the vectors is index i, a Slice unless a
// mask says otherwise. operator[] is easier to read.
Output StridedSlice(const Operand& x, const Operand& begin, const Operand& end,
                    const Operand& strides, const StridedSliceOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SLICING_H_
