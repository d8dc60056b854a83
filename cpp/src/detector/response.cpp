#include "detector/response.hpp"

#include <array>
#include <cmath>

#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "image/resampling.hpp"
#include "quadratic/pencil.hpp"

namespace corrfilt::detector {
namespace {

constexpr Shape largest_block = {560, 640};
/// Within so many cells it is the spot's own. That counts as in a whole surround, however little of
/// one the scene shows.
constexpr Index own_reach = 7;
/// A response of so many times its surround's deviation scores 0.71.
constexpr double surround_unit = 16;
/// These shares of a block's deviation keep the transform's rounding from scoring where it is flat.
constexpr double surround_floor = 1e-5;
constexpr double window_floor = 1e-3;

bool is_data(float value) { return std::abs(value) <= largest_pixel<float>; }

/// Sums of some function of a plane over a box, for each row of places in turn. What lies outside
/// the plane counts as zero.
template <class Term>
class BoxSums {
 public:
  /// `box` is that of the first place, and there are `count` places in a row.
  BoxSums(const Image<float>& plane, Index band, const Rect& box, Index count, Term term)
      : plane_(plane),
        band_(band),
        box_(box),
        term_(term),
        columns_(plane.columns()),
        running_(count + box.columns + 1),
        sums_(count) {
    for (Index y = box.top; y < box.bottom() - 1; ++y) add(y, 1);
  }

  const std::vector<double>& next_row() {
    add(box_.bottom() - 1, 1);
    for (Index i = 0; i + 1 < std::ssize(running_); ++i) {
      const Index x = box_.left + i;
      running_[i + 1] = running_[i] + (x >= 0 && x < plane_.columns() ? columns_[x] : 0);
    }
    for (Index i = 0; i < std::ssize(sums_); ++i)
      sums_[i] = running_[i + box_.columns] - running_[i];
    add(box_.top++, -1);
    return sums_;
  }

 private:
  void add(Index y, double weight) {
    if (y < 0 || y >= plane_.rows()) return;
    const float* row = plane_.row(y, band_);
    double* columns = columns_.data();
    for (Index x = 0; x < plane_.columns(); ++x)
      columns[x] += weight * term_(is_data(row[x]) ? row[x] : 0.0, is_data(row[x]));
  }

  const Image<float>& plane_;
  Index band_;
  Rect box_;
  Term term_;
  std::vector<double> columns_;
  std::vector<double> running_;
  std::vector<double> sums_;
};

constexpr auto plain = [](double value, bool) { return value; };
constexpr auto squared = [](double value, bool) { return value * value; };
constexpr auto counted = [](double, bool is_there) { return is_there ? 1.0 : 0.0; };

/// Takes a typical value from each band, and returns the mean square of what is left.
double centre(Image<float>& pixels) {
  double square = 0;
  const Index count = area(pixels.shape());
  for (Index band = 0; band < pixels.bands(); ++band) {
    float* values = pixels.row(0, band);
    std::vector<float> samples;
    for (Index i = count / 62; i < count; i += count / 31 + 1) {
      if (is_data(values[i])) samples.push_back(values[i]);
    }
    const auto level = static_cast<float>(samples.empty() ? 0 : median(samples));
#pragma omp simd reduction(+ : square) simdlen(8)
    for (Index i = 0; i < count; ++i) {
      values[i] -= level;
      const double value = is_data(values[i]) ? values[i] : 0.0F;
      square += value * value;
    }
  }
  return square / static_cast<double>(count);
}

std::vector<Image<float>> filters_of(const Pattern& pattern) {
  std::vector<Image<float>> kernels;
  const Index bands = pattern.appearance.bands();
  for (Index band = 0; band < pattern.kernel.bands(); band += bands) {
    Image<float>& kernel = kernels.emplace_back(pattern.kernel.shape(), bands);
    std::copy_n(pattern.kernel.row(0, band), kernel.pixels().size(), kernel.row(0));
  }
  return kernels;
}

double score_of(double response, double square) {
  return response / std::sqrt(response * response + square + 1e-300);
}

}  // namespace

ResponseScanner::ResponseScanner(const Pattern& pattern)
    : pattern_(&pattern), bank_(filters_of(pattern), true) {
  if (pattern.method == Method::linear) return;
  signs_ = quadratic::signs_of(bank_.size());
  if (pattern.normalization == ScoreScale::surround) std::ranges::fill(signs_, 1);
}

void ResponseScanner::scan(const RowReader<float>& scene, const Rect& positions, const Rect& wanted,
                           Index rim, const SinkMaker& make_sink) const {
  const Partition blocks = Partition::even(wanted, largest_block);
  parallel_for(blocks.size(), [&](Index index) {
    const Rect block = blocks[index].grown(rim);
    if (const auto sink = make_sink(block)) scan_block(scene, positions, block, *sink);
  });
}

void ResponseScanner::scan_block(const RowReader<float>& scene, const Rect& positions,
                                 const Rect& block, RowSink<float>& sink) const {
  const bool by_surround = pattern_->normalization == ScoreScale::surround;
  const Rect region = intersection(block.grown(by_surround ? surround_reach : 0), positions);
  Image<float> pixels = shrink(scene, pattern_->cell, covered(region, bank_.window()));
  const double power = centre(pixels);
  Image<float> response(region.shape());
  correlate_into<float>({pixels, Bands::separate}, bank_, whole(region.shape()), response.row(0),
                        signs_);

  const Rect own = intersection(block, positions).moved(-region.top, -region.left);
  const Index inset = region.left + own.left - block.left;
  std::vector<double> squares(own.columns);
  // Past the edge the pixels only repeat, so an object counts by the share of it that is seen.
  const auto seen = [cell = static_cast<double>(pattern_->cell)](Index place, Index places,
                                                                 Index side) {
    const double length = static_cast<double>(side) / cell;
    const auto room = static_cast<double>(std::min(place, places - 1 - place));
    return std::min(0.5 + (room + 0.5) / length, 1.0);
  };
  std::vector<double> shares(own.columns);
  for (Index x = 0; x < own.columns; ++x)
    shares[x] = seen(region.left + own.left + x - positions.left, positions.columns,
                     pattern_->size.columns);
  const auto emit = [&](auto find_squares) {
    Buffer<float> scratch(round_up(block.columns, row_padding));
    for (Index y = 0; y < block.rows; ++y) {
      float* scores = sink.place(y, scratch.data());
      std::fill_n(scores, round_up(block.columns, row_padding), 0.0F);
      if (const Index line = block.top + y - region.top; line >= own.top && line < own.bottom()) {
        find_squares();
        const float* values = response.row(line) + own.left;
        const double share =
            seen(block.top + y - positions.top, positions.rows, pattern_->size.rows);
        for (Index x = 0; x < own.columns; ++x)
          scores[inset + x] =
              static_cast<float>(score_of(values[x] * share * shares[x], squares[x]));
      }
      sink.take(y, scores);
    }
  };

  if (by_surround) {
    const auto around = [&](Index reach, auto term) {
      return BoxSums(response, 0, Rect{own.top, own.left, 1, 1}.grown(reach), own.columns, term);
    };
    std::array energies = {around(surround_reach, squared), around(own_reach, squared)};
    std::array counts = {around(surround_reach, counted), around(own_reach, counted)};
    constexpr double per_cell = 1.0 / ((2 * surround_reach + 1) * (2 * surround_reach + 1));
    const double least = surround_floor * surround_floor * power;
    emit([&] {
      const double* energy = energies[0].next_row().data();
      const double* own_energy = energies[1].next_row().data();
      const double* count = counts[0].next_row().data();
      const double* own_count = counts[1].next_row().data();
      for (Index x = 0; x < own.columns; ++x) {
        const double unseen = 1 - count[x] * per_cell;
        const double mean =
            (energy[x] - unseen * own_energy[x]) / (count[x] - unseen * own_count[x]);
        squares[x] = surround_unit * surround_unit * (std::max(mean, 0.0) + least);
      }
    });
    return;
  }
  const Rect box = whole(bank_.window()).moved(own.top, own.left);
  const auto size = static_cast<double>(area(bank_.window()));
  std::vector<BoxSums<std::remove_const_t<decltype(plain)>>> totals;
  std::vector<BoxSums<std::remove_const_t<decltype(squared)>>> energies;
  for (Index band = 0; band < pixels.bands(); ++band) {
    totals.emplace_back(pixels, band, box, own.columns, plain);
    energies.emplace_back(pixels, band, box, own.columns, squared);
  }
  emit([&] {
    std::ranges::fill(squares, window_floor * window_floor * power * size);
    for (Index band = 0; band < pixels.bands(); ++band) {
      const std::vector<double>& total = totals[band].next_row();
      const std::vector<double>& energy = energies[band].next_row();
      for (Index x = 0; x < own.columns; ++x)
        squares[x] += std::max(energy[x] - total[x] * total[x] / size, 0.0);
    }
  });
}

double window_score(const Pattern& pattern, const Image<float>& window) {
  const std::vector<Image<float>> filters = filters_of(pattern);
  const std::vector<float> signs = quadratic::signs_of(std::ssize(filters));
  double response = 0;
  for (std::size_t i = 0; i < filters.size(); ++i)
    response += signs[i] * std::abs(dot(filters[i], window));
  return score_of(response, 1);
}

}  // namespace corrfilt::detector
