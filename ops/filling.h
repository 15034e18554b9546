// Ops that make a tensor from a pattern.
#ifndef SLUICE_OPS_FILLING_H_
#define SLUICE_OPS_FILLING_H_

#include <optional>
#include <source_location>
#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/operand.h"

namespace sluice {

// A tensor of `shape`, an integer vector, with the scalar `value` in every element.
Output Fill(const Operand& shape, const Operand& value, std::string_view name = {});

// Zeros or ones of a fully known shape. The graph holds the shape, and not every element. Zero is
// false or the empty string for those dtypes, and one is true.
Output Zeros(const Graph& graph, DType dtype, const Shape& shape, std::string_view name = {},
             std::source_location location = std::source_location::current());
Output Ones(const Graph& graph, DType dtype, const Shape& shape, std::string_view name = {},
            std::source_location location = std::source_location::current());
// The same, with the dtype and shape of `x`.
Output ZerosLike(const Operand& x, std::string_view name = {});
Output OnesLike(const Operand& x, std::string_view name = {});

// The vector start, start + step... up to but not including `limit`. All are real scalars, and a
// step that is 0 or leads away from the limit is an error.
Output Range(const Operand& start, const Operand& limit, const Operand& step = 1,
             std::string_view name = {});

// `count` evenly spaced floating-point numbers, from the scalar `start` to the scalar `stop`.
Output LinSpace(const Operand& start, const Operand& stop, const Operand& count,
                std::string_view name = {});

struct OneHotOptions {
  // Scalars of one dtype.
  Tensor on = 1.F;
  Tensor off = 0.F;
  // Where the new axis goes; -1 puts it last.
  int axis = -1;
  std::string_view name;
};

// Replaces each index with `depth` elements: `on` at that index, and `off` at the others. An index
// outside [0, depth) gives only `off`.
Output OneHot(const Operand& indices, const Operand& depth, const OneHotOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_FILLING_H_
