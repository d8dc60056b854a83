#include "pulse/scaling.hpp"

#include <cmath>
#include <limits>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::pulse {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Range bytes = {0, 255};

/// One pixel in so many, at each end of an image's values, may be hot or dead.
constexpr Index pixels_per_outlier = 1000;
/// Data that spans less of a customary range would fire all at once in it.
constexpr double least_filled_share = 1.0 / 3;
constexpr double most_clipped_share = 0.25;
/// An image of a new type that stays below this share of the range is in other units.
constexpr double least_reached_share = 1.0 / 8;
/// So is one that stays within 1 when the range reaches this.
constexpr double least_wide_range = 100;
/// So are bytes, when the range goes past this. Resampled bytes may overshoot into a ninth bit.
constexpr double highest_for_bytes = 511;
constexpr double highest_customary = 0x1p32;

bool is_float(PixelType type) { return type >= PixelType::float16; }

/// Keeps the values that come first in an order.
template <class Order>
class Extremes {
 public:
  Extremes(Index count, double last) : heap_(count, last) {}

  void add(double value) {
    if (!Order{}(value, heap_.front())) return;
    std::ranges::pop_heap(heap_, Order{});
    heap_.back() = value;
    std::ranges::push_heap(heap_, Order{});
  }
  [[nodiscard]] double innermost() const { return heap_.front(); }
  [[nodiscard]] double outermost() const { return std::ranges::min(heap_, Order{}); }

 private:
  std::vector<double> heap_;
};

struct Extent {
  Range usual = {infinity, -infinity};
  Range whole = usual;
};

Extent extent_of(const ImageView& image, std::string_view name) {
  const RowReader<double> reader(image, Bands::luminance);
  const Index kept = area(image.shape()) / pixels_per_outlier + 1;
  Extremes<std::less<>> lowest(kept, infinity);
  Extremes<std::greater<>> highest(kept, -infinity);
  Buffer<double> scratch(image.columns);
  for (Index y = 0; y < image.rows; ++y) {
    const double* row = reader.view(0, y, 0, image.columns, scratch.data());
    for (const double value : std::span(row, image.columns)) {
      require(std::isfinite(value), name, " holds ", value, " but training images must be finite");
      lowest.add(value);
      highest.add(value);
    }
  }
  return {{lowest.innermost(), highest.innermost()}, {lowest.outermost(), highest.outermost()}};
}

void widen(Range& range, const Range& other) {
  range = {std::min(range.low, other.low), std::max(range.high, other.high)};
}

}  // namespace

std::string image_name(Index index) { return "image " + std::to_string(index); }

Range Scaling::range_for(const ImageView& image, std::string_view name) const {
  if (!range) {
    require(image.type == PixelType::uint8 || is_float(image.type), name,
            " holds integers other than uint8, whose type does not tell their range; give "
            "data_range, such as (0, 4095) for 12 bits");
    return is_float(image.type) ? Range{} : bytes;
  }
  const auto low = static_cast<float>(range->low);
  const auto span = static_cast<float>(range->high - range->low);
  require(!fits_float(image.type) || (std::isfinite(low) && std::isfinite(span) && span > 0),
          "data_range is ", range->low, " to ", range->high, ", which float32 cannot hold; give ",
          name, " as float64");
  return *range;
}

void Scaling::check(const Survey& survey, const ImageView& image, std::string_view name) const {
  require(survey.count > 0, name, " is NaN everywhere but must hold some data");
  require(std::isfinite(survey.lowest) && std::isfinite(survey.highest), name,
          " holds infinity but must be finite, or NaN where it has no data");
  const Range limits = range_for(image, name);
  const auto [low, high] = limits;
  const auto refuse = [&](const char* source, const char* advice) {
    fail(name, " has values from ", survey.lowest, " to ", survey.highest, " but ", source, " is ",
         limits.low, " to ", limits.high, "; ", advice);
  };
  if (learned_from) {
    // No units are smaller than these, but for 0 to 1. So a dim image is merely dark.
    const bool is_smallest = low == 0 && (high == 1 || high == bytes.high);
    const bool falls_short = survey.highest < std::lerp(low, high, least_reached_share) ||
                             (image.type == PixelType::uint8 && high > highest_for_bytes);
    const bool is_dim =
        image.type != *learned_from && !is_smallest && survey.highest > low && falls_short;
    const bool is_unit = survey.highest > 0 && survey.highest <= 1 && high >= least_wide_range;
    if (is_dim || is_unit ||
        static_cast<double>(survey.outside) >
            most_clipped_share * static_cast<double>(survey.count)) {
      refuse("the range that was learned",
             "scale it like the training images, or train with a data_range that suits both");
    }
    return;
  }
  // Far from 0, float rounds the limits by a good share of a narrow range.
  const bool is_rounded = image.type == PixelType::float32 &&
                          survey.lowest >= static_cast<float>(low) &&
                          survey.highest <= static_cast<float>(high);
  if (survey.outside > 0 && !is_rounded) {
    refuse(range ? "data_range" : "the range of floats",
           "give a data_range that holds them, or clip the image");
  }
}

Scaling learn_scaling(std::span<const ImageView> images) {
  const auto is_bytes = [](const ImageView& image) { return image.type == PixelType::uint8; };
  if (std::ranges::all_of(images, is_bytes)) return {bytes, PixelType::uint8};

  std::vector<Extent> extents(images.size());
  parallel_for(std::ssize(images),
               [&](Index i) { extents[i] = extent_of(images[i], image_name(i)); });
  Extent all;
  for (const Extent& extent : extents) {
    widen(all.usual, extent.usual);
    widen(all.whole, extent.whole);
  }
  const auto [low, high] = all.usual.low < all.usual.high ? all.usual : all.whole;
  const double top = high <= 1 ? 1 : std::ldexp(2, std::ilogb(std::ceil(high))) - 1;
  const PixelType type = std::ranges::max(images, {}, &ImageView::type).type;
  if (low == high) return {Range{std::min(2 * low, 0.0), top}, type};
  require(std::isfinite(high - low), "the images have values from ", low, " to ", high,
          " but their range must be finite; scale them down");
  const bool is_customary =
      low >= 0 && top < highest_customary && high - low >= least_filled_share * top;
  return {is_customary ? Range{0, top} : Range{low, high}, type};
}

}  // namespace corrfilt::pulse
