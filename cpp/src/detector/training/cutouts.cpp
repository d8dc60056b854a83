#include "detector/training/cutouts.hpp"

#include <array>

#include "detector/masks.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

/// Tools that remove backgrounds leave an object not quite opaque.
constexpr float opaque_share = 0.97F;
/// A band of sparse light is 0 in most places too, but faint in the rest. Of a cut-out's pixels
/// that show, one in so many is opaque or, if it is drawn in fine lines, half so.
constexpr Index most_per_opaque = 10;
constexpr Index most_per_half_opaque = 4;

/// Of the object's longer side.
constexpr double widest_margin = 0.5;

/// The object's deviation in grey levels, where the clutter has about 70. No example tells how it
/// compares with the scenes to come, so the backdrops take turns.
constexpr std::array<double, 4> contrasts = {30, 12, 60, 20};

/// Gives each pixel off the mask the mean of its neighbours that are nearer to it.
void continue_outwards(Image<float>& pixels, const Image<float>& mask) {
  constexpr int unreached = std::numeric_limits<int>::max();
  Image<int> distances(mask.shape(), 1, unreached);
  std::vector<Index> queue;
  for (Index i = 0; i < area(mask.shape()); ++i) {
    if (mask.pixels()[i] == 0) continue;
    distances.pixels()[i] = 0;
    queue.push_back(i);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto [y, x] = std::div(queue[next], mask.columns());
    const Rect around = intersection(Rect{y, x, 1, 1}.grown(1), whole(mask.shape()));
    const int distance = distances(y, x);
    for (Index count = 0, row = around.top; row < around.bottom(); ++row) {
      for (Index column = around.left; column < around.right(); ++column) {
        if (distances(row, column) == unreached) {
          distances(row, column) = distance + 1;
          queue.push_back(row * mask.columns() + column);
        } else if (distances(row, column) < distance) {
          const float share = 1 / static_cast<float>(++count);
          for (Index band = 0; band < pixels.bands(); ++band) {
            const float value = pixels(row, column, band);
            pixels(y, x, band) = count == 1 ? value : std::lerp(pixels(y, x, band), value, share);
          }
        }
      }
    }
  }
}

Image<float> backdrop_for(const Example& example, Shape shape, double zoom) {
  const auto& leaves = example.own->backdrops->leaves;
  const Image<std::uint8_t>& image = leaves[example.backdrop % leaves.size()];
  const Box part = {0, 0, static_cast<double>(shape.columns) / zoom,
                    static_cast<double>(shape.rows) / zoom};
  const Shape seen = {std::lround(part.height) + 1, std::lround(part.width) + 1};
  const auto start = [&](Index step, Index room) {
    return (example.backdrop + 1) * step % std::max<Index>(room, 1);
  };
  return resample(copy_of(image, whole(seen).moved(start(211, image.rows() - seen.rows),
                                                   start(367, image.columns() - seen.columns))),
                  part, shape);
}

}  // namespace

ImageView alpha_of(const ImageView& image) {
  if (image.bands != 4 || image.empty() || image.data == nullptr) return {};
  ImageView alpha = image;
  alpha.bands = 1;
  alpha.data = static_cast<const std::byte*>(image.data) + 3 * image.band_stride;
  const Image<float> values = copy_of(alpha);
  if (!all_finite(values)) return {};
  const auto [least, greatest] = std::ranges::minmax(values.pixels());
  if (least != 0 || greatest == 0) return {};
  const Index all = area(image.shape());
  const Index clear = std::ranges::count(values.pixels(), 0.0F);
  const auto reaching = [&values](float level) -> Index {
    return std::ranges::count_if(values.pixels(), [level](float value) { return value >= level; });
  };
  const Index opaque = reaching(opaque_share * greatest);
  const bool is_faint = std::max(most_per_opaque * opaque,
                                 most_per_half_opaque * reaching(greatest / 2)) < all - clear;
  return 2 * (clear + opaque) >= all && !is_faint ? alpha : ImageView();
}

Example cut_out(const Image<float>& pixels, const Image<float>& mask,
                std::shared_ptr<const Clutter> backdrops) {
  const Rect object = extent_of(mask, mask.shape());
  const auto margin = static_cast<Index>(
      std::ceil(widest_margin * static_cast<double>(std::max(object.rows, object.columns))));
  const Rect kept = intersection(object.grown(margin), whole(mask.shape()));
  OwnPixels own{copy_of(pixels, kept), copy_of(mask, kept), std::move(backdrops)};
  standardize(own.pixels, own.mask);
  continue_outwards(own.pixels, own.mask);
  return Example::owning(std::move(own),
                         {0, 0, static_cast<double>(kept.columns), static_cast<double>(kept.rows)});
}

Image<float> cut_in_clutter(const Example& example, const Box& part, Shape shape, double zoom) {
  Image<float> pixels = example.cut(part, shape);
  if (!example.has_mask()) return pixels;
  // The mask ends with the image, where the pixels would go on repeating.
  const Image<float>& mask = example.own->mask;
  Image<float> framed({mask.rows() + 2, mask.columns() + 2}, 1, 0);
  for (Index y = 0; y < mask.rows(); ++y)
    std::copy_n(mask.row(y), mask.columns(), framed.row(y + 1) + 1);
  Image<float> alpha = resample(framed, {part.x + 1, part.y + 1, part.width, part.height}, shape);
  for (float& value : alpha.pixels()) value = std::clamp(value, 0.0F, 1.0F);

  const auto gain = static_cast<float>(
      contrasts[example.backdrop / 2 % contrasts.size()] *
      std::sqrt(masked_area(mask, mask.shape()) * static_cast<double>(pixels.bands())));
  const Image<float> backdrop = backdrop_for(example, shape, zoom);
  for (Index band = 0; band < pixels.bands(); ++band) {
    float* values = pixels.row(0, band);
    for (Index i = 0; i < area(shape); ++i)
      values[i] = std::lerp(backdrop.row(0, band)[i], 128 + gain * values[i], alpha.row(0)[i]);
  }
  return pixels;
}

}  // namespace corrfilt::detector
