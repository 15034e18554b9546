// What all kernels build on. `I`, here and in the other files, is the type of sizes and indices: int
// where that is enough, since a GPU divides 64 bits slowly.

namespace sluice {

// Every block has this many threads; see runtime/cuda/steps.h.
constexpr int kBlock = 256;

// A kernel's one parameter.
template <int kPointers, int kNumbers>
struct Arguments {
  void* pointers[kPointers];
  long long numbers[kNumbers];
};

// Becomes whatever pointer a function takes.
struct Pointer {
  template <typename T>
  operator T*() const {
    return static_cast<T*>(address);
  }

  void* address;
};

// Elements that are loaded or stored by one instruction.
template <typename T, int kCount>
struct alignas(kCount * sizeof(T)) Vector {
  T lanes[kCount];
};

template <typename I>
I ThreadIndex() {
  return I(blockIdx.x) * kBlock + I(threadIdx.x);
}

// Splits the last coordinate, along an axis of `size`, off the row-major `index`.
template <typename I>
I Peel(I& index, I size) {
  const I coordinate = index % size;
  index /= size;
  return coordinate;
}

template <typename T>
T Highest() {
  if constexpr (std::floating_point<T>) {
    return std::bit_cast<float>(0x7F800000U);
  } else {
    return std::numeric_limits<T>::max();
  }
}

template <typename T>
T Lowest() {
  if constexpr (std::floating_point<T>) {
    return -Highest<T>();
  } else {
    return std::numeric_limits<T>::min();
  }
}

// The `value` of the thread whose number differs from this one's by the bit `distance`.
template <typename T>
T Exchange(T value, int distance) {
  constexpr int kWarp = 32;
  constexpr int kWords = (sizeof(T) + 3) / 4;
  auto words = std::bit_cast<Vector<unsigned, kWords>>(value);
  if (distance < kWarp) {
    for (unsigned& word : words.lanes) word = __shfl_xor_sync(0xFFFFFFFFU, word, distance);
    return std::bit_cast<T>(words);
  }
  __shared__ Vector<unsigned, kWords> posted[kBlock];
  posted[threadIdx.x] = words;
  __syncthreads();
  words = posted[threadIdx.x ^ distance];
  __syncthreads();
  return std::bit_cast<T>(words);
}

// Combines the values of a team of `team` threads that are `spacing` apart, both powers of two, in a
// fixed order, and gives each the result. All threads of the block must call it.
template <typename Combine, typename T>
T CombineTeam(T value, int team, int spacing) {
  for (int distance = spacing; distance < team * spacing; distance *= 2) {
    value = Combine()(value, Exchange(value, distance));
  }
  return value;
}

}  // namespace sluice
