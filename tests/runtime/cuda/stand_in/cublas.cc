// cuBLASLt: D = alpha op(A) op(B) + beta C + bias, on column-major matrices, from the descriptors
// alone.

#include <cublasLt.h>

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

#include "sluice/tests/runtime/cuda/stand_in/machine.h"

namespace {

using stand_in::Require;
using Index = std::int64_t;

constexpr std::size_t kWorkspaceBytes = 1024;

// Each attribute has the size and the default that cublasLt.h gives it.
struct Attributes {
  struct Value {
    std::size_t bytes;
    Index value;
  };

  Index operator[](int attribute) const { return values.at(attribute).value; }

  void Set(int attribute, const void* value, std::size_t bytes) {
    Require(values.contains(attribute), "the stand-in does not have this attribute");
    Require(values[attribute].bytes == bytes, "the attribute has another size");
    std::memcpy(&(values[attribute].value = 0), value, bytes);
  }

  std::map<int, Value> values;
};

struct Layout {
  Index batch() const { return attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT]; }
  Index stride() const { return attributes[CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET]; }
  Index reach() const { return (batch() - 1) * stride() + (columns - 1) * leading + rows; }

  cudaDataType type;
  Index rows, columns, leading;
  Attributes attributes{{{CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, {4, 1}},
                         {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, {8, 0}}}};
};

struct Description {
  cublasComputeType_t compute;
  cudaDataType scale;
  Attributes attributes{{{CUBLASLT_MATMUL_DESC_TRANSA, {4, CUBLAS_OP_N}},
                         {CUBLASLT_MATMUL_DESC_TRANSB, {4, CUBLAS_OP_N}},
                         {CUBLASLT_MATMUL_DESC_EPILOGUE, {4, CUBLASLT_EPILOGUE_DEFAULT}},
                         {CUBLASLT_MATMUL_DESC_BIAS_POINTER, {8, 0}}}};
};

struct Preference {
  Attributes attributes{{{CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, {8, 0}},
                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, {4, 256}},
                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, {4, 256}},
                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, {4, 256}},
                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, {4, 256}}}};
};

template <typename T>
T& As(void* handle) {
  return *static_cast<T*>(handle);
}

struct Product {
  bool IsTransposed(cublasLtMatmulDescAttributes_t which) const {
    return description.attributes[which] == CUBLAS_OP_T;
  }
  bool has_bias() const {
    return description.attributes[CUBLASLT_MATMUL_DESC_EPILOGUE] == CUBLASLT_EPILOGUE_BIAS;
  }
  Index depth() const { return IsTransposed(CUBLASLT_MATMUL_DESC_TRANSA) ? a.rows : a.columns; }

  void Validate() const {
    const bool flips_a = IsTransposed(CUBLASLT_MATMUL_DESC_TRANSA);
    const bool flips_b = IsTransposed(CUBLASLT_MATMUL_DESC_TRANSB);
    Require(
        (flips_a ? a.columns : a.rows) == d.rows && (flips_b ? b.rows : b.columns) == d.columns &&
            (flips_b ? b.columns : b.rows) == depth() && c.rows == d.rows && c.columns == d.columns,
        "the sizes do not match");
    Require(d.batch() <= 65535, "some of the real kernels do not take so large a batch");
    for (const Layout* layout : {&a, &b, &c, &d}) {
      Require(layout->type == description.scale && layout->batch() == d.batch(),
              "the types or batches differ");
    }
    const bool is_double = d.type == CUDA_R_64F || d.type == CUDA_C_64F;
    Require(is_double == (description.compute == CUBLAS_COMPUTE_64F),
            "the compute type does not suit");
  }

  Description description;
  Layout a, b, c, d;
};

struct Operands {
  const void *a, *b, *c, *d, *bias, *workspace;
};

template <typename T>
void Multiply(int device, const Product& product, const Operands& at, T alpha, T beta) {
  const auto find = [&](const void* address, Index count) {
    return static_cast<T*>(stand_in::Resolve(device, address, count * sizeof(T)));
  };
  // op(X) of one matrix of the batch, packed.
  const auto pack = [&](const void* address, const Layout& layout, bool flips, Index batch) {
    const T* const x = find(address, layout.reach()) + batch * layout.stride();
    std::vector<T> packed(layout.rows * layout.columns);
    for (Index j = 0; j < layout.columns; ++j) {
      for (Index i = 0; i < layout.rows; ++i) {
        T value = x[i + j * layout.leading];
        if constexpr (std::is_same_v<T, float>) {
          if (product.description.compute != CUBLAS_COMPUTE_32F)
            value = stand_in::RoundToTf32(value);
        }
        packed[flips ? j + i * layout.columns : i + j * layout.rows] = value;
      }
    }
    return packed;
  };
  std::memset(stand_in::Resolve(device, at.workspace, kWorkspaceBytes), 0xFF, kWorkspaceBytes);
  const Index rows = product.d.rows;
  const Index depth = product.depth();
  const T* const c = find(at.c, product.c.reach());
  const T* const bias = product.has_bias() ? find(at.bias, rows) : nullptr;
  T* const d = find(at.d, product.d.reach());
  for (Index batch = 0; batch < product.d.batch(); ++batch) {
    const auto a = pack(at.a, product.a, product.IsTransposed(CUBLASLT_MATMUL_DESC_TRANSA), batch);
    const auto b = pack(at.b, product.b, product.IsTransposed(CUBLASLT_MATMUL_DESC_TRANSB), batch);
    for (Index j = 0; j < product.d.columns; ++j) {
      std::vector<T> sums(rows);
      for (Index k = 0; k < depth; ++k) {
        for (Index i = 0; i < rows; ++i) sums[i] += a[i + k * rows] * b[k + j * depth];
      }
      for (Index i = 0; i < rows; ++i) {
        T value = alpha * sums[i];
        if (beta != T(0)) value += beta * c[batch * product.c.stride() + i + j * product.c.leading];
        if (bias != nullptr) value += bias[i];
        d[batch * product.d.stride() + i + j * product.d.leading] = value;
      }
    }
  }
}

template <typename T>
void QueueProduct(CUstream stream, const Product& product, const Operands& at, const void* alpha,
                  const void* beta) {
  stand_in::Queue(stream,
                  std::bind_front(Multiply<T>, stand_in::CurrentDevice(), product, at,
                                  *static_cast<const T*>(alpha), *static_cast<const T*>(beta)));
}

cublasStatus_t Call(const char* name, const std::function<void()>& body) {
  return stand_in::Serve(name, body) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

template <typename Handle, typename T>
cublasStatus_t Create(Handle* handle, T object) {
  *handle = reinterpret_cast<Handle>(new T(std::move(object)));
  return CUBLAS_STATUS_SUCCESS;
}

template <typename T>
cublasStatus_t Destroy(void* handle) {
  delete &As<T>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return Call(__func__, [&] { Create(handle, stand_in::CurrentDevice()); });
}

const char* cublasLtGetStatusString(cublasStatus_t /*status*/) { return "the stand-in refuses"; }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  return Create(handle, Description{compute, scale});
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) {
  return Destroy<Description>(handle);
}
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, std::size_t bytes) {
  return Call(__func__, [&] { As<Description>(handle).attributes.Set(attribute, value, bytes); });
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type,
                                          std::uint64_t rows, std::uint64_t columns,
                                          Index leading) {
  return Call(__func__, [&] {
    const Layout layout{type, static_cast<Index>(rows), static_cast<Index>(columns), leading};
    Require(rows > 0 && columns > 0 && leading >= layout.rows, "the matrix is empty or overlaps");
    Create(handle, layout);
  });
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) {
  return Destroy<Layout>(handle);
}
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, std::size_t bytes) {
  return Call(__func__, [&] { As<Layout>(handle).attributes.Set(attribute, value, bytes); });
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* handle) {
  return Create(handle, Preference());
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t handle) {
  return Destroy<Preference>(handle);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t handle,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, std::size_t bytes) {
  return Call(__func__, [&] { As<Preference>(handle).attributes.Set(attribute, value, bytes); });
}

// The algorithm needs a workspace, and all the alignment that the caller promises. Its data holds
// that of each of the Operands, in their order.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/,
                                              cublasLtMatmulDesc_t description,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int /*wanted*/,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* found) {
  if (stand_in::Setting("UNSUPPORTED", 0) != 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  return Call(__func__, [&] {
    const Description& described = As<Description>(description);
    Product{described, As<Layout>(a), As<Layout>(b), As<Layout>(c), As<Layout>(d)}.Validate();
    const Attributes& wishes = As<Preference>(preference).attributes;
    *found = wishes[CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES] >= Index{kWorkspaceBytes} ? 1 : 0;
    // The real one may have nothing for a bias on a single row.
    if (As<Layout>(d).rows == 1 && described.attributes[CUBLASLT_MATMUL_DESC_BIAS_POINTER] != 0)
      *found = 0;
    *results = {.workspaceSize = kWorkspaceBytes, .state = CUBLAS_STATUS_SUCCESS};
    for (int i = 0; i < 4; ++i) {
      results->algo.data[i] = wishes[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i];
    }
    const Index bias = described.attributes[CUBLASLT_MATMUL_DESC_BIAS_POINTER] | 256;
    results->algo.data[4] = bias & -bias;
    results->algo.data[5] = 256;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              std::size_t workspace_bytes, cudaStream_t stream) {
  return Call(__func__, [&] {
    Require(As<int>(handle) == stand_in::CurrentDevice(), "the handle belongs to another GPU");
    Require(workspace_bytes >= kWorkspaceBytes, "the workspace is too small");
    const Product product{As<Description>(description), As<Layout>(a_layout), As<Layout>(b_layout),
                          As<Layout>(c_layout), As<Layout>(d_layout)};
    product.Validate();
    const auto* const bias = std::bit_cast<const void*>(
        product.description.attributes[CUBLASLT_MATMUL_DESC_BIAS_POINTER]);
    const std::uint64_t* alignment = algorithm->data;
    for (const void* address : std::vector<const void*>{a, b, c, d, bias, workspace}) {
      Require(std::bit_cast<std::uint64_t>(address) % *alignment++ == 0,
              "an operand is misaligned");
    }
    const std::map<cudaDataType, decltype(&QueueProduct<float>)> by_type = {
        {CUDA_R_32F, QueueProduct<float>},
        {CUDA_R_64F, QueueProduct<double>},
        {CUDA_C_32F, QueueProduct<std::complex<float>>},
        {CUDA_C_64F, QueueProduct<std::complex<double>>}};
    by_type.at(product.d.type)(stream, product, {a, b, c, d, bias, workspace}, alpha, beta);
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
