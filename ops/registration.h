// How a file of ops puts them in the registry. Internal to the library.
#ifndef SLUICE_OPS_REGISTRATION_H_
#define SLUICE_OPS_REGISTRATION_H_

#include <vector>

#include "sluice/graph/op_def.h"

namespace sluice::internal {

// Registers ops when the program starts, giving those with no shape rule the one that follows
// from their expansion:
//
//   const Registration kOps({
//       {.name = "Square", .inputs = {"x: T"}, .outputs = {"y: T"}, .attrs = {{"T", kNumbers}},
//        .expand = [](ir::Expansion& op) -> ir::Values { return {op.input(0) * op.input(0)}; }},
//   });
struct Registration {
  explicit Registration(std::vector<OpDef> ops);
};

// That shape rule, for an op whose own adds to it. It leaves the shapes unknown if the rank of an
// input is.
void InferFromExpansion(Node& node);

// The shape rule of an op that gives one scalar.
void InferScalar(Node& node);

// The expansion and the shape rule of an op whose outputs are its inputs.
std::vector<ir::Value> ExpandForward(ir::Expansion& op);
void InferForward(Node& node);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_REGISTRATION_H_
