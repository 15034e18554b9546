// Pooling, and the products that cuBLASLt and cuDNN do not take. Each has a thread for each element
// of its output, with channels across a warp.

namespace sluice {

template <typename T>
T MultiplyAdd(T a, T b, T sum) {
  if constexpr (std::same_as<T, float>) {
    return ::fmaf(a, b, sum);
  } else if constexpr (std::same_as<T, double>) {
    return ::fma(a, b, sum);
  } else {
    return formulas::kAdd(sum, formulas::kMul(a, b));
  }
}

// What prim::Epilogue does to element `i`. The bounds are the bits of floats.
template <typename T, typename I>
T Finish(T x, I i, I channel, const T* bias, const T* residual, long long lower, long long upper) {
  if constexpr (std::same_as<T, float>) {
    if (bias != nullptr) x += bias[channel];
    if (residual != nullptr) x += residual[i];
    x = formulas::kMin(formulas::kMax(x, std::bit_cast<T>(lower)), std::bit_cast<T>(upper));
  }
  return x;
}

template <typename I>
struct Strides {
  I batch, row, column;
};

template <typename I, typename T>
void Matmul(const T* a, const T* b, T* output, I count, I rows, I depth, I columns, Strides<I> in_a,
            Strides<I> in_b, const T* bias, const T* residual, long long lower, long long upper) {
  const I i = ThreadIndex<I>();
  if (i >= count) return;
  I batch = i;
  const I column = Peel(batch, columns);
  const I row = Peel(batch, rows);
  a += batch * in_a.batch + row * in_a.row;
  b += batch * in_b.batch + column * in_b.column;
  T sum = 0;
  for (I k = 0; k < depth; ++k) {
    sum = MultiplyAdd(a[k * in_a.column], b[k * in_b.row], sum);
  }
  output[i] = Finish(sum, i, column, bias, residual, lower, upper);
}

template <typename I>
struct Axis {
  I input, output, extent, stride, dilation, pad;

  // Where tap `k` of the window `at` falls, or -1 if that is outside the input.
  I Tap(I at, I k) const {
    const I place = at * stride - pad + k * dilation;
    return place >= 0 && place < input ? place : -1;
  }
  // The first window that reaches `place`, and the one after the last, for a dilation of 1.
  I FirstOver(I place) const { return place + pad < extent ? 0 : (place + pad - extent) / stride + 1; }
  I EndOver(I place) const {
    return place + pad < 0 ? 0 : formulas::kMin((place + pad) / stride + 1, output);
  }
};

// A pixel is a number that counts through the batch and the three spatial axes.
template <typename I>
struct Windows {
  Axis<I> z, y, x;

  // Calls visit(input pixel, tap) for each tap of the window of the output `pixel`, padding aside.
  template <typename Visit>
  void ForEachTap(I pixel, Visit visit) const {
    const I at_x = Peel(pixel, x.output);
    const I at_y = Peel(pixel, y.output);
    const I at_z = Peel(pixel, z.output);
    for (I kz = 0; kz < z.extent; ++kz) {
      const I in_z = z.Tap(at_z, kz);
      for (I ky = 0; in_z >= 0 && ky < y.extent; ++ky) {
        const I in_y = y.Tap(at_y, ky);
        for (I kx = 0; in_y >= 0 && kx < x.extent; ++kx) {
          const I in_x = x.Tap(at_x, kx);
          if (in_x < 0) continue;
          visit(InputPixel(pixel, in_z, in_y, in_x), (kz * y.extent + ky) * x.extent + kx);
        }
      }
    }
  }

  // The input pixel under one tap of the window of the output `pixel`, or -1 for padding.
  I Under(I pixel, I tap) const {
    const I in_x = x.Tap(Peel(pixel, x.output), Peel(tap, x.extent));
    const I in_y = y.Tap(Peel(pixel, y.output), Peel(tap, y.extent));
    const I in_z = z.Tap(Peel(pixel, z.output), tap);
    return in_x < 0 || in_y < 0 || in_z < 0 ? -1 : InputPixel(pixel, in_z, in_y, in_x);
  }

  // Calls visit(output pixel) for each window that holds the input `pixel`.
  template <typename Visit>
  void ForEachOver(I pixel, Visit visit) const {
    const I in_x = Peel(pixel, x.input);
    const I in_y = Peel(pixel, y.input);
    const I in_z = Peel(pixel, z.input);
    for (I at_z = z.FirstOver(in_z); at_z < z.EndOver(in_z); ++at_z) {
      for (I at_y = y.FirstOver(in_y); at_y < y.EndOver(in_y); ++at_y) {
        for (I at_x = x.FirstOver(in_x); at_x < x.EndOver(in_x); ++at_x) {
          visit(((pixel * z.output + at_z) * y.output + at_y) * x.output + at_x);
        }
      }
    }
  }

  I InputPixel(I image, I in_z, I in_y, I in_x) const {
    return ((image * z.input + in_z) * y.input + in_y) * x.input + in_x;
  }
};

template <typename I>
struct Channels {
  I inputs, filters, inputs_per_group, filters_per_group;

  I FirstInputOf(I filter) const { return filter / filters_per_group * inputs_per_group; }
};

// Copies what the first tap of each window sees, with zeros for padding.
template <typename I, typename T>
void Pad(const T* input, T* output, I count, I channels, Windows<I> windows) {
  const I i = ThreadIndex<I>();
  if (i >= count) return;
  const I source = windows.Under(i / channels, 0);
  output[i] = source < 0 ? 0 : input[source * channels + i % channels];
}

template <typename I, typename T>
void Convolve(const T* input, const T* weights, T* output, I count, Channels<I> channels,
              Windows<I> windows, const T* bias, const T* residual, long long lower,
              long long upper) {
  const I i = ThreadIndex<I>();
  if (i >= count) return;
  const I filter = i % channels.filters;
  input += channels.FirstInputOf(filter);
  T sum = 0;
  windows.ForEachTap(i / channels.filters, [&](I pixel, I tap) {
    for (I c = 0; c < channels.inputs_per_group; ++c) {
      const T weight = weights[(tap * channels.inputs_per_group + c) * channels.filters + filter];
      sum = MultiplyAdd(input[pixel * channels.inputs + c], weight, sum);
    }
  });
  output[i] = Finish(sum, i, filter, bias, residual, lower, upper);
}

// Each of `parts` rows of `sums` gets the gradient from its share of the output's pixels.
template <typename I, typename T>
void FilterGradient(const T* input, const T* gradient, T* sums, I weights, I parts, I pixels,
                    Channels<I> channels, Windows<I> windows) {
  const I i = ThreadIndex<I>();
  if (i >= weights * parts) return;
  I tap = i % weights;
  const I filter = Peel(tap, channels.filters);
  input += channels.FirstInputOf(filter) + Peel(tap, channels.inputs_per_group);
  T sum = 0;
  for (I pixel = i / weights; pixel < pixels; pixel += parts) {
    const I source = windows.Under(pixel, tap);
    if (source < 0) continue;
    sum = MultiplyAdd(input[source * channels.inputs], gradient[pixel * channels.filters + filter], sum);
  }
  sums[i] = sum;
}

template <typename I, typename T, bool kIsMax>
void Pool(const T* input, T* output, I count, I channels, Windows<I> windows) {
  const I i = ThreadIndex<I>();
  if (i >= count) return;
  input += i % channels;
  T result = kIsMax ? Lowest<T>() : 0;
  I taps = 0;
  windows.ForEachTap(i / channels, [&](I pixel, I /*tap*/) {
    const T x = input[pixel * channels];
    result = kIsMax ? formulas::kMax(result, x) : formulas::kAdd(result, x);
    ++taps;
  });
  output[i] = kIsMax ? result : formulas::kDiv(result, T(taps));
}

template <typename I, typename T, bool kIsMax>
void PoolGradient(const T* gradient, const T* input, T* output, I count, I channels,
                  Windows<I> windows) {
  const I i = ThreadIndex<I>();
  if (i >= count) return;
  const I channel = i % channels;
  T sum = 0;
  windows.ForEachOver(i / channels, [&](I window) {
    I taps = 0;
    I winner = -1;
    T largest = 0;
    windows.ForEachTap(window, [&](I pixel, I /*tap*/) {
      ++taps;
      if constexpr (kIsMax) {
        const T x = input[pixel * channels + channel];
        if (winner >= 0 && (std::isnan(largest) || x <= largest)) return;
        winner = pixel;
        largest = x;
      }
    });
    if (kIsMax && winner != i / channels) return;
    sum += gradient[window * channels + channel] / T(kIsMax ? 1 : taps);
  });
  output[i] = sum;
}

}  // namespace sluice
