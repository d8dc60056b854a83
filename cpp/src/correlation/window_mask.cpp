#include "correlation/window_mask.hpp"

#include <array>

#include "correlation/mask_kernels.hpp"

namespace corrfilt {

template <Real T>
WindowMask<T>::WindowMask(Image<T> weights)
    : weights_(std::move(weights)),
      counts_(weights_.shape(), 1, [this](Index y, Index x, Index) { return weights_(y, x) > 0; }) {
  const auto at = [&](Index y, Index x) -> Index {
    return y >= 0 && x >= 0 && y < weights_.rows() && x < weights_.columns() && weights_(y, x) > 0;
  };
  std::array<std::vector<Corner>, 2> by_sign;
  for (Index y = 0; y <= weights_.rows(); ++y) {
    for (Index x = 0; x <= weights_.columns(); ++x) {
      const Index turn = at(y, x) - at(y - 1, x) - at(y, x - 1) + at(y - 1, x - 1);
      for (Index i = 0; i < std::abs(turn); ++i) by_sign[turn > 0 ? 0 : 1].push_back({y, x});
    }
  }
  for (std::size_t i = 0; i < by_sign[0].size(); ++i)
    corners_.insert(corners_.end(), {by_sign[0][i], by_sign[1][i]});
}

template <Real T>
MaskedSums<T>::MaskedSums(const Tile<T>& tile, const WindowMask<T>& mask, T scale)
    : tile_(tile),
      mask_(mask),
      window_(mask.weights().shape()),
      scale_(scale),
      count_(round_up(tile.positions().columns, row_padding)),
      length_(round_up(std::max(count_ + window_.columns, tile.row_length()) + 1, row_padding)),
      ring_((tile.channels() + 1) * (window_.rows + 1) * length_),
      shares_(count_),
      sums_(count_),
      squares_(length_),
      line_(tile.row_length()),
      rows_(mask.corners().size()) {
  for (Index plane = 0; plane <= tile.channels(); ++plane)
    std::fill_n(integral(plane, 0), length_, 0.0);
}

template <Real T>
void MaskedSums<T>::integrate(Index y) {
  const Index columns = tile_.row_length();
  double* squares = squares_.data();
  std::fill_n(squares, columns, 0.0);
  const auto accumulate = [&](Index plane, auto term) {
    const double* above = integral(plane, y);
    double* out = integral(plane, y + 1);
    double total = out[0] = 0;
    for (Index x = 0; x < columns; x += 2) {
      // Two at a time, since each addition to the total must wait for the last.
      const double first = term(x);
      out[x + 1] = above[x + 1] + (total + first);
      total += first + term(x + 1);
      out[x + 2] = above[x + 2] + total;
    }
    std::fill(out + columns + 1, out + length_, out[columns]);
  };
  for (Index channel = 0; channel < tile_.channels(); ++channel) {
    Extent<T> extent{};
    T* line = line_.data();
    kernels<CorrelationKernels<T>>().centre(
        tile_.row(channel, y < tile_.pixels().rows ? y : -1, line), tile_.level(channel), columns,
        line, extent);
    const double scale = scale_;
    for (Index x = 0; x < columns; ++x) squares[x] += (scale * line[x]) * (scale * line[x]);
    accumulate(channel + 1, [=](Index x) { return scale * line[x]; });
  }
  accumulate(0, [=](Index x) { return squares[x]; });
}

template <Real T>
void MaskedSums<T>::find_shares(Index y) {
  const Rect& visible = tile_.visible();
  const Rect rows = intersection({0, 0, window_.rows, 1}, {visible.top - y, 0, visible.rows, 1});
  if (rows == seen_rows_) return;
  seen_rows_ = rows;
  for (Index x = 0; x < count_; ++x) {
    const Index seen = mask_.count(intersection(whole(window_), visible.moved(-y, -x)));
    shares_[x] = seen > 0 ? 1 / static_cast<double>(seen) : 0;
  }
}

template <Real T>
void MaskedSums<T>::sum_under_mask(Index plane, Index y, double* out) {
  const double* first = integral(plane, 0);
  const Index period = window_.rows + 1;
  const Index top = y % period;
  std::ranges::transform(mask_.corners(), rows_.begin(), [&](const auto& corner) {
    const Index row = top + corner.row;
    return first + (row < period ? row : row - period) * length_ + corner.column;
  });
  kernels<MaskKernels>().sum_differences(rows_.data(), std::ssize(rows_) / 2, count_, out);
}

template <Real T>
void MaskedSums<T>::compute(Index y, T* energies, T* means, Index stride) {
  while (integrated_ < y + window_.rows) integrate(integrated_++);
  find_shares(y);
  double* squares = squares_.data();
  const double* sums = sums_.data();
  const double* shares = shares_.data();
  sum_under_mask(0, y, squares);
  for (Index channel = 0; channel < tile_.channels(); ++channel) {
    sum_under_mask(channel + 1, y, sums_.data());
    for (Index x = 0; x < count_; ++x) squares[x] -= sums[x] * sums[x] * shares[x];
    if (means == nullptr) continue;
    for (Index x = 0; x < count_; ++x)
      means[channel * stride + x] = static_cast<T>(sums[x] * shares[x]);
  }
  for (Index x = 0; x < count_; ++x) energies[x] = static_cast<T>(squares[x]);
}

template class WindowMask<float>;
template class WindowMask<double>;
template class MaskedSums<float>;
template class MaskedSums<double>;

}  // namespace corrfilt
