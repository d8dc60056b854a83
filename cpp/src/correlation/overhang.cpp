#include "correlation/overhang.hpp"

#include <array>

namespace corrfilt {
namespace {

constexpr double least_visible_energy = 0.4;

}  // namespace

double discounted(double coefficient, double seen_energy) {
  std::array<double, row_padding> energies = {seen_energy};
  std::array<double, row_padding> scores = {coefficient};
  kernels<WindowKernels<double>>().discount(energies.data(), least_visible_energy, row_padding,
                                            scores.data());
  return scores[0];
}

template <Real T>
KernelParts<T>::KernelParts(const Image<T>& kernel, const Image<T>& mask)
    : sums_(kernel.shape(), kernel.bands() + 2, [&](Index y, Index x, Index plane) -> double {
        if (plane < kernel.bands()) return kernel(y, x, plane);
        if (plane > kernel.bands()) return mask.pixels().empty() || mask(y, x) > 0 ? 1 : 0;
        double squares = 0;
        for (Index channel = 0; channel < kernel.bands(); ++channel)
          squares += static_cast<double>(kernel(y, x, channel)) * kernel(y, x, channel);
        return squares;
      }) {
  if (!mask.pixels().empty()) mask_.emplace(mask);
}

template <Real T>
void KernelParts<T>::measure(const Rect& visible, Index count, T* sums, Index stride,
                             T* energies) const {
  const Index width = sums_.shape().columns;
  const Index top = std::clamp<Index>(visible.top, 0, sums_.shape().rows);
  const Index bottom = std::clamp<Index>(visible.bottom(), top, sums_.shape().rows);
  Buffer<double> lines(2 * count);
  double* totals = lines.data();
  double* squared_sums = totals + count;
  const auto total = [&](Index plane) {
    const double* above = sums_.above_left(top, plane);
    const double* below = sums_.above_left(bottom, plane);
    // What lies left of an edge, which is at column `edge - x` of window x.
    const auto add_left_of = [&](Index edge, double sign) {
      const Index first = std::clamp<Index>(edge - width, 0, count);
      const Index end = std::clamp<Index>(edge, 0, count);
      const double all = sign * (below[width] - above[width]);
      for (Index x = 0; x < first; ++x) totals[x] += all;
      for (Index x = first; x < end; ++x) totals[x] += sign * (below[edge - x] - above[edge - x]);
    };
    std::fill_n(totals, count, 0.0);
    add_left_of(visible.right(), 1);
    add_left_of(visible.left, -1);
  };
  const Index channels = sums_.planes() - 2;
  std::fill_n(squared_sums, count, 0.0);
  for (Index channel = 0; channel < channels; ++channel) {
    total(channel);
    for (Index x = 0; x < count; ++x) {
      sums[channel * stride + x] = static_cast<T>(totals[x]);
      squared_sums[x] += totals[x] * totals[x];
    }
  }
  total(channels + 1);
  for (Index x = 0; x < count; ++x) squared_sums[x] /= std::max(totals[x], 1.0);
  total(channels);
  for (Index x = 0; x < count; ++x) energies[x] = static_cast<T>(totals[x] - squared_sums[x]);
}

template <Real T>
Overhang<T>::Overhang(const KernelParts<T>& parts, const Image<T>& kernel, const Rect& visible,
                      Index count)
    : parts_(parts),
      window_(kernel.shape()),
      channels_(kernel.bands()),
      visible_(visible),
      count_(count),
      sums_(channels_ * count),
      energies_(count) {}

template <Real T>
void Overhang<T>::move_to(Index y) {
  const Rect seen_rows =
      intersection({0, 0, window_.rows, 1}, {visible_.top - y, 0, visible_.rows, 1});
  if (seen_rows == seen_rows_) return;
  seen_rows_ = seen_rows;
  const auto measure = [&](Index first, Index end) {
    parts_.measure(visible_.moved(-y, -first), end - first, &sums_[first], count_,
                   &energies_[first]);
  };
  // The windows between those that the two edges cut are seen alike.
  const Index alike = visible_.left;
  const Index cut = std::min(count_, visible_.right() - window_.columns + 1);
  if (cut - alike < 2 * row_padding) {
    measure(0, count_);
    return;
  }
  measure(0, alike + 1);
  if (cut < count_) measure(cut, count_);
  std::fill(&energies_[alike], energies_.data() + cut, energies_[alike]);
  for (Index channel = 0; channel < channels_; ++channel) {
    T* sums = &sums_[channel * count_];
    std::fill(sums + alike, sums + cut, sums[alike]);
  }
}

template <Real T>
template <class Visit>
void Overhang<T>::for_each_overhanging(Visit visit) const {
  // Spans are whole vectors. The windows in them that are wholly seen come to no harm.
  const Index first_whole = seen_rows_.rows < window_.rows
                                ? count_
                                : std::min(round_up(visible_.left, row_padding), count_);
  const Index cut =
      std::max<Index>(visible_.right() - window_.columns + 1, 0) / row_padding * row_padding;
  const Index rest = std::max(cut, first_whole);
  if (first_whole > 0) visit(0, first_whole);
  if (rest < count_) visit(rest, count_ - rest);
}

template <Real T>
void Overhang<T>::remove_means(Index channel, const T* means, T scale, T* correlations) const {
  for_each_overhanging([&](Index x, Index count) {
    table_.subtract_products(&sums_[channel * count_ + x], means + x, 1 / scale, count,
                             correlations + x);
  });
}

template <Real T>
void Overhang<T>::discount(T* coefficients) const {
  for_each_overhanging([&](Index x, Index count) {
    table_.discount(&energies_[x], static_cast<T>(least_visible_energy), count, coefficients + x);
  });
}

template class KernelParts<float>;
template class KernelParts<double>;
template class Overhang<float>;
template class Overhang<double>;

}  // namespace corrfilt
