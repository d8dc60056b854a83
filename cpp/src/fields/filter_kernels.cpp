#include "core/simd.hpp"
#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

template <class V>
V swapped(V pairs) {
  return permute<[](int i) { return i ^ 1; }>(pairs, pairs);
}

template <class V>
V reversed(V pairs) {
  return permute<[](int i) { return lanes_of<V> - 2 - (i & ~1) + i % 2; }>(pairs, pairs);
}

/// The even lanes of `a` and of `b` by turns, or their odd ones.
template <int Odd, class V>
V paired(V a, V b) {
  return permute<[](int i) { return (i & ~1) + Odd + i % 2 * lanes_of<V>; }>(a, b);
}

template <class T>
void fold(const T* real_row, const T* imaginary_row, Index count, T* line) {
  constexpr Index n = lanes<T>;
  Index x = 0;
  for (; x + n <= count; x += n) {
    const Vector<T> real = load(real_row + x);
    const Vector<T> imaginary = load(imaginary_row + x);
    store(line + x, paired<0>(real, imaginary));
    store(line + 2 * count - x - n, reversed(paired<1>(real, imaginary)));
  }
  for (; x < count; ++x) {
    const Index place = x % 2 == 0 ? x : 2 * count - x - 1;
    line[place] = real_row[x];
    line[place + 1] = imaginary_row[x];
  }
}

template <class T>
void unfold(const T* line, Index count, T* real_row, T* imaginary_row) {
  constexpr Index n = lanes<T>;
  Index x = 0;
  for (; x + n <= count; x += n) {
    const Vector<T> even = load(line + x);
    const Vector<T> odd = reversed(load(line + 2 * count - x - n));
    store(imaginary_row + x, paired<1>(even, odd));
    store(real_row + x, paired<0>(even, odd));
  }
  for (; x < count; ++x) {
    const Index place = x % 2 == 0 ? x : 2 * count - x - 1;
    imaginary_row[x] = line[place + 1];
    real_row[x] = line[place];
  }
}

/// out[k] = combine(in[k], in[count - k], cosine, sine), the waves being in both of a pair's lanes.
template <class T, class Combine>
void turn(const T* in, const T* turns, Index count, T* out, Combine combine) {
  constexpr Index n = lanes<T>;
  for (Index x = 0; x < 2 * count; x += n) {
    const Vector<T> waves = load(turns + x);
    store(out + x, combine(load(in + x), reversed(load(in + 2 * count + 2 - n - x)),
                           paired<0>(waves, waves), paired<1>(waves, waves)));
  }
}

template <class T>
Vector<T> times_i(Vector<T> pairs) {
  return swapped(pairs) * paired<0>(splat(T{-1}), splat(T{1}));
}

template <class T>
void to_cosines(T* in, const T* turns, Index count, T* out) {
  in[2 * count] = in[0];
  in[2 * count + 1] = in[1];
  turn(in, turns, count, out, [](auto value, auto opposite, auto cosine, auto sine) {
    return cosine * (value + opposite) - sine * times_i<T>(value - opposite);
  });
}

template <class T>
void from_cosines(T* in, const T* turns, Index count, T* out) {
  in[2 * count] = in[2 * count + 1] = 0;
  turn(in, turns, count, out, [](auto value, auto opposite, auto cosine, auto sine) {
    return cosine * value + sine * opposite + times_i<T>(sine * value - cosine * opposite);
  });
}

template <class T>
void attenuate(T* line, const T* weakness, T base, T real, T imaginary, Index count) {
  // Smaller gains would only make subnormal numbers, which are slow.
  const Vector<T> most = splat(base * T(1e20));
  const Vector<T> theirs = paired<0>(splat(real), splat(imaginary));
  for (Index x = 0; x < 2 * count; x += lanes<T>)
    store(line + x, load(line + x) / smaller(base + load(weakness + x) * theirs, most));
}

template <class T>
void survey(const T* row, Index count, typename FilterKernels<T>::Range& range) {
  using V = Vector<T>;
  V total = {};
  V seen = {};
  V least = splat(range.least);
  V greatest = splat(range.greatest);
  const auto add = [&](V values) {
    const auto valid = values == values;  // NOLINT(misc-redundant-expression): false for NaN.
    total += valid ? values : V{};
    seen += valid ? splat(T{1}) : V{};
    least = smaller(values, least);
    greatest = larger(values, greatest);
  };
  Index x = 0;
  for (; x + lanes<T> <= count; x += lanes<T>) add(load(row + x));
  V rest = splat(T(__builtin_nan("")));
  for (Index lane = 0; x + lane < count; ++lane) rest[lane] = row[x + lane];
  add(rest);
  range = {range.total + sum_of_lanes(total), range.count + static_cast<Index>(sum_of_lanes(seen)),
           reduce(least, [](V a, V b) { return smaller(a, b); }),
           reduce(greatest, [](V a, V b) { return larger(a, b); })};
}

template <class T>
void normalize(const T* row, T offset, T gain, T no_data, T largest, Index count, T* out_row) {
  const auto normalized = [&](auto value) {
    using V = decltype(value);
    const V kept = value != no_data ? (value - offset) * gain : V{} + T(__builtin_nan(""));
    return larger(value, -value) < largest ? kept : V{} + T(__builtin_nan(""));
  };
  if (count < lanes<T>) {
    for (Index x = 0; x < count; ++x) out_row[x] = normalized(row[x]);
    return;
  }
  // The last vector overlaps its neighbour, and is read first, since the rows may be one.
  const Index last = count - lanes<T>;
  const Vector<T> tail = normalized(load(row + last));
  for (Index x = 0; x < last; x += lanes<T>) store(out_row + x, normalized(load(row + x)));
  store(out_row + last, tail);
}

template <class T>
constexpr FilterKernels<T> table_of = {fold<T>,      unfold<T>, to_cosines<T>, from_cosines<T>,
                                       attenuate<T>, survey<T>, normalize<T>};

}  // namespace

void load_kernels(FilterKernels<float>& table, ThisTarget /*target*/) { table = table_of<float>; }
void load_kernels(FilterKernels<double>& table, ThisTarget /*target*/) { table = table_of<double>; }

}  // namespace corrfilt::fields
