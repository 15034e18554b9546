// The operations that all ops expand into. A device implements these and nothing else.
//
// An instruction applies a primitive to input and output views. Outputs are dense unless the
// primitive says otherwise, and any size may be 0. Strings are std::string_view elements, which are
// moved like any other 16 bytes.
#ifndef SLUICE_OPS_PRIMITIVES_PRIMITIVES_H_
#define SLUICE_OPS_PRIMITIVES_PRIMITIVES_H_

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/scalar_op.h"
#include "sluice/ops/primitives/size.h"

namespace sluice::ir {

struct Program;

namespace prim {

// ---- Emitted by ops, and turned into a Loop before a device sees them.

// One scalar operation on inputs of the output's shape. A kCast to the same dtype is a copy.
struct Map {
  ScalarOp op;

  friend bool operator==(const Map&, const Map&) = default;
};

// Combines the input along its last `axes` axes with kAdd, kMul, kMax, kMin, kAnd or kOr.
struct Reduce {
  ScalarOp op;
  int axes;

  friend bool operator==(const Reduce&, const Reduce&) = default;
};

// ---- Run by a device.

// One value in a Loop. It refers only to earlier terms.
struct Term {
  enum Kind : std::uint8_t {
    kLoad,    // The input numbered args[0].
    kMap,     // `op` of the terms in `args`.
    kReduce,  // The term args[0] combined with `op` over a row. An empty row gives op's identity.
  };

  Kind kind;
  ScalarOp op;
  DType dtype;
  std::array<int, 3> args;

  // The terms that it reads.
  std::span<const int> operands() const {
    return std::span(args).first(kind == kLoad ? 0 : kind == kReduce ? 1 : Info(op).arity);
  }

  friend bool operator==(const Term&, const Term&) = default;
};

// Whether any term reads a reduction, so that their Loop goes over its inputs more than once.
bool ReadsReductions(std::span<const Term> terms);

// A fused element-wise expression, with reductions. The last `row_axes` axes of `shape` make up a
// row. Each input and output is a view of any strides, whose shape is either all of `shape`, or
// `shape` without the row's axes: one value for each row. Reductions give such values, and so do
// operations on them alone; they are repeated along the row where they meet the others.
//
// A Loop with no terms but loads is a strided copy, of any dtype. If `row_axes` is 0, an output may
// occupy the very memory of an input that has its layout. On the CPU, so may an output of the whole
// shape if no term reads a reduction.
struct Loop {
  Sizes shape;
  int row_axes = 0;
  std::vector<Term> terms;
  // The term that each output receives.
  std::vector<int> stores;

  friend bool operator==(const Loop&, const Loop&) = default;
};

// Copies input i to output i, in order. The outputs are windows, of any strides, that together
// cover one buffer.
struct Assemble {
  friend bool operator==(const Assemble&, const Assemble&) = default;
};

// The int32 or int64 vector 0, 1, 2...
struct Iota {
  friend bool operator==(const Iota&, const Iota&) = default;
};

// From dense values (batch, outer, n, inner) and dense int32 or int64 indices (batch, m), gives
// (batch, outer, m, inner). If an index is outside [0, n), the CPU throws, naming it; a GPU gives
// zeros, and the compiler adds a Check.
struct Gather {
  friend bool operator==(const Gather&, const Gather&) = default;
};

// A copy of dense values (n, inner), into which the rows of dense updates (m, inner) are combined,
// in order, at dense int32 or int64 indices (m). The inputs are values, indices and updates. `op`
// is kAdd, kMul, kDiv, kMax or kMin for numbers of at least 32 bits that it takes, or kCast, which
// replaces rows of any dtype. An index outside [0, n) is skipped, so it cannot fail. The output may
// occupy the very memory of the values, and then only those rows are touched. On the CPU the
// updates may be (m / k, inner), and then each serves k indices in turn.
struct Scatter {
  ScalarOp op;
  // Whether the op that emits it has made sure that no index comes twice.
  bool distinct = false;
  friend bool operator==(const Scatter&, const Scatter&) = default;
};

// The running kAdd or kMul, each element included, along the middle axis of a dense (outer, n,
// inner). For any number of at least 32 bits.
struct Scan {
  ScalarOp op;
  friend bool operator==(const Scan&, const Scan&) = default;
};

// For each row of dense real numbers (rows, n) of at least 32 bits, the int64 positions (rows, k)
// of its k <= n first in sorted order. Ties keep their order, and NaN is above every number.
struct Sort {
  bool descending;
  friend bool operator==(const Sort&, const Sort&) = default;
};

// A vector of Philox4x32-10's output. The input is three int64s: the key, and the low and high
// halves of the counter of the first block of four words. A uint32 output gets the words. A float32
// is the low 23 bits of a word over 2^23, and a float64 the low 52 bits of a pair of words, the
// high one first, over 2^52.
struct Random {
  friend bool operator==(const Random&, const Random&) = default;
};

// The discrete Fourier transform of each row of dense complex numbers (rows, n). Input 1 is the n
// powers of the root of unity that it turns by. It takes Stockham's steps: one of radix r, after
// others whose product is s, makes y[p, k, q] the sum over j of x[j, p, q] root^(k s (j n / s / r +
// p)), where j and k are below r, and q is below s.
struct Fourier {
  // Their product is n, and each is at least 2.
  std::vector<std::int64_t> radices;
  friend bool operator==(const Fourier&, const Fourier&) = default;
};

// What a float32 Matmul or Convolution does to its result, in this order. The bias and the residual
// follow the two operands among the inputs.
struct Epilogue {
  // Adds a dense vector along the last axis.
  bool bias = false;
  // Adds a dense array of the output's shape.
  bool residual = false;
  // Clamps, and keeps NaN.
  float lower = -std::numeric_limits<float>::infinity();
  float upper = std::numeric_limits<float>::infinity();

  friend bool operator==(const Epilogue&, const Epilogue&) = default;
};

// (batch..., m, k) times (batch..., k, n), for any number of at least 32 bits. Batch axes may have
// any strides that are not negative. In each matrix, either rows or columns are dense and do not
// overlap.
struct Matmul {
  Epilogue epilogue;

  friend bool operator==(const Matmul&, const Matmul&) = default;
};

// How a window moves along one spatial axis. Output i starts at input i * stride - pad, and may
// hang over either end of the input.
struct Slide {
  Size extent;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  Size pad;

  friend bool operator==(const Slide&, const Slide&) = default;
};

// Correlates a dense (batch, spatial..., channels) with a dense (extents..., channels / groups,
// filters), over one to three spatial axes, giving (batch, spatial..., filters). Filter f reads
// group f / (filters / groups). For any real number of at least 32 bits.
struct Convolution {
  std::vector<Slide> slides;
  Epilogue epilogue;

  friend bool operator==(const Convolution&, const Convolution&) = default;
};

// The largest value (NaN if any is), or the mean, of each window of a dense (batch, spatial...,
// channels), over one to three spatial axes. Padding does not count, and dilations are 1. For any
// real number of at least 32 bits.
struct Pooling {
  enum Kind : std::uint8_t { kMax, kMean };

  Kind kind;
  std::vector<Slide> slides;

  friend bool operator==(const Pooling&, const Pooling&) = default;
};

// The gradient of a Convolution for its filters, from its dense input and the dense gradient of its
// output. The output has the filters' shape, which tells the groups. For float32 and float64.
struct FilterGradient {
  std::vector<Slide> slides;
  friend bool operator==(const FilterGradient&, const FilterGradient&) = default;
};

// The gradient of a Pooling for its input. Input 0 is the dense gradient of its output. For kMax,
// input 1 is the pooled tensor, and a window's gradient goes to its first largest element, or to
// its first NaN. For float32 and float64. On the CPU, if each element is in just one window, the
// output may occupy the very memory of the pooled tensor.
struct PoolingGradient {
  Pooling::Kind kind;
  std::vector<Slide> slides;
  friend bool operator==(const PoolingGradient&, const PoolingGradient&) = default;
};

// Convolutions and poolings of float32 images, each of the result of the one before, for the CPU
// only. The inputs are the first stage's images, and then the other inputs of each stage in turn.
// Only the size of the batch may be symbolic.
struct Pipeline {
  struct Stage {
    std::variant<Convolution, Pooling> primitive;
    int other_inputs;
    // The height, width and channels of its result.
    std::array<std::int64_t, 3> shape;
  };
  std::vector<Stage> stages;
};

// A Loop without rows, for the CPU only, that replaces some rows of tables. Entry i of its first
// axis stands for row indices[i] of each table. The indices are the last input, and are distinct
// and in range. Each output is a whole table, dense (n, inner), and may occupy the memory of its
// input.
struct RowUpdate : Loop {
  // For each output, the input that is the table before.
  std::vector<int> tables;
};

// ---- Run on the host, by the plan itself.

// Copies a whole buffer from the host to the instruction's device, or back.
struct Transfer {};

// Writes sizes to an int32, int64 or bool output.
struct WriteSizes {
  Sizes sizes;

  friend bool operator==(const WriteSizes&, const WriteSizes&) = default;
};

// Gives the symbols that the instruction defines the values of a dense int32 or int64 input.
struct ReadSizes {};

// Fails with `message` if `condition` is 0. Each "{}" there stands for the next of `arguments`.
struct Require {
  Size condition;
  std::string message;
  std::vector<std::variant<Size, Sizes>> arguments;
};

// Fails with `message` unless input 0, a bool scalar, is true. Each "{}" there stands for the next
// of the other inputs, which are dense.
struct Check {
  std::string message;
};

// Calls a function on dense inputs, which it only borrows. Its results are the outputs, and
// strings in them are its own or views of the inputs' strings.
struct HostCall {
  using Function = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

  Function function;
};

// Input 0 is a bool scalar that picks a branch, 0 for true, and the rest are the parameters of the
// first branch and then of the second. The branch's results are the outputs.
struct If {
  std::array<std::shared_ptr<Program>, 2> branches;
};

// The inputs are the body's parameters, after a bool scalar that says whether to start. The body's
// results are a bool scalar that says whether to go on, then the next values of its first
// parameters. The last of those values are the outputs.
struct While {
  std::shared_ptr<Program> body;
};

}  // namespace prim

using Primitive =
    std::variant<prim::Map, prim::Reduce, prim::Loop, prim::Assemble, prim::Iota, prim::Gather,
                 prim::Scatter, prim::Scan, prim::Sort, prim::Random, prim::Fourier, prim::Matmul,
                 prim::Convolution, prim::Pooling, prim::FilterGradient, prim::PoolingGradient,
                 prim::Pipeline, prim::RowUpdate, prim::Transfer, prim::WriteSizes, prim::ReadSizes,
                 prim::Require, prim::Check, prim::HostCall, prim::If, prim::While>;

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_PRIMITIVES_H_
