#include "image/resampling.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace corrfilt {
namespace {

double catmull_rom(double distance) {
  const double d = std::abs(distance);
  if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
  return d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
}

/// Resamples down the columns and transposes, so that two passes do both axes.
Image<float> resample_and_transpose(const Image<float>& image, double start, double length,
                                    Index count) {
  const double step = length / static_cast<double>(count);
  const double width = std::max(1.0, step);
  const auto taps = static_cast<Index>(std::ceil(4 * width));
  std::vector<float> weights(taps);
  std::vector<const float*> rows(taps);
  std::vector<float> line(image.columns());
  Image<float> out({image.columns(), count}, image.bands());
  for (Index y = 0; y < count; ++y) {
    const double centre = start + (static_cast<double>(y) + 0.5) * step - 0.5;
    const Index first = static_cast<Index>(std::floor(centre - 2 * width)) + 1;
    for (Index i = 0; i < taps; ++i) {
      weights[i] =
          static_cast<float>(catmull_rom((static_cast<double>(first + i) - centre) / width));
    }
    const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (float& weight : weights) weight /= total;
    for (Index band = 0; band < image.bands(); ++band) {
      for (Index i = 0; i < taps; ++i) {
        rows[i] = image.row(std::clamp<Index>(first + i, 0, image.rows() - 1), band);
      }
      kernels<ResamplingKernels>().blend_rows(rows.data(), weights.data(), taps, image.columns(),
                                              line.data());
      for (Index x = 0; x < image.columns(); ++x) out(x, y, band) = line[x];
    }
  }
  return out;
}

}  // namespace

ShrunkRows::ShrunkRows(const RowReader<float>& image, Index factor, Index left, Index count)
    : image_(image), factor_(factor), left_(left), count_(count) {
  if (factor == 1) return;
  lines_ = Buffer<float>((factor + 1) * factor * count);
  for (Index i = 0; i < factor; ++i) starts_.push_back(&lines_[(i + 1) * factor * count]);
  weights_.assign(factor, 1 / static_cast<float>(factor * factor));
}

void ShrunkRows::read(Index channel, Index y, float* out) {
  if (const Index ahead = (y + prefetch_rows) * factor_;
      ahead >= image_.held().top && ahead + factor_ <= image_.held().bottom()) {
    const Rect span = intersection({0, left_ * factor_, 1, count_ * factor_}, image_.held());
    for (Index i = 0; i < factor_; ++i)
      image_.prefetch(channel, ahead + i, span.left, span.columns);
  }
  if (factor_ == 1) {
    image_.read_clamped(channel, y, left_, count_, out);
    return;
  }
  const Index length = factor_ * count_;
  for (Index i = 0; i < factor_; ++i) {
    image_.read_clamped(channel, y * factor_ + i, left_ * factor_, length,
                        &lines_[(i + 1) * length]);
  }
  const auto& table = kernels<ResamplingKernels>();
  table.blend_rows(starts_.data(), weights_.data(), factor_, length, lines_.data());
  table.sum_groups(lines_.data(), factor_, count_, out);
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
