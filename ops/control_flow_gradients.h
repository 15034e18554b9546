// The gradient rules of the ops that hold functions. Internal to the library.
//
// A gradient needs values from inside the function, so each rule copies the function, builds the
// gradient against the copy, and makes the copy take the node's place.
#ifndef SLUICE_OPS_CONTROL_FLOW_GRADIENTS_H_
#define SLUICE_OPS_CONTROL_FLOW_GRADIENTS_H_

#include "sluice/ops/backprop.h"

namespace sluice::internal {

void CallGradient(Backprop& op);
void BranchGradient(Backprop& op);
void LoopGradient(Backprop& op);

// IdentityN's: the function that CustomGradient() gave it, or else PassGradient.
void CustomOrPassGradient(Backprop& op);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_CONTROL_FLOW_GRADIENTS_H_
