#include "image/resampling.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "core/threads.hpp"

namespace corrfilt {
namespace {

constexpr Index prefetched_rows = 8;

double catmull_rom(double distance) {
  const double d = std::abs(distance);
  if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
  return d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
}

/// Those of a cubic of this width about `centre`. Returns the first pixel that they weigh.
Index find_weights(double centre, double width, std::span<float> weights) {
  const Index first = static_cast<Index>(std::floor(centre - 2 * width)) + 1;
  for (Index i = 0; i < std::ssize(weights); ++i)
    weights[i] = static_cast<float>(catmull_rom((static_cast<double>(first + i) - centre) / width));
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
  for (float& weight : weights) weight /= total;
  return first;
}

/// Resamples down the columns and transposes, so that two passes do both axes.
Image<float> resample_and_transpose(const Image<float>& image, double start, double length,
                                    Index count) {
  const double step = length / static_cast<double>(count);
  const double width = std::max(1.0, step);
  const auto taps = static_cast<Index>(std::ceil(4 * width));
  const Index columns = image.columns();
  Image<float> out({columns, count}, image.bands());
  // So many rows are transposed together, and fill a cache line of each of the result's.
  constexpr Index batch = 16;
  const Partition strips(whole({count, 1}), {4 * batch, 1});
  parallel_for(strips.size(), static_cast<double>(out.pixels().size()), [&](Index strip) {
    Buffer<float> weights(batch * taps);
    Buffer<const float*> rows(taps);
    Buffer<float> lines(batch * columns);
    for (Index top = strips[strip].top; top < strips[strip].bottom(); top += batch) {
      const Index height = std::min(batch, count - top);
      std::array<Index, batch> firsts{};
      for (Index y = 0; y < height; ++y) {
        const double centre = start + (static_cast<double>(top + y) + 0.5) * step - 0.5;
        firsts[y] =
            find_weights(centre, width, {&weights[y * taps], static_cast<std::size_t>(taps)});
      }
      for (Index band = 0; band < image.bands(); ++band) {
        for (Index y = 0; y < height; ++y) {
          for (Index i = 0; i < taps; ++i)
            rows[i] = image.row(std::clamp<Index>(firsts[y] + i, 0, image.rows() - 1), band);
          kernels<ResamplingKernels>().blend_rows(rows.data(), &weights[y * taps], taps, columns,
                                                  &lines[y * columns]);
        }
        for (Index x = 0; x < columns; ++x) {
          float* to = &out(x, top, band);
          for (Index y = 0; y < height; ++y) to[y] = lines[y * columns + x];
        }
      }
    }
  });
  return out;
}

}  // namespace

ShrunkRows::ShrunkRows(const RowReader<float>& image, Index factor, Index left, Index count)
    : image_(image), factor_(factor), left_(left), count_(count) {
  if (factor == 1) return;
  lines_ = Buffer<float>((factor + 1) * factor * count);
  starts_.resize(factor);
  weights_.assign(factor, 1 / static_cast<float>(factor * factor));
}

const float* ShrunkRows::image_row(Index channel, Index y, float* scratch) const {
  const Rect row = {y, left_ * factor_, 1, count_ * factor_};
  const Rect ahead = intersection(row.moved(prefetched_rows, 0), image_.held());
  if (!ahead.empty()) image_.prefetch(channel, ahead.top, ahead.left, ahead.columns);
  if (intersection(row, image_.held()) == row)
    return image_.view(channel, y, row.left, row.columns, scratch);
  image_.read_clamped(channel, y, row.left, row.columns, scratch);
  return scratch;
}

const float* ShrunkRows::view(Index channel, Index y, float* scratch) {
  if (factor_ == 1) return image_row(channel, y, scratch);
  const Index length = factor_ * count_;
  for (Index i = 0; i < factor_; ++i)
    starts_[i] = image_row(channel, y * factor_ + i, &lines_[(i + 1) * length]);
  const auto& table = kernels<ResamplingKernels>();
  table.blend_rows(starts_.data(), weights_.data(), factor_, length, lines_.data());
  table.sum_groups(lines_.data(), factor_, count_, scratch);
  return scratch;
}

void ShrunkRows::read(Index channel, Index y, float* out) {
  if (const float* row = view(channel, y, out); row != out) std::copy_n(row, count_, out);
}

Image<float> shrink(const RowReader<float>& image, Index factor, const Rect& part) {
  Image<float> out(part.shape(), image.channels());
  ShrunkRows rows(image, factor, part.left, part.columns);
  for (Index channel = 0; channel < out.bands(); ++channel) {
    for (Index y = 0; y < part.rows; ++y) rows.read(channel, part.top + y, out.row(y, channel));
  }
  return out;
}

Image<float> resample(const Image<float>& image, const Box& box, Shape shape) {
  return resample_and_transpose(resample_and_transpose(image, box.y, box.height, shape.rows), box.x,
                                box.width, shape.columns);
}

Image<float> turned(const Image<float>& image, double degrees) {
  const auto cosine = static_cast<float>(std::cos(degrees * std::numbers::pi / 180));
  const auto sine = static_cast<float>(std::sin(degrees * std::numbers::pi / 180));
  const auto last_row = static_cast<float>(image.rows() - 1);
  const auto last_column = static_cast<float>(image.columns() - 1);
  Image<float> out(image.shape(), image.bands());
  for (Index line = 0; line < image.rows() * image.bands(); ++line) {
    const float* band = image.row(0, line / image.rows());
    const float down = static_cast<float>(line % image.rows()) - last_row / 2;
    for (Index x = 0; x < image.columns(); ++x) {
      const float across = static_cast<float>(x) - last_column / 2;
      const float row = std::clamp(last_row / 2 + cosine * down + sine * across, 0.0F, last_row);
      const float column =
          std::clamp(last_column / 2 + cosine * across - sine * down, 0.0F, last_column);
      const auto top = static_cast<Index>(row);
      const auto left = static_cast<Index>(column);
      const float* above = band + top * image.columns() + left;
      const float* below = above + (row < last_row ? image.columns() : 0);
      const Index right = column < last_column ? 1 : 0;
      const float share = column - static_cast<float>(left);
      const float upper = above[0] + share * (above[right] - above[0]);
      const float lower = below[0] + share * (below[right] - below[0]);
      out.row(line)[x] = upper + (row - static_cast<float>(top)) * (lower - upper);
    }
  }
  return out;
}

}  // namespace corrfilt
