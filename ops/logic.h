// Element-wise comparisons, logic and choices. Operands are broadcast against one another as in
// NumPy.
#ifndef SLUICE_OPS_LOGIC_H_
#define SLUICE_OPS_LOGIC_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Compare tensors of any one dtype, giving bools. NaN equals nothing.
Output Equal(const Operand& x, const Operand& y, std::string_view name = {});
Output NotEqual(const Operand& x, const Operand& y, std::string_view name = {});
// Order real numbers, giving bools. All are false for NaN.
Output Less(const Operand& x, const Operand& y, std::string_view name = {});
Output LessEqual(const Operand& x, const Operand& y, std::string_view name = {});
Output Greater(const Operand& x, const Operand& y, std::string_view name = {});
Output GreaterEqual(const Operand& x, const Operand& y, std::string_view name = {});

// Logic on bools.
Output LogicalAnd(const Operand& x, const Operand& y, std::string_view name = {});
Output LogicalOr(const Operand& x, const Operand& y, std::string_view name = {});
Output LogicalNot(const Operand& x, std::string_view name = {});

// Logic on the bits of integers. Invert() flips them all.
Output BitwiseAnd(const Operand& x, const Operand& y, std::string_view name = {});
Output BitwiseOr(const Operand& x, const Operand& y, std::string_view name = {});
Output BitwiseXor(const Operand& x, const Operand& y, std::string_view name = {});
Output Invert(const Operand& x, std::string_view name = {});

// `if_true` where the bool `condition` is true, and `if_false` elsewhere. Both are computed.
Output Select(const Operand& condition, const Operand& if_true, const Operand& if_false,
              std::string_view name = {});

// There is no == or != here: on Outputs, those tell whether two handles are the same tensor.
Output operator<(const Operand& x, const Operand& y);
Output operator<=(const Operand& x, const Operand& y);
Output operator>(const Operand& x, const Operand& y);
Output operator>=(const Operand& x, const Operand& y);

// Logical for bools, and bitwise for integers.
Output operator&(const Operand& x, const Operand& y);
Output operator|(const Operand& x, const Operand& y);
Output operator^(const Operand& x, const Operand& y);
Output operator~(const Operand& x);
// For bools only.
Output operator!(const Operand& x);

}  // namespace sluice

#endif  // SLUICE_OPS_LOGIC_H_
