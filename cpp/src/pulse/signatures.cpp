#include "pulse/signatures.hpp"

#include <atomic>
#include <cmath>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "image/row_reader.hpp"
#include "pulse/firing.hpp"
#include "pulse/network.hpp"

namespace corrfilt::pulse {
namespace {

/// From this size on an image keeps all threads busy, so they need not hold one each.
constexpr Index large_image = 1 << 20;

double measure(Kind kind, Index pulses, Index neurons) {
  if (pulses == 0) return 0;
  const double p = static_cast<double>(pulses) / static_cast<double>(neurons);
  if (kind == Kind::time) return p;
  if (kind == Kind::deviation) return std::sqrt(p * (1 - p));
  return p == 1 ? 0 : -p * std::log2(p) - (1 - p) * std::log2(1 - p);
}

/// Pixel i of n lies in part i * parts / n, along each axis.
class Grid {
 public:
  Grid(Shape image, Shape parts) {
    for (Index y = 0; y < image.rows; ++y)
      first_parts_.push_back(y * parts.rows / image.rows * parts.columns);
    for (Index part = 0; part <= parts.columns; ++part)
      edges_.push_back(ceil_div(part * image.columns, parts.columns));
  }

  /// Calls visit(part, its values) for a stretch of a row that starts at (y, x).
  template <class T, class Visit>
  void split(Index y, Index x, std::span<const T> values, const Visit& visit) const {
    for (Index i = 0; i + 1 < std::ssize(edges_); ++i) {
      const Index from = std::max<Index>(edges_[i] - x, 0);
      const Index to = std::min(edges_[i + 1] - x, std::ssize(values));
      if (from < to) visit(first_parts_[y] + i, values.subspan(from, to - from));
    }
  }

 private:
  std::vector<Index> first_parts_;  ///< Of each row.
  std::vector<Index> edges_;
};

std::vector<Activity> activity_in_parts(const ImageView& image, std::string_view name,
                                        const PulseSignatureOptions& options,
                                        const Scaling& scaling) {
  require_pixels(image, name);
  if (area(options.grid) == 1) return {fire(image, name, options.pulses, scaling)};
  require(fits(options.grid, image.shape()), name, " is ", image.shape(),
          " but must have a pixel for each part of the grid of ", options.grid);
  const Grid grid(image.shape(), options.grid);
  std::vector<Activity> parts(area(options.grid), {0, std::vector<Index>(options.pulses.steps)});
  fire(image, name, options.pulses, scaling,
       [&](Index step, Index y, Index x, std::span<const std::uint8_t> pulses) {
         grid.split(y, x, pulses, [&](Index part, std::span<const std::uint8_t> own) {
           // A stretch is shorter than longest_run.
           std::uint16_t count = 0;
           for (const std::uint8_t pulse : own) count += pulse;
           if (count > 0) std::atomic_ref(parts[part].pulses[step]) += count;
         });
       });
  const RowReader<float> reader(image, Bands::luminance);
  Buffer<float> scratch(image.columns);
  for (Index y = 0; y < image.rows; ++y) {
    const std::span<const float> row(reader.view(0, y, 0, image.columns, scratch.data()),
                                     image.columns);
    grid.split(y, 0, row, [&](Index part, std::span<const float> own) {
      parts[part].neurons += std::ranges::count_if(own, [](float x) { return !std::isnan(x); });
    });
  }
  return parts;
}

void sign(const ImageView& image, std::string_view name, const PulseSignatureOptions& options,
          const Scaling& scaling, Gaps gaps, double* out) {
  Index neurons = 0;
  for (const Activity& part : activity_in_parts(image, name, options, scaling)) {
    require(gaps != Gaps::within_parts || part.neurons > 0, name,
            " is NaN in a whole part of the grid of ", options.grid,
            " but must hold some data in each; mask less, or train with a coarser grid");
    for (const Index pulses : part.pulses) *out++ = measure(options.kind, pulses, part.neurons);
    neurons += part.neurons;
  }
  require(gaps != Gaps::nowhere || neurons == area(image.shape()), name,
          " holds NaN but training images must be finite");
}

}  // namespace

std::vector<double> signature(const ImageView& image, Kind kind, const Options& options,
                              Shape grid) {
  const PulseSignatureOptions all{kind, options, grid};
  check(all);
  std::vector<double> result(area(grid) * options.steps);
  sign(image, "image", all, {options.data_range}, Gaps::anywhere, result.data());
  return result;
}

Image<double> signatures(std::span<const ImageView> images, const PulseSignatureOptions& options,
                         const Scaling& scaling, Gaps gaps) {
  const Index steps = options.pulses.steps;
  Image<double> result({std::ssize(images), area(options.grid) * steps});
  const auto sign_one = [&](Index i) {
    sign(images[i], image_name(i), options, scaling, gaps, result.row(i));
  };
  std::vector<Index> small;
  Index neurons = 0;
  for (Index i = 0; i < std::ssize(images); ++i) {
    if (area(images[i].shape()) >= large_image) {
      sign_one(i);
    } else {
      small.push_back(i);
      neurons += area(images[i].shape()) + 2 * block;
    }
  }
  parallel_for(std::ssize(small), step_cost * static_cast<double>(neurons * steps),
               [&](Index i) { sign_one(small[i]); });
  return result;
}

Image<double> signatures(std::span<const ImageView> images, Kind kind, const Options& options,
                         Shape grid) {
  const PulseSignatureOptions all{kind, options, grid};
  check(all);
  return signatures(images, all, {options.data_range}, Gaps::anywhere);
}

}  // namespace corrfilt::pulse
