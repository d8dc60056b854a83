#include "fields/details.hpp"

#include <array>
#include <utility>

#include "core/statistics.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index run_length = 64;
constexpr Index typical_places = Index{1} << 14;
constexpr std::size_t fewest_details = 50;
/// The rounding in a flat area of samples of a size near 1.
constexpr double flat_detail = 1e-14;
/// The median size of a standard normal value.
constexpr double normal_median = 0.6744897501960817;
/// Three standard errors of a variance from the median of n overlapping details, times root n.
constexpr double median_spread = 12;

}  // namespace

template <Real T>
std::vector<double> finest_details(const Samples<T>& samples, Index most) {
  // Along the last two axes that are long enough.
  Extents places = samples.shape();
  std::vector<std::pair<Index, double>> taps = {{0, 1}};
  for (std::size_t axis = places.size(); axis-- > 0 && taps.size() < 9;) {
    if (places[axis] < 3) continue;
    places[axis] -= 2;
    const Index step = Lines(samples.shape(), axis).inner;
    for (const auto& [offset, weight] : std::exchange(taps, {})) {
      for (Index k = 0; k < 3; ++k)
        taps.emplace_back(offset + k * step, weight * (k == 1 ? -2 : 1) / std::sqrt(6.0));
    }
  }
  Extents run_shape(places.size(), 1);
  run_shape.back() = std::min(run_length, places.back());
  const Tiling runs(places, run_shape);
  const Index wanted = ceil_div(most, run_shape.back());
  std::vector<double> details;
  std::array<T, run_length> values = {};
  for (Index i = 0; i < std::min(wanted, runs.size()); ++i) {
    const Region run = runs[runs.size() <= wanted ? i : spread_index(i, runs.size())];
    const Index start =
        row_in(samples.shape(), run, 0) * samples.shape().back() + run.corner.back();
    const Index length = run.shape.back();
    details.resize(details.size() + length);
    const std::span out = std::span(details).last(length);
    for (const auto& [offset, weight] : taps) {
      samples.read(start + offset, length, values.data());
      for (Index x = 0; x < length; ++x) out[x] += weight * values[x];
    }
  }
  return details;
}

template <Real T>
std::optional<TypicalDetail> typical_detail(const Samples<T>& samples, const Samples<T>& original) {
  const std::vector<double> details = finest_details(samples, typical_places);
  const std::vector<double> given =
      &original == &samples ? details : finest_details(original, typical_places);
  std::vector<double> sizes;
  for (std::size_t i = 0; i < details.size(); ++i) {
    if (std::abs(given[i]) > flat_detail) sizes.push_back(std::abs(details[i]));
  }
  if (sizes.size() < fewest_details) return std::nullopt;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  const double variance = std::pow(*middle / normal_median, 2);
  const auto count = static_cast<double>(sizes.size());
  const auto flat = static_cast<double>(
      std::ranges::count_if(given, [](double x) { return std::abs(x) <= flat_detail; }));
  return TypicalDetail{
      {variance, variance * (1 + median_spread / std::sqrt(count))},
      count > flat && dot(sizes.data(), sizes.data(), std::ssize(sizes)) > 3 * count * variance};
}

template std::vector<double> finest_details(const Samples<float>&, Index);
template std::vector<double> finest_details(const Samples<double>&, Index);
template std::optional<TypicalDetail> typical_detail(const Samples<float>&, const Samples<float>&);
template std::optional<TypicalDetail> typical_detail(const Samples<double>&,
                                                     const Samples<double>&);

}  // namespace corrfilt::fields
