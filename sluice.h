// Sluice: a deferred computational-graph engine. This header is the whole public API.
#ifndef SLUICE_SLUICE_H_
#define SLUICE_SLUICE_H_

// IWYU pragma: begin_exports
#include "sluice/graph/dtype.h"
#include "sluice/graph/error.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/formats/npy.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/activations.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/control_flow.h"
#include "sluice/ops/convolution.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/gradients.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/linear_algebra.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/normalization.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/pooling.h"
#include "sluice/ops/rearranging.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sources.h"
#include "sluice/ops/variable.h"
#include "sluice/runtime/session.h"
// IWYU pragma: end_exports

#endif  // SLUICE_SLUICE_H_
