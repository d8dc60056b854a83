#pragma once

// Vectors of complex numbers, as pairs of lanes. Like core/simd.hpp, this is for kernels only.

#include "core/simd.hpp"

namespace corrfilt {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

template <class V>
inline V swapped(V pairs) {
  return permute<[](int i) { return i ^ 1; }>(pairs, pairs);
}

template <class V>
inline V conjugated(V pairs) {
  return pairs * permute<[](int i) { return i % 2 * lanes_of<V>; }>(V{} + 1, V{} - 1);
}

template <class V>
inline V reversed(V pairs) {
  return permute<[](int i) { return lanes_of<V> - 2 - (i & ~1) + i % 2; }>(pairs, pairs);
}

/// Sums products with one exchange of lanes for them all.
template <class V>
struct Products {
  // Adding to minus zero changes nothing, so the compiler leaves that addition out.
  V by_real = -V{};
  V by_imaginary = -V{};

  void add(V a, V b) {
    by_real += a * permute<[](int i) { return i & ~1; }>(b, b);
    by_imaginary += a * permute<[](int i) { return i | 1; }>(b, b);
  }
  /// Of a * conj(b).
  [[nodiscard]] V total() const { return by_real + conjugated(swapped(by_imaginary)); }
  /// Of a * b.
  [[nodiscard]] V plain_total() const { return by_real - conjugated(swapped(by_imaginary)); }
};

}  // namespace
}  // namespace corrfilt
