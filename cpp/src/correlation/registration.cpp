#include <array>
#include <cmath>
#include <corrfilt/registration.hpp>
#include <optional>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "correlation/phase_spectrum.hpp"
#include "correlation/tiling.hpp"
#include "image/resampling.hpp"

// A window that stays put pulls the estimate towards no shift, by a whole pixel on smooth images.
// So a first correlation only finds the overlap, and a second has windows that follow the content.

namespace corrfilt {
namespace {

constexpr Index least_halved_side = 64;
constexpr Index least_quartered_side = 384;
/// Below this, a shift that the shrunk images led to may be a wrong one.
constexpr double trusted_quality = 0.6;
constexpr float search_floor = 0.03F;
constexpr float refining_floor = 0.3F;
constexpr Index most_refinements = 3;

/// Tiles of this side stay in a core's cache.
constexpr Index longest_tile = 160;
/// A tile gives up this share of a side, where the window is low anyway, for a quick length.
constexpr double most_trimmed = 0.15;
constexpr double least_fade = 16;

/// 1 in the middle, and a smooth step over a quarter of the length at each end, or over
/// `least_fade` if there is room. It is moved by a fraction of a pixel.
std::vector<float> window(Index length, double offset) {
  const auto whole = static_cast<double>(length);
  const double fade = std::max(whole / 4, std::min(whole / 2, least_fade));
  std::vector<float> weights(length);
  for (Index i = 0; i < length; ++i) {
    const double place = static_cast<double>(i) + 0.5 - offset;
    const double inside = std::min(std::min(place, whole - place) / fade, 1.0);
    weights[i] = static_cast<float>(inside * inside * (3 - 2 * inside));
  }
  return weights;
}

Windowed windowed(const RowReader<float>& image, std::vector<Rect> tiles, Shift offset,
                  const char* name) {
  const Shape tile = tiles.front().shape();
  return {image, std::move(tiles), window(tile.rows, offset.rows),
          window(tile.columns, offset.columns), name};
}

std::optional<Shift> search(const RowReader<float>& reference, const RowReader<float>& moving) {
  const Rect all = whole(reference.shape());
  const PhaseSpectrum spectrum(
      windowed(reference, {all}, {}, "reference"), windowed(moving, {all}, {}, "moving"),
      {quick_length_from(all.rows), quick_length_from(all.columns)}, search_floor);
  return spectrum.is_flat() ? std::nullopt : std::optional(spectrum.highest());
}

std::optional<Shift> search_shrunk(const RowReader<float>& reference,
                                   const RowReader<float>& moving, Index factor) {
  const Shape shape = reference.shape();
  std::array<Image<float>, 2> small;
  parallel_for(2, 0.3 * static_cast<double>(area(shape)), [&](Index i) {
    small[i] = shrink(i == 0 ? reference : moving, factor,
                      whole({ceil_div(shape.rows, factor), ceil_div(shape.columns, factor)}));
  });
  const auto shift = search({small[0], Bands::luminance}, {small[1], Bands::luminance});
  if (!shift) return std::nullopt;
  const auto scale = static_cast<double>(factor);
  return Shift{scale * shift->rows, scale * shift->columns};
}

double distance(Shift a, Shift b) { return std::hypot(a.rows - b.rows, a.columns - b.columns); }

/// Along one axis, tiles on the pixels of the reference that the moving image shows too.
struct Overlap {
  Overlap(Index side, double shift)
      : step(std::clamp<Index>(std::lround(shift), 1 - side, side - 1)),
        rest(std::clamp(shift - static_cast<double>(step), -0.5, 0.5)) {
    const Index shared = side - std::abs(step);
    const Index count = ceil_div(shared, longest_tile);
    const Index room = shared / count;
    points = quick_length_to(room);
    if (static_cast<double>(points) < (1 - most_trimmed) * static_cast<double>(room))
      points = quick_length_from(room);
    length = std::min(room, points);
    for (Index i = 0; i < count; ++i)
      starts.push_back(std::max<Index>(-step, 0) + ((2 * i + 1) * shared / count - length) / 2);
  }

  Index step;
  double rest;
  Index points = 0;
  Index length = 0;
  std::vector<Index> starts;
};

Registration refine(const RowReader<float>& reference, const RowReader<float>& moving,
                    Shift guess) {
  const Overlap down(reference.shape().rows, guess.rows);
  const Overlap across(reference.shape().columns, guess.columns);
  const auto tiles = [&](Index lower, Index further) {
    std::vector<Rect> all;
    for (const Index top : down.starts) {
      for (const Index left : across.starts)
        all.push_back({top + lower, left + further, down.length, across.length});
    }
    return all;
  };
  const PhaseSpectrum spectrum(
      windowed(reference, tiles(0, 0), {-down.rest / 2, -across.rest / 2}, "reference"),
      windowed(moving, tiles(down.step, across.step), {down.rest / 2, across.rest / 2}, "moving"),
      {down.points, across.points}, refining_floor);
  Registration found = spectrum.climb({down.rest, across.rest});
  found.shift.rows += static_cast<double>(down.step);
  found.shift.columns += static_cast<double>(across.step);
  return found;
}

Registration settle(const RowReader<float>& reference, const RowReader<float>& moving,
                    Shift rough) {
  Registration found{rough, 0};
  for (Index round = 0; round < most_refinements; ++round) {
    const Shift guess = found.shift;
    found = refine(reference, moving, guess);
    if (distance(found.shift, guess) < 0.5) break;
  }
  return found;
}

}  // namespace

Registration register_images(const ImageView& reference, const ImageView& moving) {
  require_pixels(reference, "reference");
  require_pixels(moving, "moving");
  require(moving.shape() == reference.shape(), "moving is ", moving.shape(), " but must be ",
          reference.shape(), " like the reference");
  const RowReader<float> first = contrast_reader(reference, Bands::luminance);
  const RowReader<float> second = contrast_reader(moving, Bands::luminance);
  Registration found;
  if (const Index side = std::min(reference.rows, reference.columns); side >= least_halved_side) {
    const Index factor = side >= least_quartered_side ? 4 : 2;
    if (const auto rough = search_shrunk(first, second, factor))
      found = settle(first, second, *rough);
    if (found.quality >= trusted_quality) return found;
  }
  const std::optional<Shift> rough = search(first, second);
  if (!rough || (found.quality > 0 && distance(*rough, found.shift) < 1)) return found;
  const Registration other = settle(first, second, *rough);
  return other.quality >= found.quality ? other : found;
}

}  // namespace corrfilt
