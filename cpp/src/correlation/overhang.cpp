#include "correlation/overhang.hpp"

#include <array>

namespace corrfilt {
namespace {

constexpr double least_visible_energy = 0.4;

}  // namespace

double discounted(double coefficient, double seen_energy) {
  std::array<double, row_padding> energies = {seen_energy};
  std::array<double, row_padding> scores = {coefficient};
  kernels<CorrelationKernels<double>>().discount(energies.data(), least_visible_energy, row_padding,
                                                 scores.data());
  return scores[0];
}

template <Real T>
KernelParts<T>::KernelParts(const Image<T>& kernel, const Image<T>& mask)
    : above_left_({kernel.rows() + 1, kernel.columns() + 1}, kernel.bands() + 1, 0.0) {
  if (!mask.pixels().empty()) mask_.emplace(mask);
  const Index squares = kernel.bands();
  for (Index y = 0; y < kernel.rows(); ++y) {
    std::vector<double> in_row(squares + 1);
    for (Index x = 0; x < kernel.columns(); ++x) {
      for (Index channel = 0; channel < squares; ++channel) {
        const double value = kernel(y, x, channel);
        in_row[channel] += value;
        in_row[squares] += value * value;
      }
      for (Index plane = 0; plane <= squares; ++plane) {
        above_left_(y + 1, x + 1, plane) = above_left_(y, x + 1, plane) + in_row[plane];
      }
    }
  }
}

template <Real T>
double KernelParts<T>::measure(const Rect& part, T* sums, Index stride) const {
  const auto total = [&](Index plane) {
    const double* top = above_left_.row(part.top, plane);
    const double* bottom = above_left_.row(part.bottom(), plane);
    return bottom[part.right()] - bottom[part.left] - top[part.right()] + top[part.left];
  };
  const Index channels = above_left_.bands() - 1;
  double squared_sums = 0;
  for (Index channel = 0; channel < channels; ++channel) {
    const double sum = total(channel);
    sums[channel * stride] = static_cast<T>(sum);
    squared_sums += sum * sum;
  }
  const Index count = mask_ ? std::max<Index>(mask_->count(part), 1) : area(part.shape());
  return total(channels) - squared_sums / static_cast<double>(count);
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
  for (Index x = 0; x < count_; ++x) {
    const Rect part = intersection(whole(window_), visible_.moved(-y, -x));
    energies_[x] = part.empty() ? 0 : static_cast<T>(parts_.measure(part, &sums_[x], count_));
    if (part.columns < window_.columns) continue;
    // The following windows are seen alike, until the far edge cuts them.
    const Index end = std::min(count_, visible_.right() - window_.columns + 1);
    std::fill(&energies_[x], energies_.data() + end, energies_[x]);
    for (Index channel = 0; channel < channels_; ++channel) {
      T* sums = &sums_[channel * count_];
      std::fill(sums + x, sums + end, sums[x]);
    }
    x = end - 1;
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
