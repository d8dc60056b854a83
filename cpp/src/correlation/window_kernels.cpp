#include "correlation/window_kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt {
namespace {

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
template <class T, class Sum, bool Gaps, bool Means>
[[gnu::flatten]] void slide_as(const Slide<T> step, const WindowRows<T> out) {
  constexpr int n = lanes<Sum>;
  using Sums = Vector<Sum>;
  using Results = Vector<T, n>;
  const Deviation<T, Sum, Gaps> deviation(step);
  Sum* const sums = static_cast<Sum*>(step.column_sums);
  // Entry x of the ring totals the columns before x. The first n are repeated after its end.
  const auto ring = [&](Index x) {
    return static_cast<Sum*>(out.ring) + (x & (out.ring_size - 1)) * 2 * n;
  };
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
      unrolled<n>([&]<int I> {
        store(entries + (2 * I + Kind) * n, totals[Kind]);
        totals[Kind] += block[Kind][I];
      });
    });
    if (entries != out.ring) return;
    unrolled<2 * n>(
        [&]<int I> { store(entries + (2 * out.ring_size + I) * n, load(entries + I * n)); });
  };

  Index totalled = 0;
  for (Index x = 0; x < out.count; x += n) {
    // A square ahead, so that the windows do not wait for their totals.
    const Index needed = x + out.width + (x + n < out.count ? 2 * n : n);
    for (; totalled < needed; totalled += n) total_columns(totalled);
    const Sum* const starts = ring(x);
    const Sum* const ends = ring(x + out.width);
    Results energies[n];
    Results means[n];
    unrolled<n>([&]<int I> {
      const Sum* const before = starts + 2 * I * n;
      const Sum* const last = ends + 2 * I * n;
      const Sums sum = load(last) - load(before);
      const Sums mean = sum * (row_shares * static_cast<Sum>(out.column_shares[x + I]));
      energies[I] =
          __builtin_convertvector(load(last + n) - load(before + n) - sum * mean, Results);
      if constexpr (Means) means[I] = __builtin_convertvector(mean, Results);
    });
    transpose_square<1>(energies);
    unrolled<n>([&]<int Row> {
      T* const to = out.energies + Row * out.count + x;
      store(to, out.add ? energies[Row] + load<T, n>(to) : energies[Row]);
    });
    if constexpr (Means) {
      transpose_square<1>(means);
      unrolled<n>([&]<int Row> { store(out.means + Row * out.count + x, means[Row]); });
    }
  }
}

template <class T, class Sum>
void slide(const Slide<T>& step, const WindowRows<T>& out) {
  constexpr decltype(&slide_as<T, Sum, false, false>) variants[2][2] = {
      {slide_as<T, Sum, false, false>, slide_as<T, Sum, false, true>},
      {slide_as<T, Sum, true, false>, slide_as<T, Sum, true, true>}};
  variants[step.has_gaps][out.means != nullptr](step, out);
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
Index next_gap(const T* row, T level, Index x, Index count) {
  constexpr unsigned all = (1U << lanes<T>)-1;
  for (Index skip = x % lanes<T>; x < count; x += lanes<T> - skip, skip = 0) {
    const unsigned data = at_least(splat(largest_pixel<T>), absolute(load(row + x - skip) - level));
    if (const unsigned gaps = (data ^ all) >> skip; gaps != 0) return x + __builtin_ctz(gaps);
  }
  return count;
}

template <class T>
constexpr WindowKernels<T> table_of = {
    .slide = {lanes<T>, fill_sums<T, T>, slide<T, T>},
    .slide_in_double = {lanes<double>, fill_sums<T, double>, slide<T, double>},
    .divide = divide<T>,
    .subtract_products = subtract_products<T>,
    .discount = discount<T>,
    .smallest_step = smallest_step<T>,
    .next_gap = next_gap<T>,
};

}  // namespace

void load_kernels(WindowKernels<float>& table, ThisTarget) { table = table_of<float>; }
void load_kernels(WindowKernels<double>& table, ThisTarget) { table = table_of<double>; }

}  // namespace corrfilt
