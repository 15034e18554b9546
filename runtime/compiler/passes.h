// The passes from an expanded program to one that a plan can run, in the order they are applied.
// Each is in the file of its name, takes time linear in the program, and leaves the bodies of If
// and While to its caller.
#ifndef SLUICE_RUNTIME_COMPILER_PASSES_H_
#define SLUICE_RUNTIME_COMPILER_PASSES_H_

#include "sluice/ops/primitives/program.h"
#include "sluice/runtime/compiler/expand.h"
#include "sluice/runtime/device.h"

namespace sluice::compiler {

// Keeps one of each set of equal small constants, and of equal instructions on equal inputs.
void MergeDuplicates(ir::Program& program);

// Drops the instructions that neither lead to a result nor can fail the run, and unused constants.
// It also goes into If and While, to drop the values that they pass on for nothing.
void RemoveDeadCode(ir::Program& program);

// Computes on `host` whatever follows from constants alone, unless it would take more memory than
// they do.
void FoldConstants(ir::Program& program, internal::Device& host);

// Where each iteration of a loop multiplies a few rows of a sequence by the same weights, as a
// recurrent layer does, multiplies the whole sequence before the loop. It changes the loop's body.
void HoistProducts(ir::Program& program);

// Moves a scale, bias, residual and clamp into the float32 matmul or convolution before them. The
// scale goes into the weights, so FoldConstants must follow.
void FuseEpilogues(ir::Program& program);

// Where a Relu is followed by a maximum pooling, takes the Relu's gradient, and a bias's, on the
// pooled images, which are smaller.
void MaskPooledGradients(ir::Program& program);

// Lets the CPU's scatters read rows that repeat, as in the gradient of a sum of embeddings, without
// a copy for each index.
void ScatterRepeatedRows(ir::Program& program);

// Where a few additions and multiplications of one large array are needed again beyond a matmul or
// convolution, as in a backward pass, computes them again rather than storing them. Likewise for
// each use of one that spreads small arrays over a large one, as for all pairs of points.
void RecomputeCheapMaps(ir::Program& program);

// Copies where needed, so that each result is a whole buffer of its own that an instruction writes
// to memory given to it.
void IsolateResults(ir::Program& program);

// Turns every Map and Reduce into a Loop, merging as many as can share one pass over memory.
void FuseLoops(ir::Program& program);

// Makes a RowUpdate of a loop that changes gathered rows of tables and the scatters that put them
// back, as in a sparse optimizer.
void FuseRowUpdates(ir::Program& program);

// Joins the CPU's convolutions and poolings into Pipelines where the image between two of them
// would not fit the cache, and nothing else reads it.
void FormPipelines(ir::Program& program);

// Arranges for variables to be overwritten by the last instructions, after everything that can fail
// or reads their old values, and marks those updates as in place. A value that is only scattered
// into shares the buffer of the result, so this pass comes last: that buffer is written repeatedly.
void UpdateInPlace(Module& module, int feeds);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_PASSES_H_
