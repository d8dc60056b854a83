#pragma once

#include <algorithm>
#include <cmath>
#include <corrfilt/image.hpp>
#include <span>
#include <vector>

namespace corrfilt {

/// The value that a `share` of the others lie below. There must be at least one.
template <class T>
double quantile(std::vector<T> values, double share) {
  std::ranges::sort(values);
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(static_cast<double>(values[below]), static_cast<double>(values[above]),
                   rank - static_cast<double>(below));
}

template <class T>
double median(std::vector<T> values) {
  return quantile(std::move(values), 0.5);
}

template <Real T>
double dot(const T* a, const T* b, Index count) {
  double total = 0;
#pragma omp simd reduction(+ : total) simdlen(8)
  for (Index i = 0; i < count; ++i) total += static_cast<double>(a[i]) * b[i];
  return total;
}

template <Real T>
double dot(const Image<T>& a, const Image<T>& b) {
  return dot(a.pixels().data(), b.pixels().data(), std::ssize(a.pixels()));
}

template <Real T>
double sum(const T* values, Index count) {
  double total = 0;
#pragma omp simd reduction(+ : total) simdlen(8)
  for (Index i = 0; i < count; ++i) total += values[i];
  return total;
}

template <Real T>
bool all_finite(const Image<T>& image) {
  const T* values = image.pixels().data();
  const Index count = std::ssize(image.pixels());
  T zero = 0;  // Stays so unless NaN or infinity is multiplied in.
#pragma omp simd reduction(+ : zero) simdlen(16)
  for (Index i = 0; i < count; ++i) zero += values[i] * 0;
  return zero == 0;
}

/// The largest absolute value in a finite image.
template <Real T>
T magnitude(const Image<T>& image) {
  const T* values = image.pixels().data();
  const Index count = std::ssize(image.pixels());
  T largest = 0;
#pragma omp simd reduction(max : largest) simdlen(16)
  for (Index i = 0; i < count; ++i) {
    largest = largest > std::abs(values[i]) ? largest : std::abs(values[i]);
  }
  return largest;
}

/// total += weight * term
template <Real T>
void add_scaled(Image<T>& total, const Image<T>& term, double weight) {
  const std::span<T> out = total.pixels();
  const std::span<const T> in = term.pixels();
  for (std::size_t i = 0; i < out.size(); ++i) out[i] += static_cast<T>(weight) * in[i];
}

/// The power of two that brings `magnitude` near 1, as far as T allows. Scaling by it is exact.
template <Real T>
T unit_scale(T magnitude) {
  constexpr int limit = std::numeric_limits<T>::max_exponent - 2;
  if (!(magnitude > 0)) return 1;
  return std::ldexp(T{1}, std::clamp(-std::ilogb(magnitude), -limit, limit));
}

}  // namespace corrfilt
