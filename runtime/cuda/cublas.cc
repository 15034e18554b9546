// cuBLASLt's matrices are column-major, so ours are their transposes, and it is asked for
// transpose(output) = transpose(b) transpose(a). That also puts the bias along its rows, as it
// wants.

#include "sluice/runtime/cuda/cublas.h"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "sluice/runtime/cuda/stream.h"

namespace sluice::cuda {
namespace {

// What NVIDIA recommends for Hopper and later.
constexpr std::uint64_t kMostWorkspaceBytes = 32 << 20;
constexpr const char* kAction = "describe a matmul to cuBLASLt";

template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

bool IsDouble(DType dtype) { return dtype == DType::kFloat64 || dtype == DType::kComplex128; }

cudaDataType DataTypeOf(DType dtype) {
  if (kComplexes.contains(dtype)) return IsDouble(dtype) ? CUDA_C_64F : CUDA_C_32F;
  return IsDouble(dtype) ? CUDA_R_64F : CUDA_R_32F;
}

// The transposes of the matrices of an array, as an operand.
struct Matrices {
  explicit Matrices(const Array& array) : start(array.start) {
    const CublasLt& cublas = TheCublasLt();
    const bool rows_are_dense = (array.shape[2] == 1 || array.strides[2] == 1) &&
                                (array.shape[1] == 1 || array.strides[1] >= array.shape[2]);
    operation = rows_are_dense ? CUBLAS_OP_N : CUBLAS_OP_T;
    const int dense = rows_are_dense ? 2 : 1;
    const int other = rows_are_dense ? 1 : 2;
    const std::int64_t leading =
        array.shape[other] == 1 ? array.shape[dense] : array.strides[other];
    cublasLtMatrixLayout_t created = nullptr;
    Check(cublas.cublasLtMatrixLayoutCreate(&created, DataTypeOf(array.dtype), array.shape[dense],
                                            array.shape[other], leading),
          kAction);
    layout = {created, cublas.cublasLtMatrixLayoutDestroy};
    if (array.shape[0] == 1) return;
    const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
      Check(cublas.cublasLtMatrixLayoutSetAttribute(created, attribute, &value, sizeof value),
            kAction);
    };
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(array.shape[0]));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, std::int64_t{array.strides[0]});
  }

  Address start;
  cublasOperation_t operation;
  Owned<cublasLtMatrixLayout_t> layout;
};

// The largest power of two, up to 16, that the address of each of the array's matrices is a
// multiple of.
std::uint32_t AlignmentOf(const Array& array) {
  const std::int64_t stride = array.shape[0] == 1 ? 0 : array.strides[0] * SizeOf(array.dtype);
  return std::min(array.start.alignment(), Address{.offset = stride}.alignment());
}

struct Matmul {
  // The bias's address is part of the description, so each run makes its own.
  Owned<cublasLtMatmulDesc_t> Describe(const void* bias) const {
    const CublasLt& cublas = TheCublasLt();
    cublasLtMatmulDesc_t created = nullptr;
    Check(cublas.cublasLtMatmulDescCreate(&created, compute, DataTypeOf(dtype)), kAction);
    Owned<cublasLtMatmulDesc_t> description(created, cublas.cublasLtMatmulDescDestroy);
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
      Check(cublas.cublasLtMatmulDescSetAttribute(created, attribute,
                                                  static_cast<const void*>(&value), sizeof value),
            kAction);
    };
    set(CUBLASLT_MATMUL_DESC_TRANSA, static_cast<std::int32_t>(first.operation));
    set(CUBLASLT_MATMUL_DESC_TRANSB, static_cast<std::int32_t>(second.operation));
    if (epilogue.work.bias) {
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, std::uint32_t{CUBLASLT_EPILOGUE_BIAS});
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    }
    return description;
  }

  void operator()(const internal::Memory& memory) const {
    // The first part of a complex number serves as a real one.
    const std::complex<float> floats[] = {0, 1};
    const std::complex<double> doubles[] = {0, 1};
    const auto scalar = [&](bool is_one) -> const void* {
      if (IsDouble(dtype)) return &doubles[is_one ? 1 : 0];
      return &floats[is_one ? 1 : 0];
    };
    const Address addend = epilogue.work.residual ? epilogue.residual : result.start;
    Check(TheCublasLt().cublasLtMatmul(
              handle, Describe(epilogue.bias.In(memory)).get(), scalar(true),
              first.start.In(memory), first.layout.get(), second.start.In(memory),
              second.layout.get(), scalar(epilogue.work.residual), addend.In(memory),
              result.layout.get(), result.start.In(memory), result.layout.get(), &choice.algo,
              workspace.In(memory), choice.workspaceSize, QueueOf(memory).stream),
          "multiply matrices with cuBLASLt");
  }

  cublasLtHandle_t handle;
  DType dtype;
  cublasComputeType_t compute;
  Matrices first;
  Matrices second;
  Matrices result;
  Epilogue epilogue;
  cublasLtMatmulHeuristicResult_t choice{};
  Address workspace;
};

}  // namespace

bool AddCublasMatmul(Steps& steps, const Array& a, const Array& b, const Array& output,
                     const Epilogue& epilogue) {
  const DType dtype = output.dtype;
  if (kIntegers.contains(dtype) || a.shape[2] == 0 || !steps.gpu().cublas()) {
    return false;
  }
  const bool is_tf32 = steps.allow_tf32() && dtype == DType::kFloat32;
  Matmul matmul{.handle = steps.gpu().cublas(),
                .dtype = dtype,
                .compute = IsDouble(dtype) ? CUBLAS_COMPUTE_64F
                           : is_tf32       ? CUBLAS_COMPUTE_32F_FAST_TF32
                                           : CUBLAS_COMPUTE_32F,
                .first = Matrices(b),
                .second = Matrices(a),
                .result = Matrices(output),
                .epilogue = epilogue};

  const CublasLt& cublas = TheCublasLt();
  cublasLtMatmulPreference_t created = nullptr;
  Check(cublas.cublasLtMatmulPreferenceCreate(&created), kAction);
  const Owned<cublasLtMatmulPreference_t> preference(created,
                                                     cublas.cublasLtMatmulPreferenceDestroy);
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    Check(cublas.cublasLtMatmulPreferenceSetAttribute(created, attribute, &value, sizeof value),
          kAction);
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMostWorkspaceBytes);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, AlignmentOf(b));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, AlignmentOf(a));
  prefer(
      CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
      AlignmentOf(epilogue.work.residual ? Array(dtype, epilogue.residual, output.shape) : output));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, AlignmentOf(output));

  // The heuristic does not read the bias, but takes its alignment from its address.
  const void* const bias = Address{.offset = epilogue.bias.alignment()}.In({});
  int found = 0;
  const cublasStatus_t status = cublas.cublasLtMatmulAlgoGetHeuristic(
      matmul.handle, matmul.Describe(bias).get(), matmul.first.layout.get(),
      matmul.second.layout.get(), matmul.result.layout.get(), matmul.result.layout.get(), created,
      /*requestedAlgoCount=*/1, &matmul.choice, &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  Check(status, "choose a cuBLASLt algorithm");
  if (found == 0 || matmul.choice.state != CUBLAS_STATUS_SUCCESS) return false;
  if (matmul.choice.workspaceSize > 0)
    matmul.workspace = steps.Scratch(matmul.choice.workspaceSize);
  steps.Add(matmul);
  return true;
}

}  // namespace sluice::cuda
