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

/// Transposes a square whose elements take `Width` lanes each. Each stage swaps the off-diagonal
/// quarters of squares twice as large as the last.
template <int Width, class V>
inline void transpose_square(V* rows) {
  constexpr int side = lanes_of<V> / Width;
  unrolled<__builtin_ctz(side)>([&]<int Stage> {
    unrolled<side>([&]<int Row> {
      if constexpr ((Row >> Stage) % 2 == 0)
        swap_quarters<Width << Stage>(rows[Row], rows[Row + (1 << Stage)]);
    });
  });
}

template <class T>
[[gnu::flatten]] void transpose(const T* in, Index in_stride, Index rows, Index columns, T* out,
                                Index out_stride) {
  constexpr int side = lanes<T> / 2;
  for (Index y = 0; y < rows; y += side) {
    for (Index x = 0; x < columns; x += side) {
      Vector<T> block[side];
      unrolled<side>([&]<int Row> { block[Row] = load(in + 2 * ((y + Row) * in_stride + x)); });
      transpose_square<2>(block);
      unrolled<side>([&]<int Row> { store(out + 2 * ((x + Row) * out_stride + y), block[Row]); });
    }
  }
}

/// total + spectrum * factor, for the vector at `x` of what multiply() covers.
template <class T, bool Mirrored>
inline Vector<T> add_product(Vector<T> total, const T* spectrum, const T* filter, Index count,
                             Index x) {
  constexpr int n = lanes<T>;
  const Vector<T> signs =
      permute<[](int i) { return (i % 2 == 0) == Mirrored ? n : 0; }>(splat(T{1}), splat(T{-1}));
  const Vector<T> value = load(spectrum + x);
  const Vector<T> factor = load(Mirrored ? filter + 2 * count + 2 - n - x : filter + x);
  const Vector<T> real =
      permute<[](int i) { return Mirrored ? n - 2 - (i & ~1) : i & ~1; }>(factor, factor);
  const Vector<T> imaginary =
      permute<[](int i) { return Mirrored ? n - 1 - (i & ~1) : i | 1; }>(factor, factor);
  return permute<[](int i) { return i ^ 1; }>(value, value) * signs * imaginary + total +
         value * real;
}

template <class T, bool Mirrored, bool Add>
void multiply_as(const T* spectrum, const T* filter, Index count, T* out) {
  for (Index x = 0; x < 2 * count; x += lanes<T>) {
    store(out + x,
          add_product<T, Mirrored>(Add ? load(out + x) : -Vector<T>{}, spectrum, filter, count, x));
  }
}

template <class T, bool Mirrored>
void multiply_channels_as(ChannelColumns<T> columns, Index count, T* out) {
  for (Index x = 0; x < 2 * count; x += lanes<T>) {
    Vector<T> total{};
    for (Index channel = 0; channel < columns.channels; ++channel) {
      const T* filter = columns.filter + channel * columns.filter_stride;
      __builtin_prefetch(filter + columns.filter_ahead + x, 0, 2);
      total = add_product<T, Mirrored>(total, columns.spectrum + channel * columns.spectrum_stride,
                                       filter, count, x);
    }
    store(out + x, total);
  }
}

template <class T>
void multiply_channels(const ChannelColumns<T>& columns, Index count, bool mirrored, T* out) {
  (mirrored ? multiply_channels_as<T, true> : multiply_channels_as<T, false>)(columns, count, out);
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
inline void direct_block(const DirectJob<T>& job, const T* pixels, T* out) {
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

template <class Sum, class T>
inline Vector<Sum> load_as(const T* pixels) {
#ifdef CORRFILT_TARGET_avx512
  // GCC 12 would convert the two halves apart.
  if constexpr (sizeof(T) < sizeof(Sum))
    return _mm512_maskz_cvtps_pd(0xFF, _mm256_loadu_ps(pixels));
#elif defined(CORRFILT_TARGET_avx2)
  if constexpr (sizeof(T) < sizeof(Sum)) return _mm256_cvtps_pd(_mm_loadu_ps(pixels));
#endif
  return __builtin_convertvector(load<T, lanes<Sum>>(pixels), Vector<Sum>);
}

template <class T, class Sum, bool Gaps>
struct Deviation {
  explicit Deviation(const Slide<T>& step)
      : level(step.level), scale(step.scale), shift(level * scale) {}

  Vector<Sum> operator()(const T* pixels) const {
    const Vector<Sum> value = load_as<Sum>(pixels);
    const Vector<Sum> deviation = value * scale - shift;
    if constexpr (!Gaps) return deviation;
    return absolute(value - level) <= Sum{largest_pixel<T>} ? deviation : Vector<Sum>{};
  }

  Sum level;
  Sum scale;
  Sum shift;
};

template <class T, class Sum>
[[gnu::flatten]] void fill_sums(const Slide<T>& job) {
  const Slide<T> step = job;
  const Deviation<T, Sum, true> deviation(step);
  Sum* const sums = static_cast<Sum*>(step.column_sums);
  for (Index x = 0; x < step.length; x += lanes<Sum>) {
    Vector<Sum> sum = load(sums + x);
    Vector<Sum> squares = load(sums + step.length + x);
    unrolled<lanes<Sum>>([&]<int Row> {
      const Vector<Sum> entering = deviation(step.entering[Row] + x);
      sum += entering;
      squares += entering * entering;
    });
    store(sums + x, sum);
    store(sums + step.length + x, squares);
  }
}

/// Sums along a row would take a chain of shuffles each. So squares of column sums are transposed,
/// which puts a row in each lane, and running totals along all of those rows are plain additions.
template <class T, class Sum, bool Gaps>
[[gnu::flatten]] void slide_as(const Slide<T> step, const WindowRows<T> out) {
  constexpr int n = lanes<Sum>;
  using Sums = Vector<Sum>;
  using Results = Vector<T, n>;
  const Deviation<T, Sum, Gaps> deviation(step);
  Sum* const sums = static_cast<Sum*>(step.column_sums);
  // Entry x of the ring totals the columns up to x.
  const auto ring = [&](Index x) {
    return static_cast<Sum*>(out.ring) + (x & (out.ring_size - 1)) * 2 * n;
  };
  store(ring(-1), Sums{});
  store(ring(-1) + n, Sums{});
  Sums totals[2] = {};
  Sums row_shares;
  for (int i = 0; i < n; ++i) row_shares[i] = static_cast<Sum>(out.row_shares[i]);

  const auto total_columns = [&](Index x) {
    Sums block[2][n] = {};
    if (x < step.length) {
      Sums sum = load(sums + x);
      Sums squares = load(sums + step.length + x);
      unrolled<n>([&]<int Row> {
        const Sums entering = deviation(step.entering[Row] + x);
        const Sums leaving = deviation(step.leaving[Row] + x);
        block[0][Row] = sum += entering - leaving;
        block[1][Row] = squares += (entering - leaving) * (entering + leaving);
      });
      store(sums + x, sum);
      store(sums + step.length + x, squares);
    }
    Sum* const entries = ring(x);
    unrolled<2>([&]<int Kind> {
      transpose_square<1>(block[Kind]);
      unrolled<n>(
          [&]<int I> { store(entries + (2 * I + Kind) * n, totals[Kind] += block[Kind][I]); });
    });
  };

  Index totalled = 0;
  for (Index x = 0; x < out.count; x += n) {
    for (; totalled < x + n + out.width - 1; totalled += n) total_columns(totalled);
    Results energies[n];
    Results means[n];
    unrolled<n>([&]<int I> {
      const Sum* const before = ring(x + I - 1);
      const Sum* const last = ring(x + I + out.width - 1);
      const Sums sum = load(last) - load(before);
      const Sums mean = sum * (row_shares * static_cast<Sum>(out.column_shares[x + I]));
      energies[I] =
          __builtin_convertvector(load(last + n) - load(before + n) - sum * mean, Results);
      if (out.means != nullptr) means[I] = __builtin_convertvector(mean, Results);
    });
    transpose_square<1>(energies);
    unrolled<n>([&]<int Row> {
      T* const to = out.energies + Row * out.count + x;
      store(to, out.add ? energies[Row] + load<T, n>(to) : energies[Row]);
    });
    if (out.means == nullptr) continue;
    transpose_square<1>(means);
    unrolled<n>([&]<int Row> { store(out.means + Row * out.count + x, means[Row]); });
  }
}

template <class T, class Sum>
void slide(const Slide<T>& step, const WindowRows<T>& out) {
  (step.has_gaps ? slide_as<T, Sum, true> : slide_as<T, Sum, false>)(step, out);
}

template <class T>
bool divide(const Division<T>& division, Index count, T* out) {
  const Division<T> step = division;
  const Vector<T> one = splat(T{1});
  Vector<T> least = splat(step.quiet_below);
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> energy = load(step.energies + x) + step.floor;
    const Vector<T> ratio = load(step.correlations + x) * step.scale * inverse_root(energy);
    least = smaller(energy, least);
    store(out + x, smaller(larger(ratio, -one), one));
  }
  if (at_least(least, splat(step.quiet_below)) == (1U << lanes<T>)-1) return false;

  Vector<T> total{};
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> energy = load(step.energies + x) + step.floor;
    Vector<T> score =
        energy < step.quiet_below ? splat(static_cast<T>(__builtin_nan(""))) : load(out + x);
    score = energy < step.flat_below ? Vector<T>{} : score;
    total += score;
    store(out + x, score);
  }
  return __builtin_isnan(sum_of_lanes(total));
}

template <class T>
void subtract_products(const T* a, const T* b, T factor, Index count, T* values) {
  for (Index x = 0; x < count; x += lanes<T>) {
    store(values + x, load(values + x) - load(a + x) * factor * load(b + x));
  }
}

template <class T>
void discount(const T* seen_energies, T least, Index count, T* coefficients) {
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> seen = load(seen_energies + x);
    const Vector<T> value = load(coefficients + x);
    // This is rescale_coefficient(value / sqrt(seen), sqrt(seen * caution)), simplified.
    const Vector<T> caution = (1 + seen) / 2;
    const Vector<T> unexplained = larger(Vector<T>{}, seen - value * value);
    const Vector<T> score = value * inverse_root(unexplained / (seen * caution) + value * value);
    store(coefficients + x, seen > least ? score : value * 0);
  }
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
[[gnu::flatten]] Summary summarize(const T* values, Index count, double scale) {
  constexpr int chains = 4;
  constexpr Index n = lanes<double>;
  constexpr double nothing = -__builtin_inf();
  Vector<double> highest[chains];
  Vector<double> squares[chains] = {};
  unrolled<chains>([&]<int I> { highest[I] = splat(nothing); });
  const auto take = [&](auto value, auto& most, auto& total) {
    most = larger(value, most);
    total += larger((value * scale) * (value * scale), decltype(value){});
  };
  Index x = 0;
  for (; x + chains * n <= count; x += chains * n) {
    unrolled<chains>(
        [&]<int I> { take(load_as<double>(values + x + I * n), highest[I], squares[I]); });
  }
  Summary summary = {reduce(larger(larger(highest[0], highest[1]), larger(highest[2], highest[3])),
                            larger<Vector<double>>),
                     sum_of_lanes((squares[0] + squares[1]) + (squares[2] + squares[3]))};
  for (; x < count; ++x) take(static_cast<double>(values[x]), summary.highest, summary.squares);
  return summary;
}

template <class T>
[[gnu::flatten]] Index local_maxima(const T* above, const T* row, const T* below, Index count,
                                    T bar, T slack, int* columns) {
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
    .centre = centre<T>,
    .centre_pair = centre_pair<T>,
    .split_pair = split_pair<T>,
    .transpose = transpose<T>,
    .multiply = multiply<T>,
    .multiply_channels = multiply_channels<T>,
    .correlate_directly = correlate_directly<T>,
    .slide = {lanes<T>, fill_sums<T, T>, slide<T, T>},
    .slide_in_double = {lanes<double>, fill_sums<T, double>, slide<T, double>},
    .divide = divide<T>,
    .subtract_products = subtract_products<T>,
    .discount = discount<T>,
    .smallest_step = smallest_step<T>,
    .summarize = summarize<T>,
    .local_maxima = local_maxima<T>,
};

}  // namespace

void load_kernels(CorrelationKernels<float>& table, ThisTarget) { table = table_of<float>; }
void load_kernels(CorrelationKernels<double>& table, ThisTarget) { table = table_of<double>; }

}  // namespace corrfilt
