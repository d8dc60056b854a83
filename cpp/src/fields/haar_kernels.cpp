#include "core/simd.hpp"
#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

using V = Vector<float>;
constexpr Index n = lanes<float>;

void split(float* low, float* high, Index step, Index count) {
  for (Index x = 0; x < count; x += n) {
    const V here = load(low + x);
    const V next = load(low + x + step);
    store(low + x, here + next);
    store(high + x, here - next);
  }
}

void merge(float* low, const float* high, Index step, Index count) {
  for (Index x = (count - 1) / n * n; x + n > step; x -= n) {
    store(low + x, 0.25F * ((load(low + x) + load(high + x)) +
                            (load(low + x - step) - load(high + x - step))));
  }
}

void sum_products(const float* a, const float* b, Index count, float* out) {
  V here = load(a) * load(b);
  for (Index x = 0; x < count; x += n) {
    const V next = load(a + x + n) * load(b + x + n);
    store(out + x, here + permute<[](int i) { return i + 1; }>(here, next) +
                       permute<[](int i) { return i + 2; }>(here, next));
    here = next;
  }
}

V three_from(const float* values, Index step) {
  return load(values) + load(values + step) + load(values + 2 * step);
}

void sum_three(float* values, Index step, Index count) {
  for (Index x = 0; x < count; x += n) store(values + x, three_from(values + x, step));
}

/// Gives back what lies further from the estimate than noise would, almost all at once.
V guarded(V estimate, V noisy, float limit) {
  const V removed = noisy - estimate;
  const V square = removed * removed;
  if (at_least(square, splat(limit)) == 0) return estimate;
  const V ratio = limit / larger(square, splat(limit));
  return estimate + removed * (1 - ratio * ratio * (ratio * ratio));
}

void guard(const float* noisy, float limit, Index count, float* estimate) {
  for (Index x = 0; x < count; x += n)
    store(estimate + x, guarded(load(estimate + x), load(noisy + x), limit));
}

void shrink(const float* variance, Index step, float noise, float share, float limit,
            const float* noisy, Index count, float* estimate) {
  for (Index x = 0; x < count; x += n) {
    const V local = larger(three_from(variance + x, step), V{});
    const V before = load(estimate + x);
    const V given = load(noisy + x);
    store(estimate + x,
          guarded(before + share * (local / (local + noise) * given - before), given, limit));
  }
}

}  // namespace

void load_kernels(HaarKernels& table, ThisTarget /*target*/) {
  table = {split, merge, sum_products, sum_three, guard, shrink};
}

}  // namespace corrfilt::fields
