#include "correlation/plane_kernels.hpp"

#include "correlation/complex_vectors.hpp"

namespace corrfilt {
namespace {

using V = Vector<float>;
constexpr int n = lanes<float>;

/// Combines the real lanes into out[0] and the imaginary ones into out[1].
template <int Distance = 2, class Combine>
void reduce_pairs(V pairs, Combine combine, float* out) {
  if constexpr (Distance == n) {
    out[0] = pairs[0];
    out[1] = pairs[1];
  } else {
    const V partners = permute<[](int i) { return i ^ Distance; }>(pairs, pairs);
    reduce_pairs<2 * Distance>(combine(pairs, partners), combine, out);
  }
}

/// Each modulus twice.
V moduli(V pairs) { return square_root(pairs * pairs + swapped(pairs * pairs)); }

/// Several images at once share the loads of the filter, which would otherwise set the pace.
template <int Images>
void multiply_some(const float* images, const float* filter, Index channels, Index count,
                   float* out, Index out_step) {
  constexpr Index run = 2 * PlaneKernels::channel_run;
  const Index length = 2 * count * channels;
  for (Index x = 0; x < 2 * count; x += n) {
    Products<V> products[Images];
    Index at = x / run * run * channels + x % run;
    for (Index channel = 0; channel < channels; ++channel, at += run) {
      const V weights = load(filter + at);
      unrolled<Images>([&]<int I> { products[I].add(load(images + I * length + at), weights); });
    }
    unrolled<Images>([&]<int I> { store(out + I * out_step + x, products[I].total()); });
  }
}

[[gnu::flatten]] void multiply(const float* images, Index image_count, const float* filter,
                               Index channels, Index count, float* out, Index out_step) {
  const Index length = 2 * count * channels;
  Index i = 0;
  for (; i + 4 <= image_count; i += 4)
    multiply_some<4>(images + i * length, filter, channels, count, out + i * out_step, out_step);
  for (; i < image_count; ++i) {
    if (channels == 1) {
      multiply_some<1>(images + i * length, filter, 1, count, out + i * out_step, out_step);
    } else {
      multiply_some<1>(images + i * length, filter, channels, count, out + i * out_step, out_step);
    }
  }
}

void highest_pair(const float* values, Index count, float* out) {
  V even = load(values);
  V odd = load(values + 2 * count - n);
  for (Index x = 0; x + n < 2 * count; x += 2 * Index{n}) {
    even = larger(even, load(values + x));
    odd = larger(odd, load(values + x + n));
  }
  reduce_pairs(larger(even, odd), [](V a, V b) { return larger(a, b); }, out);
}

PlaneKernels::Level level(const float* values, const float* weights, float origin, Index count) {
  V totals = {};
  V sizes = {};
  Index x = 0;
  for (; x + n <= count; x += n) {
    const V deviation = load(values + x) - origin;
    totals += deviation * load(weights + x);
    sizes = larger(absolute(deviation), sizes);
  }
  PlaneKernels::Level all = {sum_of_lanes(totals),
                             reduce(sizes, [](V a, V b) { return larger(a, b); })};
  for (; x < count; ++x) {
    all.total += (values[x] - origin) * weights[x];
    all.magnitude = larger(__builtin_fabsf(values[x] - origin), all.magnitude);
  }
  return all;
}

void window_pair(const PlaneKernels::Windowing& real, const PlaneKernels::Windowing& imaginary,
                 Index count, float* out) {
  const PlaneKernels::Windowing a = real;
  const PlaneKernels::Windowing b = imaginary;
#pragma omp simd
  for (Index x = 0; x < count; ++x) {
    out[2 * x] = (a.values[x] - a.level) * a.gain * a.weights[x];
    out[2 * x + 1] = (b.values[x] - b.level) * b.gain * b.weights[x];
  }
}

void add_cross_power(const float* z, const float* mirror, Index count, float* out) {
  for (Index x = 0; x < 2 * count; x += n) {
    const V opposite = conjugated(reversed(load(mirror + 2 * count + 2 - n - x)));
    Products<V> product;
    product.add(conjugated(swapped(load(z + x) - opposite)), load(z + x) + opposite);
    store(out + x, load(out + x) + product.total());
  }
}

float modulus_sum(const float* values, Index count) {
  V total = {};
  for (Index x = 0; x < 2 * count; x += n) total += moduli(load(values + x));
  return sum_of_lanes(total) / 2;
}

float equalize(float* values, const float* weights, float gain, float floor, Index count) {
  V total = {};
  for (Index x = 0; x < 2 * count; x += n) {
    const V value = load(values + x);
    const V size = moduli(value);
    const V factor = gain * load(weights + x) / (size + floor);
    store(values + x, value * factor);
    total += size * factor;
  }
  return sum_of_lanes(total) / 2;
}

void moments(const float* values, const float* ramp, const float* f, Index count, float* out) {
  V sums[3] = {};
  for (Index x = 0; x < 2 * count; x += n) {
    Products<V> product;
    product.add(load(values + x), load(ramp + x));
    const V z = product.total();
    const V frequency = load(f + x);
    sums[0] += z;
    sums[1] += z * frequency;
    sums[2] += z * frequency * frequency;
  }
  for (Index i = 0; i < 3; ++i) reduce_pairs(sums[i], [](V a, V b) { return a + b; }, out + 2 * i);
}

void add_magnitudes(const float* values, float weight, Index count, float* totals) {
  for (Index x = 0; x < count; x += n)
    store(totals + x, load(totals + x) + weight * absolute(load(values + x)));
}

}  // namespace

void load_kernels(PlaneKernels& table, ThisTarget) {
  table = {multiply,    highest_pair, level,   window_pair,   add_cross_power,
           modulus_sum, equalize,     moments, add_magnitudes};
}

}  // namespace corrfilt
