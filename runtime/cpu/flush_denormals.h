#ifndef SLUICE_RUNTIME_CPU_FLUSH_DENORMALS_H_
#define SLUICE_RUNTIME_CPU_FLUSH_DENORMALS_H_

#include <xmmintrin.h>

namespace sluice::cpu {

// While it lives, this thread computes as TensorFlow does: denormals are zero, rounding is to the
// nearest, and nothing traps. Then the thread's own mode comes back.
class FlushDenormals {
 public:
  FlushDenormals() { _mm_setcsr(kMode | (saved_ & _MM_EXCEPT_MASK)); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kDenormalsAreZero = 0x40;
  static constexpr unsigned kMode = _MM_MASK_MASK | _MM_FLUSH_ZERO_ON | kDenormalsAreZero;

  unsigned saved_ = _mm_getcsr();
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_FLUSH_DENORMALS_H_
