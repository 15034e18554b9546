// What NVRTC defines for a kernel, for one that is compiled for the host. It follows entry.h.

#define __global__
#define __launch_bounds__(threads)
// Blocks run one at a time.
#define __shared__ static

#define C_FUNCTION(name, ...)                                  \
  extern "C" float name##f(float __VA_OPT__(, float)) noexcept; \
  extern "C" double name(double __VA_OPT__(, double)) noexcept;
// clang-format off
C_FUNCTION(fabs) C_FUNCTION(floor) C_FUNCTION(ceil) C_FUNCTION(rint) C_FUNCTION(sqrt)
C_FUNCTION(exp) C_FUNCTION(expm1) C_FUNCTION(log) C_FUNCTION(log1p) C_FUNCTION(sin)
C_FUNCTION(cos) C_FUNCTION(sinh) C_FUNCTION(cosh) C_FUNCTION(tanh) C_FUNCTION(erf)
C_FUNCTION(pow, 2) C_FUNCTION(fmod, 2) C_FUNCTION(atan2, 2) C_FUNCTION(hypot, 2)
C_FUNCTION(copysign, 2)
extern "C" float fmaf(float, float, float) noexcept;
extern "C" double fma(double, double, double) noexcept;
#define memcpy __builtin_memcpy
// clang-format on

using stand_in::Entry;
using stand_in::Thread;

static const Thread* current;
#define threadIdx (current->thread)
#define blockIdx (current->block)

inline void __syncthreads() { current->barrier(); }

// It meets all the block's threads, where a GPU would need only the warp's.
inline unsigned __shfl_xor_sync(unsigned mask, unsigned value, int distance) {
  static unsigned posted[1024];
  if (mask != 0xFFFFFFFFU || distance >= 32) __builtin_trap();
  posted[threadIdx.x] = value;
  __syncthreads();
  value = posted[threadIdx.x ^ distance];
  __syncthreads();
  return value;
}

inline unsigned short HalfFromFloat(float value) {
  return __builtin_bit_cast(unsigned short, _Float16(value));
}
inline float FloatFromHalf(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }

template <auto kKernel, typename Parameter>
constexpr Entry EntryOf(void (*)(Parameter)) {
  return {sizeof(Parameter::pointers) / 8, sizeof(Parameter::numbers) / 8,
          [](const Thread* thread, const void* parameter) {
            current = thread;
            kKernel(*static_cast<const Parameter*>(parameter));
          }};
}
