#pragma once

// Functions of vectors of doubles, for the kernels.cpp files alone.

#include "core/simd.hpp"

namespace corrfilt::fields {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

using V = Vector<double>;
constexpr int n = lanes<double>;
using Bits = Vector<std::uint64_t, n>;

constexpr std::uint64_t bits_of_one = 0x3FF0000000000000;

inline V as_reals(Bits bits) { return __builtin_bit_cast(V, bits); }
inline Bits as_bits(V reals) { return __builtin_bit_cast(Bits, reals); }

/// The sum of Coefficient(k) x^k over so many terms.
template <int Terms, auto Coefficient>
V polynomial(V x) {
  V value = {};
  unrolled<Terms>([&]<int Step> {
    constexpr double coefficient = Coefficient(Terms - 1 - Step);
    value = Step == 0 ? splat(coefficient) : value * x + coefficient;
  });
  return value;
}

/// For positive, normal values.
inline V logarithm(V x) {
  constexpr std::uint64_t root_of_half = 0x3FE6A09E667F3BCD;
  constexpr double whole_numbers = 0x1p52;
  const Bits exponent = (as_bits(x) + (bits_of_one - root_of_half)) >> 52;
  const V near_one = as_reals(as_bits(x) - (exponent << 52) + bits_of_one);
  const V octaves = as_reals(exponent | as_bits(splat(whole_numbers))) - (whole_numbers + 1023);
  const V tangent = (near_one - 1) / (near_one + 1);
  return octaves * 0.693147180559945309417 +
         tangent * polynomial<9, [](int k) { return 2.0 / (2 * k + 1); }>(tangent * tangent);
}

}  // namespace
}  // namespace corrfilt::fields
