#include "correlation/phase_spectrum.hpp"

#include <array>
#include <complex>
#include <numbers>

#include "core/fft.hpp"
#include "core/threads.hpp"
#include "correlation/parabola.hpp"
#include "correlation/plane_kernels.hpp"
#include "correlation/tiling.hpp"

namespace corrfilt {
namespace {

using Complex = std::complex<double>;

constexpr Index batch = fft_batch;
constexpr Index most_steps = 30;
constexpr double longest_step = 0.5;
constexpr double last_step = 0.02;  // Newton's next would be under a thousandth of a pixel.

/// Between neighbouring frequencies, in radians per pixel.
double frequency_step(Index length) { return 2 * std::numbers::pi / static_cast<double>(length); }

/// The spectrum of a Gaussian of one pixel's deviation. Aliasing and noise rule beyond it. A shift
/// does not show at the highest frequency at all.
std::vector<float> emphasis(Index length) {
  std::vector<float> pairs(2 * length);
  const double step = frequency_step(length);
  const double growth = std::exp(-step * step);
  double weight = 1;
  double ratio = std::sqrt(growth);
  for (Index bin = 0; 2 * bin < length; ++bin, weight *= ratio, ratio *= growth) {
    for (const Index at : {bin, bin > 0 ? length - bin : 0})
      pairs[2 * at] = pairs[2 * at + 1] = static_cast<float>(weight);
  }
  return pairs;
}

}  // namespace

PhaseSpectrum::PhaseSpectrum(const Windowed& reference, const Windowed& moving, Shape plane,
                             float floor)
    : plane_(plane), values_(cross_power(reference, moving, plane)) {
  const auto& table = kernels<PlaneKernels>();
  const Index rows = plane.rows;
  const Index inner = half_columns() - 2;
  const double moduli = table.modulus_sum(values_.data(), rows) +
                        2.0 * table.modulus_sum(&values_[2 * rows], inner * rows) +
                        table.modulus_sum(&values_[2 * (inner + 1) * rows], rows);
  const auto least = static_cast<float>(floor * moduli / static_cast<double>(area(plane)));
  if (!(least > 0)) return;

  const std::vector<float> down = emphasis(rows);
  const std::vector<float> across = emphasis(plane.columns);
  for (Index x = 0; x < half_columns(); ++x) {
    // The highest frequency has no weight, and the others past 0 stand for their mirror images too.
    const float gain = (x > 0 ? 2.0F : 1.0F) * across[2 * x];
    total_ += table.equalize(&values_[2 * x * rows], down.data(), gain, least, rows);
  }
}

Shift PhaseSpectrum::highest() const {
  // FFTW's real transforms are not vectorised at these lengths. The half spectrum, with zeros for
  // the other, has the correlation as the real part of its complex one.
  const Index rows = plane_.rows;
  const Index columns = plane_.columns;
  const Index distance = columns + batch;
  const double nanoseconds = 0.15 * static_cast<double>(area(plane_));
  const Fft<float> down({FftKind::backward, rows, batch, 1, rows, distance, 1});
  const Fft<float> across({FftKind::backward, columns, batch, 1, distance, 1, columns});
  Buffer<float> lines(2 * rows * distance, 0);
  parallel_for(ceil_div(half_columns(), batch), nanoseconds, [&](Index index) {
    down(&values_[2 * index * batch * rows], &lines[2 * index * batch]);
  });
  Buffer<float> plane(2 * area(plane_));
  std::vector<std::array<float, 2>> tops(rows);
  parallel_for(rows / batch, nanoseconds, [&](Index index) {
    across(&lines[2 * index * batch * distance], &plane[2 * index * batch * columns]);
    for (Index y = index * batch; y < (index + 1) * batch; ++y)
      kernels<PlaneKernels>().highest_pair(&plane[2 * y * columns], columns, tops[y].data());
  });
  const auto at = [&](Index y, Index x) { return plane[2 * (y * columns + x)]; };
  const Index row = std::ranges::max_element(tops) - tops.begin();
  Index column = 0;
  for (Index x = 1; x < columns; ++x) column = at(row, x) > at(row, column) ? x : column;
  const Peak peak = circular_peak(plane_, row, column, at);
  return {peak.row, peak.column};
}

/// The correlation at a shift, its gradient, and its curvature, which is positive at a peak.
struct PhaseSpectrum::Slopes {
  double value = 0;
  double y = 0;
  double x = 0;
  double yy = 0;
  double xy = 0;
  double xx = 0;
};

PhaseSpectrum::Slopes PhaseSpectrum::slopes_at(Shift shift) const {
  const Index rows = plane_.rows;
  Buffer<float> ramp(2 * rows);
  Buffer<float> frequencies(2 * rows);
  const double step = frequency_step(rows);
  const Complex turn = std::polar(1.0, -step * shift.rows);
  Complex phase = 1;
  for (Index bin = 0; 2 * bin <= rows; ++bin, phase *= turn) {
    for (const Index sign : {-1, 1}) {
      const Index at = 2 * (sign > 0 || bin == 0 ? bin : rows - bin);
      ramp[at] = static_cast<float>(phase.real());
      ramp[at + 1] = static_cast<float>(static_cast<double>(sign) * phase.imag());
      frequencies[at] = frequencies[at + 1] =
          static_cast<float>(step * static_cast<double>(sign * bin));
    }
  }
  const auto moments = kernels<PlaneKernels>().moments;
  Slopes slopes;
  const double step_across = frequency_step(plane_.columns);
  const Complex turn_across = std::polar(1.0, step_across * shift.columns);
  phase = 1 / total_;
  for (Index x = 0; x < half_columns(); ++x, phase *= turn_across) {
    std::array<float, 6> sums{};
    moments(&values_[2 * x * rows], ramp.data(), frequencies.data(), rows, sums.data());
    const auto moment = [&](Index power) {
      return phase * Complex(sums[2 * power], sums[2 * power + 1]);
    };
    const double across = step_across * static_cast<double>(x);
    slopes.value += moment(0).real();
    slopes.y -= moment(1).imag();
    slopes.x -= across * moment(0).imag();
    slopes.yy += moment(2).real();
    slopes.xy += across * moment(1).real();
    slopes.xx += across * across * moment(0).real();
  }
  return slopes;
}

Registration PhaseSpectrum::climb(Shift start) const {
  Registration top{start, 0};
  for (Index step = 0; step < most_steps && !is_flat(); ++step) {
    const Slopes at = slopes_at(top.shift);
    const double determinant = at.yy * at.xx - at.xy * at.xy;
    // Newton's step where the peak curves down. Elsewhere, one for a curvature that none exceeds.
    const bool curved = at.yy > 0 && determinant > 0;
    Shift move = {at.y, at.x};
    if (curved) {
      move = {(at.xx * at.y - at.xy * at.x) / determinant,
              (at.yy * at.x - at.xy * at.y) / determinant};
    }
    const double length = std::hypot(move.rows, move.columns);
    const double scale = length > longest_step ? longest_step / length : 1;
    top.shift = {top.shift.rows + scale * move.rows, top.shift.columns + scale * move.columns};
    top.quality =
        std::clamp(at.value + scale * (at.y * move.rows + at.x * move.columns) / 2, 0.0, 1.0);
    if (length < (curved ? last_step : 1e-6)) break;
  }
  return top;
}

}  // namespace corrfilt
