#include "sluice/ops/primitives/scalar_op.h"

#include <array>
#include <cstddef>

namespace sluice::ir {
namespace {

constexpr DTypeSet kFloat{DType::kFloat32, DType::kFloat64};
constexpr DTypeSet kInteger = kIndices | DTypeSet{DType::kUint32, DType::kUint64};
constexpr DTypeSet kReal = kFloat | kInteger;
constexpr DTypeSet kInexact = kFloat | kComplexes;
constexpr DTypeSet kNumber = kReal | kComplexes;
constexpr DTypeSet kBits = kInteger | DType::kBool;

// In the order of the enumeration.
constexpr auto kOps = std::to_array<ScalarOpInfo>({
    {"cast", 1, kNumbers | DType::kBool},
    {"neg", 1, kNumber},
    {"abs", 1, kNumber, ScalarOpInfo::kRealPart},
    {"floor", 1, kFloat},
    {"ceil", 1, kFloat},
    {"round", 1, kFloat},
    {"sqrt", 1, kInexact},
    {"rsqrt", 1, kInexact},
    {"exp", 1, kInexact},
    {"expm1", 1, kInexact},
    {"log", 1, kInexact},
    {"log1p", 1, kInexact},
    {"sin", 1, kInexact},
    {"cos", 1, kInexact},
    {"tanh", 1, kInexact},
    {"erf", 1, kFloat},
    {"not", 1, kBits},
    {"real", 1, kComplexes, ScalarOpInfo::kRealPart},
    {"imag", 1, kComplexes, ScalarOpInfo::kRealPart},
    {"add", 2, kNumber},
    {"sub", 2, kNumber},
    {"mul", 2, kNumber},
    {"div", 2, kNumber},
    {"rem", 2, kReal},
    {"pow", 2, kNumber},
    {"atan2", 2, kFloat},
    {"max", 2, kReal},
    {"min", 2, kReal},
    {"and", 2, kBits},
    {"or", 2, kBits},
    {"xor", 2, kBits},
    {"equal", 2, kNumber | DTypeSet{DType::kBool, DType::kString}, ScalarOpInfo::kBool},
    {"less", 2, kReal, ScalarOpInfo::kBool},
    {"less_equal", 2, kReal, ScalarOpInfo::kBool},
    {"complex", 2, kFloat, ScalarOpInfo::kComplexPair},
    {"select", 3, kTensorTypes},
});
static_assert(kOps.size() == static_cast<std::size_t>(ScalarOp::kSelect) + 1);

}  // namespace

const ScalarOpInfo& Info(ScalarOp op) { return kOps[static_cast<std::size_t>(op)]; }

}  // namespace sluice::ir
