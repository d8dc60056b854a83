#include "correlation/kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt {
namespace {

/// Takes a level away, and keeps an Extent in registers meanwhile.
template <class T>
class Centring {
 public:
  Centring(T level, Extent<T>& extent)
      : level_(level),
        extent_(extent),
        magnitude_(load(extent.magnitude)),
        gaps_(load(extent.gaps)) {}
  Centring(const Centring&) = delete;
  Centring& operator=(const Centring&) = delete;
  ~Centring() {
    store(extent_.magnitude, magnitude_);
    store(extent_.gaps, gaps_);
  }

  Vector<T> operator()(const T* pixels) {
    const Vector<T> centred = load(pixels) - level_;
    const Vector<T> size = absolute(centred);
    const auto is_data = size <= largest_pixel<T>;
    magnitude_ = larger(is_data ? size : Vector<T>{}, magnitude_);
    gaps_ = is_data ? gaps_ : splat(T{1});
    return is_data ? centred : Vector<T>{};
  }

 private:
  T level_;
  Extent<T>& extent_;
  Vector<T> magnitude_;
  Vector<T> gaps_;
};

template <class T>
void centre(const T* row, T level, Index count, T* out, Extent<T>& extent) {
  Centring<T> centred(level, extent);
  for (Index x = 0; x < count; x += lanes<T>) store(out + x, centred(row + x));
}

template <class T>
void centre_pair(const T* const* rows, const T* levels, Index count, T* out, Extent<T>* extents) {
  constexpr int n = lanes<T>;
  const T* const first = rows[0];
  const T* const second = rows[1];
  Centring<T> real(levels[0], extents[0]);
  Centring<T> imaginary(levels[1], extents[1]);
  for (Index x = 0; x < count; x += n) {
    const Vector<T> a = real(first + x);
    const Vector<T> b = imaginary(second + x);
    store(out + 2 * x, permute<[](int i) { return i / 2 + i % 2 * n; }>(a, b));
    store(out + 2 * x + n, permute<[](int i) { return n / 2 + i / 2 + i % 2 * n; }>(a, b));
  }
}

template <class T>
void split_pair(const T* pairs, const T* addends, Index count, T* const* rows) {
  T* const first = rows[0];
  T* const second = rows[1];
  const T first_addend = addends[0];
  const T second_addend = addends[1];
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> a = load(pairs + 2 * x);
    const Vector<T> b = load(pairs + 2 * x + lanes<T>);
    store(first + x, permute<[](int i) { return 2 * i; }>(a, b) + first_addend);
    store(second + x, permute<[](int i) { return 2 * i + 1; }>(a, b) + second_addend);
  }
}

/// Swaps the odd runs of `Run` lanes in `upper` with the even ones in `lower`.
template <int Run, class V>
inline void swap_quarters(V& upper, V& lower) {
  const V a = upper;
  upper = permute<[](int i) { return (i & Run) != 0 ? lanes_of<V> + i - Run : i; }>(a, lower);
  lower = permute<[](int i) { return (i & Run) != 0 ? lanes_of<V> + i : i + Run; }>(a, lower);
}

template <class T>
void transpose(const T* in, Index in_stride, Index rows, Index columns, T* out, Index out_stride) {
  constexpr int side = lanes<T> / 2;
  for (Index y = 0; y < rows; y += side) {
    for (Index x = 0; x < columns; x += side) {
      Vector<T> block[side];
      unrolled<side>([&]<int Row> { block[Row] = load(in + 2 * ((y + Row) * in_stride + x)); });
      // Each stage swaps the off-diagonal quarters of squares twice as large as the last.
      unrolled<__builtin_ctz(side)>([&]<int Stage> {
        unrolled<side>([&]<int Row> {
          if constexpr ((Row & 1 << Stage) == 0) {
            swap_quarters<2 << Stage>(block[Row], block[Row + (1 << Stage)]);
          }
        });
      });
      unrolled<side>([&]<int Row> { store(out + 2 * ((x + Row) * out_stride + y), block[Row]); });
    }
  }
}

template <class T, bool Mirrored, bool Add>
void multiply_as(const T* spectrum, const T* filter, Index count, T* out) {
  constexpr int n = lanes<T>;
  const Vector<T> signs =
      permute<[](int i) { return (i % 2 == 0) == Mirrored ? n : 0; }>(splat(T{1}), splat(T{-1}));
  for (Index x = 0; x < 2 * count; x += n) {
    const Vector<T> value = load(spectrum + x);
    const Vector<T> factor = load(Mirrored ? filter + 2 * count + 2 - n - x : filter + x);
    const Vector<T> real =
        permute<[](int i) { return Mirrored ? n - 2 - (i & ~1) : i & ~1; }>(factor, factor);
    const Vector<T> imaginary =
        permute<[](int i) { return Mirrored ? n - 1 - (i & ~1) : i | 1; }>(factor, factor);
    Vector<T> product = permute<[](int i) { return i ^ 1; }>(value, value) * signs * imaginary;
    if constexpr (Add) product += load(out + x);
    store(out + x, product + value * real);
  }
}

template <class T>
void multiply(const T* spectrum, const T* filter, Index count, bool mirrored, bool add, T* out) {
  constexpr decltype(&multiply_as<T, false, false>) variants[2][2] = {
      {multiply_as<T, false, false>, multiply_as<T, false, true>},
      {multiply_as<T, true, false>, multiply_as<T, true, true>}};
  variants[mirrored][add](spectrum, filter, count, out);
}

template <class T>
struct DirectJob {
  Index stride;
  const T* kernel;
  Index kernel_rows;
  Index kernel_columns;
  Index out_stride;
  bool add;
};

/// A block of results that stays in registers. Each pixel vector that is loaded serves every row
/// of the block that it touches, since loads, mostly unaligned, are what limits the speed.
template <class T, int Rows, int Vectors>
[[gnu::always_inline]] inline void direct_block(const DirectJob<T>& job, const T* pixels, T* out) {
  constexpr Index n = lanes<T>;
  Vector<T> totals[Rows][Vectors] = {};
  const auto add_pixel_row = [&]<int First, int Last>(Index y) {
    const T* row = pixels + y * job.stride;
    const T* weights = job.kernel + y * job.kernel_columns;
    for (Index j = 0; j < job.kernel_columns; ++j) {
      Vector<T> values[Vectors];
      unrolled<Vectors>([&]<int V> { values[V] = load(row + j + V * n); });
      unrolled<Last - First + 1>([&]<int Step> {
        const T weight = weights[j - (First + Step) * job.kernel_columns];
        unrolled<Vectors>([&]<int V> { totals[First + Step][V] += weight * values[V]; });
      });
    }
  };
  unrolled<Rows - 1>([&]<int Y> { add_pixel_row.template operator()<0, Y>(Y); });
  for (Index y = Rows - 1; y < job.kernel_rows; ++y) {
    add_pixel_row.template operator()<0, Rows - 1>(y);
  }
  unrolled<Rows - 1>(
      [&]<int Y> { add_pixel_row.template operator()<Y + 1, Rows - 1>(job.kernel_rows + Y); });

  unrolled<Rows * Vectors>([&]<int I> {
    T* to = out + I / Vectors * job.out_stride + I % Vectors * n;
    const Vector<T> total = totals[I / Vectors][I % Vectors];
    store(to, job.add ? total + load(to) : total);
  });
}

template <class T, int Rows>
[[gnu::flatten]] void direct_rows(const DirectJob<T> job, const T* pixels, T* out) {
  constexpr int widest = vector_bytes == 64 ? 4 : 2;
  constexpr Index n = lanes<T>;
  Index x = 0;
  for (; x + widest * n <= job.out_stride; x += widest * n) {
    direct_block<T, Rows, widest>(job, pixels + x, out + x);
  }
  unrolled<widest - 1>([&]<int Less> {
    if (job.out_stride - x == (Less + 1) * n) {
      direct_block<T, Rows, Less + 1>(job, pixels + x, out + x);
    }
  });
}

template <class T>
void correlate_directly(const T* pixels, Index stride, const T* kernel, Index kernel_rows,
                        Index kernel_columns, Index rows, Index count, bool add, T* out) {
  const DirectJob<T> job{stride, kernel, kernel_rows, kernel_columns, count, add};
  constexpr int tallest = 4;
  Index y = 0;
  if (kernel_rows >= tallest - 1) {
    for (; y + tallest <= rows; y += tallest) {
      direct_rows<T, tallest>(job, pixels + y * stride, out + y * count);
    }
  }
  for (; y < rows; ++y) direct_rows<T, 1>(job, pixels + y * stride, out + y * count);
}

using Wide = Vector<double>;
constexpr int wide_lanes = lanes<double>;

/// Each lane plus all lanes before it, plus `carry`, which then grows by the vector's total.
inline Wide running_total(Wide value, Wide& carry) {
  unrolled<__builtin_ctz(wide_lanes)>([&]<int Stage> {
    value += permute<[](int i) { return wide_lanes + i - (1 << Stage); }>(Wide{}, value);
  });
  const Wide result = value + carry;
  carry += permute<[](int) { return wide_lanes - 1; }>(value, value);
  return result;
}

template <class T>
inline Wide widened(Vector<T, wide_lanes> value) {
#ifdef CORRFILT_TARGET_avx512
  // GCC 12 would convert the two halves apart.
  if constexpr (sizeof(T) == 4) return _mm512_maskz_cvtps_pd(0xFF, value);
#elif defined(CORRFILT_TARGET_avx2)
  if constexpr (sizeof(T) == 4) return _mm256_cvtps_pd(value);
#endif
  return __builtin_convertvector(value, Wide);
}

template <class T, bool Leaves, bool Totals>
void slide_as(const Slide<T> step, Index count) {
  const auto deviation = [&](const T* pixels) {
    const auto centred = load<T, wide_lanes>(pixels) - step.level;
    return widened<T>(absolute(centred) <= largest_pixel<T> ? centred * step.scale
                                                            : decltype(centred){});
  };
  Wide sum_carry{};
  Wide square_carry{};
  for (Index x = 0; x < count; x += wide_lanes) {
    const Wide entering = deviation(step.entering + x);
    Wide change = entering;
    Wide both = entering;
    if constexpr (Leaves) {
      const Wide leaving = deviation(step.leaving + x);
      change -= leaving;
      both += leaving;
    }
    const Wide sums = load(step.sums + x) + change;
    const Wide squares = load(step.squares + x) + change * both;
    store(step.sums + x, sums);
    store(step.squares + x, squares);
    if constexpr (Totals) {
      store(step.running_sums + x, running_total(sums, sum_carry));
      store(step.running_squares + x, running_total(squares, square_carry));
    }
  }
}

template <class T>
void slide(const Slide<T>& step, Index count) {
  if (step.leaving != nullptr) {
    slide_as<T, true, true>(step, count);
  } else if (step.running_sums != nullptr) {
    slide_as<T, false, true>(step, count);
  } else {
    slide_as<T, false, false>(step, count);
  }
}

template <class T>
void window_energies(const double* running_sums, const double* running_squares,
                     const double* shares, Index width, Index count, bool add, T* means,
                     T* energies) {
  using Narrow = Vector<T, wide_lanes>;
  for (Index x = 0; x < count; x += wide_lanes) {
    const Wide sum = load(running_sums + x + width - 1) - load(running_sums + x - 1);
    const Wide squares = load(running_squares + x + width - 1) - load(running_squares + x - 1);
    const Wide mean = sum * load(shares + x);
    Narrow energy = __builtin_convertvector(squares - sum * mean, Narrow);
    if (add) energy += load<T, wide_lanes>(energies + x);
    store(energies + x, energy);
    if (means != nullptr) store(means + x, __builtin_convertvector(mean, Narrow));
  }
}

template <class T>
bool divide(const Division<T>& division, Index count, T* out) {
  const Division<T> step = division;
  const Vector<T> one = splat(T{1});
  Vector<T> quiet{};
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> energy = load(step.energies + x) + step.floor;
    const Vector<T> ratio = load(step.correlations + x) * step.scale / square_root(energy);
    Vector<T> score = smaller(larger(ratio, -one), one);
    score = energy < step.quiet_below ? splat(static_cast<T>(__builtin_nan(""))) : score;
    score = energy < step.flat_below ? Vector<T>{} : score;
    quiet += score;
    store(out + x, score);
  }
  return __builtin_isnan(sum_of_lanes(quiet));
}

template <class T>
T smallest_step(const T* a, const T* b, Index count, T step) {
  const auto lowered = [](auto least, auto difference) {
    const auto size = absolute(difference);
    return size > 0 ? smaller(size, least) : least;
  };
  Vector<T> least = splat(step);
  if (count < lanes<T>) {
    for (Index x = 0; x < count; ++x) least = lowered(least, splat(a[x] - b[x]));
  } else {
    const Index last = count - lanes<T>;
    for (Index x = 0; x < last; x += lanes<T>) least = lowered(least, load(a + x) - load(b + x));
    least = lowered(least, load(a + last) - load(b + last));
  }
  return reduce(least, smaller<Vector<T>>);
}

template <class T>
Index local_maxima(const T* above, const T* row, const T* below, Index count, T bar, T slack,
                   int* columns) {
  Index found = 0;
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> value = load(row + x);
    unsigned hits = at_least(value, splat(bar));
    if (hits == 0) continue;
    // Starting from the value itself makes NaN neighbours drop out.
    Vector<T> highest = value;
    Vector<T> lowest = value;
    const T* const neighbours[] = {above - 1, above,     above + 1, row - 1,
                                   row + 1,   below - 1, below,     below + 1};
    unrolled<8>([&]<int I> {
      highest = larger(load(neighbours[I] + x), highest);
      lowest = smaller(load(neighbours[I] + x), lowest);
    });
    hits &= at_least(value + slack, highest) & ~at_least(lowest + slack, value);
    for (; hits != 0; hits &= hits - 1)
      columns[found++] = static_cast<int>(x) + __builtin_ctz(hits);
  }
  return found;
}

template <class T>
constexpr CorrelationKernels<T> table_of = {
    centre<T>,   centre_pair<T>,        split_pair<T>,  transpose<T>,
    multiply<T>, correlate_directly<T>, slide<T>,       window_energies<T>,
    divide<T>,   smallest_step<T>,      local_maxima<T>};

}  // namespace

void load_kernels(CorrelationKernels<float>& table, ThisTarget) { table = table_of<float>; }
void load_kernels(CorrelationKernels<double>& table, ThisTarget) { table = table_of<double>; }

}  // namespace corrfilt
