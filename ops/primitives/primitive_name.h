#ifndef SLUICE_OPS_PRIMITIVES_PRIMITIVE_NAME_H_
#define SLUICE_OPS_PRIMITIVES_PRIMITIVE_NAME_H_

#include <string>

#include "sluice/ops/primitives/primitives.h"

namespace sluice::ir {

// What a printed program calls `primitive`, as in "matmul+bias" or "loop{mul add}".
std::string NameOf(const Primitive& primitive);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_PRIMITIVE_NAME_H_
