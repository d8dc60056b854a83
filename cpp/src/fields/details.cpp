#include "fields/details.hpp"

#include <array>
#include <bit>
#include <utility>

#include "core/statistics.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index run_length = 64;
constexpr Index typical_places = Index{1} << 14;
constexpr Index fewest_details = 50;
/// The rounding in a flat area of samples of a size near 1.
constexpr double flat_detail = 1e-14;
/// The median size of a standard normal value.
constexpr double normal_median = 0.6744897501960817;
/// Three standard errors of a variance from the median of n overlapping details, times root n.
constexpr double median_spread = 12;

/// The middle one of some positive values. A count of their leading bits rules out all but a few.
double middle_of(std::span<const double> values) {
  constexpr int kept_bits = 4;
  constexpr Index buckets = 64 << kept_bits;
  const auto bucket = [](double value) {
    const auto leading = [](double x) { return std::bit_cast<Index>(x) >> (52 - kept_bits); };
    return std::clamp<Index>(leading(value) - leading(flat_detail), 0, buckets - 1);
  };
  std::array<int, buckets> counts = {};
  for (const double value : values) ++counts[bucket(value)];
  Index rank = std::ssize(values) / 2;
  Index chosen = 0;
  while (rank >= counts[chosen]) rank -= counts[chosen++];
  std::vector<double> few(counts[chosen] + 1);
  for (Index kept = 0; const double value : values) {
    few[kept] = value;
    kept += bucket(value) == chosen ? 1 : 0;
  }
  std::nth_element(few.begin(), few.begin() + rank, few.end() - 1);
  return few[rank];
}

}  // namespace

template <Real T>
std::vector<double> finest_details(const Samples<T>& samples, Index most) {
  // Along the last two axes that are long enough. The taps are for those that run across the rows.
  Extents places = samples.shape();
  const bool along_rows = places.back() >= 3;
  const Index reach = along_rows ? 2 : 0;
  const double scale = 1 / std::sqrt(6.0);
  places.back() -= reach;
  std::vector<std::pair<Index, double>> taps = {{0, 1}};
  for (std::size_t axis = places.size() - 1; axis-- > 0 && taps.size() < (along_rows ? 3 : 9);) {
    if (places[axis] < 3) continue;
    places[axis] -= 2;
    const Index step = Lines(samples.shape(), axis).inner;
    for (const auto& [offset, weight] : std::exchange(taps, {})) {
      for (Index k = 0; k < 3; ++k)
        taps.emplace_back(offset + k * step, weight * (k == 1 ? -2 : 1) * scale);
    }
  }
  Extents run_shape(places.size(), 1);
  run_shape.back() = std::min(run_length, places.back());
  const Tiling runs(places, run_shape);
  const Index count = runs.size();
  const Index wanted = std::min(ceil_div(most, run_shape.back()), count);
  std::vector<double> details(wanted * run_shape.back());
  double* out = details.data();
  std::array<T, run_length + 2> values = {};
  for (Index i = 0; i < wanted; ++i) {
    const Region run = runs[wanted == count ? i : spread_index(i, count)];
    const Index start =
        row_in(samples.shape(), run, 0) * samples.shape().back() + run.corner.back();
    const Index length = run.shape.back();
    std::array<double, run_length + 2> sums = {};
    for (const auto& [offset, weight] : taps) {
      samples.read(start + offset, length + reach, values.data());
      for (Index x = 0; x < length + reach; ++x) sums[x] += weight * values[x];
    }
    for (Index x = 0; x < length; ++x)
      out[x] = along_rows ? scale * (sums[x] + sums[x + 2] - 2 * sums[x + 1]) : sums[x];
    out += length;
  }
  details.resize(out - details.data());
  return details;
}

template <Real T>
std::optional<TypicalDetail> typical_detail(const Samples<T>& samples, const Samples<T>& original) {
  std::vector<double> sizes = finest_details(samples, typical_places);
  const std::vector<double> others =
      &original == &samples ? std::vector<double>() : finest_details(original, typical_places);
  const std::vector<double>& given = &original == &samples ? sizes : others;
  Index kept = 0;
  Index flat = 0;
  for (Index i = 0; i < std::ssize(sizes); ++i) {
    const double given_size = std::abs(given[i]);
    sizes[kept] = std::abs(sizes[i]);
    kept += given_size > flat_detail ? 1 : 0;
    flat += given_size <= flat_detail ? 1 : 0;
  }
  if (kept < fewest_details) return std::nullopt;
  const double variance = std::pow(middle_of(std::span(sizes).first(kept)) / normal_median, 2);
  const auto count = static_cast<double>(kept);
  return TypicalDetail{{variance, variance * (1 + median_spread / std::sqrt(count))},
                       kept > flat && dot(sizes.data(), sizes.data(), kept) > 3 * count * variance};
}

template std::vector<double> finest_details(const Samples<float>&, Index);
template std::vector<double> finest_details(const Samples<double>&, Index);
template std::optional<TypicalDetail> typical_detail(const Samples<float>&, const Samples<float>&);
template std::optional<TypicalDetail> typical_detail(const Samples<double>&,
                                                     const Samples<double>&);

}  // namespace corrfilt::fields
