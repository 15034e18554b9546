// Iota, Gather, Scatter, Scan, Sort, Random and Fourier. No kernel uses atomics, so results are
// repeatable.

namespace sluice {

template <typename I, typename T>
void Iota(T* output, I count) {
  const I i = ThreadIndex<I>();
  if (i < count) output[i] = i;
}

// A thread for each element of the output.
template <typename I, typename T, typename Index>
void Gather(const T* values, const Index* indices, T* output, I count, I outer, I choices, I picks,
            I inner) {
  const I i = ThreadIndex<I>();
  if (i >= count) return;
  I table = i;
  const I column = Peel(table, inner);
  const I pick = Peel(table, picks);
  const Index index = indices[table / outer * picks + pick];
  const bool is_valid = index >= 0 && index < choices;
  output[i] = is_valid ? values[(table * choices + I(index)) * inner + column] : T();
}

struct Replace {
  template <typename T>
  T operator()(T /*old*/, T update) const {
    return update;
  }
};

// `order` sorts the indices, and keeps equal ones in order. The thread at the first of those applies
// them all, to one column.
template <typename I, typename T, typename Index, typename Combine>
void Scatter(const Index* indices, const long long* order, const T* updates, T* values, I count,
             I rows, I inner) {
  I place = ThreadIndex<I>();
  const I column = Peel(place, inner);
  if (place >= count) return;
  const Index row = indices[order[place]];
  if (row < 0 || row >= rows || (place > 0 && indices[order[place - 1]] == row)) return;
  T value = values[I(row) * inner + column];
  for (; place < count && indices[order[place]] == row; ++place) {
    value = Combine()(value, updates[I(order[place]) * inner + column]);
  }
  values[I(row) * inner + column] = value;
}

// A thread for each chunk of each column. It starts from `carries`, the running results of whole
// chunks, and writes each running result to `output` and its last to `totals`. Any may be null.
template <typename I, typename T, typename Combine>
void Scan(const T* input, const T* carries, T* output, T* totals, I outer, I length, I inner,
          I chunk_length, I chunks) {
  const I i = ThreadIndex<I>();
  I table = i;
  const I column = Peel(table, inner);
  const I chunk = Peel(table, chunks);
  if (table >= outer) return;
  const I first = chunk * chunk_length;
  T total = carries != nullptr && chunk > 0 ? carries[i - inner] : T();
  for (I j = first; j < first + chunk_length && j < length; ++j) {
    const I place = (table * length + j) * inner + column;
    total = j == (carries != nullptr ? 0 : first) ? input[place] : Combine()(total, input[place]);
    if (output != nullptr) output[place] = total;
  }
  if (totals != nullptr) totals[i] = total;
}

template <typename T, bool kDescending>
struct alignas(16) Entry {
  // No two entries of a row are equal, so each has a rank.
  bool IsBefore(const Entry& other) const {
    const auto is_below = [](T a, T b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
    if (is_below(key, other.key)) return !kDescending;
    if (is_below(other.key, key)) return kDescending;
    return position < other.position;
  }

  T key;
  long long position;
};

// One pass of a merge sort, in which each element finds its own place in a run of `run` entries. The
// first pass counts the smaller `keys`. The others search the other half of the run, which is sorted,
// in `halves`. The last writes the `kept` first `positions` of each row, and the others `entries`.
template <typename I, typename T, bool kDescending>
void Sort(const T* keys, const Entry<T, kDescending>* halves, Entry<T, kDescending>* entries,
          long long* positions, I rows, I length, I run, I kept) {
  I row = ThreadIndex<I>();
  const I i = Peel(row, length);
  if (row >= rows) return;
  const I start = i / run * run;
  const I end = start + run < length ? start + run : length;
  Entry<T, kDescending> mine;
  I place = start;
  if (keys != nullptr) {
    keys += row * length;
    mine = {keys[i], i};
    for (I j = start; j < end; ++j) place += Entry<T, kDescending>{keys[j], j}.IsBefore(mine);
  } else {
    halves += row * length;
    mine = halves[i];
    const I middle = start + run / 2 < end ? start + run / 2 : end;
    const I other = i < middle ? middle : start;
    I low = other;
    for (I high = i < middle ? end : middle; low < high;) {
      const I probe = low + (high - low) / 2;
      if (halves[probe].IsBefore(mine)) {
        low = probe + 1;
      } else {
        high = probe;
      }
    }
    place += (i - (i < middle ? start : middle)) + (low - other);
  }
  if (positions == nullptr) {
    entries[row * length + place] = mine;
  } else if (place < kept) {
    positions[row * kept + place] = mine.position;
  }
}

// Philox4x32-10, with a thread for each block of four words.
template <typename I, typename T>
void Random(const unsigned long long* state, T* output, I count) {
  using Wide = unsigned long long;
  constexpr int kPerBlock = 16 / sizeof(T);
  const I block = ThreadIndex<I>();
  if (block * kPerBlock >= count) return;
  const Wide low = state[1] + block;
  const Wide high = state[2] + (low < state[1]);
  unsigned x[4] = {unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32)};
  for (unsigned round = 0; round < 10; ++round) {
    const Wide a = Wide{x[0]} * 0xD2511F53U;
    const Wide b = Wide{x[2]} * 0xCD9E8D57U;
    x[0] = unsigned(b >> 32) ^ x[1] ^ (unsigned(state[0]) + round * 0x9E3779B9U);
    x[1] = unsigned(b);
    x[2] = unsigned(a >> 32) ^ x[3] ^ (unsigned(state[0] >> 32) + round * 0xBB67AE85U);
    x[3] = unsigned(a);
  }
  for (int j = 0; j < kPerBlock && block * kPerBlock + j < count; ++j) {
    T& number = output[block * kPerBlock + j];
    if constexpr (std::same_as<T, double>) {
      number = T(Wide{x[2 * j] & 0xFFFFFU} << 32 | x[2 * j + 1]) * 0x1p-52;
    } else if constexpr (std::same_as<T, float>) {
      number = T(x[j] & 0x7FFFFFU) * 0x1p-23F;
    } else {
      number = x[j];
    }
  }
}

// A thread for each element of the output.
template <typename I, typename T>
void FourierStep(const T* x, const T* roots, T* y, I count, I points, I radix, I done) {
  const I i = ThreadIndex<I>();
  if (i >= count) return;
  const I place = i % points;
  const I k = place / done % radix;
  const I p = place / done / radix;
  const I apart = points / radix;
  const T* column = x + (i - place) + p * done + place % done;
  T sum = column[0];
  for (I j = 1; j < radix; ++j) sum = sum + column[j * apart] * roots[j * k % radix * apart];
  y[i] = sum * roots[k * p * done];
}

}  // namespace sluice
