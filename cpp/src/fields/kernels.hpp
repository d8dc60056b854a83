#pragma once

#include <cstdint>

#include "core/dispatch.hpp"

namespace corrfilt::fields {

/// Their arrays are padded to a multiple of row_padding, unless a comment says otherwise.
struct TheoryKernels {
  /// Standard normal values number 2 * `first_pair` on of the sequence that `key` names.
  void (*draw_normal)(std::uint64_t key, Index first_pair, Index pairs, double* out);

  /// Complex numbers of modulus 1.
  struct Turns {
    const double* cosines;
    const double* sines;
    Index count;
  };
  /// Multiplies the k-th of exactly `count` complex products by the sum of terms[j] * turns[j]^k,
  /// `repeats` times. The terms come in two parts, which are overwritten.
  void (*multiply_by_moments)(const Turns& turns, double* reals, double* imaginaries, Index repeats,
                              Index count, double* products);
  /// out[j] = the real part of the sum of exactly `count` terms coefficients[k] * turns[j]^k.
  void (*sum_series)(const Turns& turns, const double* coefficients, Index count, double* out);
};

/// Their arrays and counts are padded to a multiple of row_padding, unless a comment says
/// otherwise.
struct LikelihoodKernels {
  /// out[lag] = rho^lag times the polynomial that Correlation describes, which has exactly `terms`
  /// weights. It stops where that has become `negligible`, and returns how many lags it wrote.
  Index (*correlations)(double rho, const double* weights, Index terms, double negligible,
                        Index count, double* out);
  /// out = the sum of exactly `count` rows, each times its factor.
  void (*weigh_rows)(const double* rows, Index length, const double* factors, Index count,
                     double* out);

  /// Cells of frequencies, and the power that a model expects in them: signal + noise.
  struct Cells {
    const double* means;
    const double* weights;  ///< The root of half the number of coefficients.
    const double* signal;
    double noise;
    Index count;
  };
  /// Minus the logarithm of the likelihood.
  double (*misfit)(const Cells& cells);
  /// The first `axes` rows of `work` hold the slopes of the signal's logarithm, and three more
  /// follow. With the logarithms of the two variances as further parameters, this writes the first
  /// `free` parameters' `score` and the lower triangle of their `information`.
  void (*slopes)(const Cells& cells, Index axes, Index free, double* work, double* score,
                 double* information);
};

/// They touch exactly `count` values of the rows that are named so; other arrays have
/// 2 * row_padding values of room at both ends.
template <class T>
struct FilterKernels {
  /// Makes two rows one complex line: their even samples, and then the odd ones backwards.
  void (*fold)(const T* real_row, const T* imaginary_row, Index count, T* line);
  void (*unfold)(const T* line, Index count, T* real_row, T* imaginary_row);
  /// Turns the Fourier transform of a folded line into its cosine transform, or that back.
  /// `turns` holds the cosine and sine of pi k / (2 count). Overwrites the pair after `in`.
  void (*to_cosines)(T* in, const T* turns, Index count, T* out);
  void (*from_cosines)(T* in, const T* turns, Index count, T* out);
  /// Divides the real and imaginary part of each number by base + weakness[k] * theirs.
  /// `weakness` holds each value twice.
  void (*attenuate)(T* line, const T* weakness, T base, T real, T imaginary, Index count);

  /// What survey() has seen of the values that are not NaN.
  struct Range {
    double total;
    Index count;
    T least;
    T greatest;
  };
  void (*survey)(const T* row, Index count, Range& range);
  /// (value - offset) * gain, or NaN if the value is `no_data` or not below `largest` in size.
  void (*normalize)(const T* row, T offset, T gain, T no_data, T largest, Index count, T* out_row);
};

/// Their arrays have 2 * row_padding values of room at both ends.
struct HaarKernels {
  /// low[i], high[i] = low[i] + low[i + step], low[i] - low[i + step]
  void (*split)(float* low, float* high, Index step, Index count);
  /// Undoes split(), as the mean of the two pairs that each sample from `step` on was in.
  void (*merge)(float* low, const float* high, Index step, Index count);
  /// out[i] = the sum of a[i] * b[i] and the next two such products.
  void (*sum_products)(const float* a, const float* b, Index count, float* out);
  /// values[i] += values[i + step] + values[i + 2 * step]
  void (*sum_three)(float* values, Index step, Index count);
  /// Takes the estimate towards the noisy value where their squared distance exceeds `limit`.
  void (*guard)(const float* noisy, float limit, Index count, float* estimate);
  /// Takes the estimate a `share` of the way to noisy * v / (v + noise), where v is what
  /// sum_three() would make of `variance`. Then it guards it.
  void (*shrink)(const float* variance, Index step, float noise, float share, float limit,
                 const float* noisy, Index count, float* estimate);
};

CORRFILT_DECLARE_KERNELS(HaarKernels);
CORRFILT_DECLARE_KERNELS(TheoryKernels);
CORRFILT_DECLARE_KERNELS(LikelihoodKernels);
CORRFILT_DECLARE_KERNELS(FilterKernels<float>);
CORRFILT_DECLARE_KERNELS(FilterKernels<double>);

}  // namespace corrfilt::fields
