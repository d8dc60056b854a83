#pragma once

// For the kernels files alone.

#include "core/simd.hpp"
#include "linalg/newton_kernels.hpp"

namespace corrfilt::linalg {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

using V = Vector<double>;
using Bits = Vector<std::uint64_t>;
constexpr Index width = lanes<double>;
constexpr int parts = strip / width;

/// Calls body(part, its first lane) for each vector register of a strip. Their chains of
/// arithmetic are independent, and so overlap.
template <class Body>
[[gnu::always_inline]] inline void across(Body body) {
#pragma GCC unroll 8
  for (int part = 0; part < parts; ++part) body(part, part * width);
}

}  // namespace
}  // namespace corrfilt::linalg
