#include "detector/training/examples.hpp"

#include <corrfilt/correlation.hpp>
#include <corrfilt/peaks.hpp>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "detector/masks.hpp"
#include "detector/training/picture_kind.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr double copy_correlation = 0.9;
constexpr double core_margin = 0.15;  // Of each side: how sloppy a crop may be.
constexpr double same_picture_correlation = 0.999;
constexpr std::size_t most_compared_examples = 32;
constexpr Index groups = 8;
constexpr double least_inside_length = 0.1;

constexpr double least_size_spread = 1.06;
constexpr double size_step = 1.2;
constexpr double most_size_steps = 4;  // Each way.
constexpr Index least_other_side = 8;

std::span<const Example> first_few(std::span<const Example> examples) {
  return examples.first(std::min(examples.size(), most_compared_examples));
}

Shape median_size(std::span<const Example> examples) {
  const auto side = [&](double Box::* length) {
    std::vector<double> lengths;
    for (const Example& example : examples) lengths.push_back(example.box.*length);
    return std::max<Index>(1, std::lround(median(lengths)));
  };
  return {side(&Box::height), side(&Box::width)};
}

/// The centre of the best match of `core` within `slack` pixels of an example's box, if it is a
/// copy.
std::optional<Peak> find_copy(const Example& example, const Image<float>& core,
                              const Image<float>& mask, Index slack = 1) {
  const Rect region = enclosing(example.box).grown(slack);
  if (!fits(core.shape(), region.shape())) return std::nullopt;
  MatchOptions options = {.bands = Bands::separate};
  if (is_mask(mask)) options.mask = mask;
  const std::vector<Peak> best =
      find_peaks(match_template(example.image.copy(region), core, options),
                 {.threshold = copy_correlation, .max_peaks = 1, .subpixel = true});
  if (best.empty()) return std::nullopt;
  // Exact copies lie on whole pixels, and are best left uninterpolated.
  const auto centre = [&](Index origin, double place, Index side) {
    return static_cast<double>(origin) +
           (best[0].value > same_picture_correlation ? std::round(place) : place) +
           static_cast<double>(side) / 2;
  };
  return Peak{centre(region.top, best[0].row, core.rows()),
              centre(region.left, best[0].column, core.columns()), best[0].value};
}

/// Boxes of `size` on the same pixels of each example, if all are copies of one. `least_match` is
/// then how well the worst of them matched.
std::optional<std::vector<Example>> aligned_copies(std::vector<Example> examples, Shape size,
                                                   double& least_match) {
  const Example& smallest = *std::ranges::min_element(
      examples, {}, [](const Example& example) { return example.box.width * example.box.height; });
  Rect middle = enclosing(smallest.box);
  const auto trim_down = static_cast<Index>(core_margin * static_cast<double>(middle.rows));
  const auto trim_across = static_cast<Index>(core_margin * static_cast<double>(middle.columns));
  middle = {middle.top + trim_down, middle.left + trim_across, middle.rows - 2 * trim_down,
            middle.columns - 2 * trim_across};
  Image<float> core = smallest.image.copy(middle);
  const Image<float> mask = inner_mask(smallest.mask_of(middle), 1);
  if (!standardize(core, mask)) return std::nullopt;

  std::vector<Peak> centres;
  std::vector<double> downs;
  std::vector<double> acrosses;
  for (const Example& example : examples) {
    const std::optional<Peak> centre = find_copy(example, core, mask);
    if (!centre) return std::nullopt;
    least_match = std::min(least_match, centre->value);
    centres.push_back(*centre);
    downs.push_back(example.box.y + example.box.height / 2 - centre->row);
    acrosses.push_back(example.box.x + example.box.width / 2 - centre->column);
  }
  // The common box lies where the examples' own do on the whole, and on the core's pixel grid.
  const auto corner = [](std::vector<double> offsets, Index side, Index core_side) {
    const double half_core = static_cast<double>(core_side) / 2;
    return std::round(median(std::move(offsets)) - static_cast<double>(side) / 2 + half_core) -
           half_core;
  };
  const double top = corner(downs, size.rows, core.rows());
  const double left = corner(acrosses, size.columns, core.columns());
  for (std::size_t i = 0; i < examples.size(); ++i) {
    examples[i].box = {centres[i].column + left, centres[i].row + top,
                       static_cast<double>(size.columns), static_cast<double>(size.rows)};
  }
  return examples;
}

Image<float> common_mask(const ExampleSet& set) {
  Image<float> votes;
  for (const auto* examples : {&set.examples, &set.mirror_images}) {
    for (const Example& example : *examples) {
      if (!example.has_mask()) continue;
      if (!is_mask(votes)) votes = {set.size, 1, 0};
      add_scaled(votes, resample(example.own->mask, example.box, set.size), 1);
    }
  }
  return is_mask(votes) ? as_mask(std::move(votes)) : votes;
}

void find_appearance(ExampleSet& set) {
  const Index count = std::ssize(set.examples);
  const double nanoseconds = 10.0 * static_cast<double>(count * area(set.size));
  const Image<float> blank(set.size, set.examples.front().image.channels(), 0);
  std::vector<Image<float>> sums(std::min(count, groups), blank);
  parallel_for(std::ssize(sums), nanoseconds, [&](Index group) {
    for (Index i = group; i < count; i += groups)
      add_scaled(sums[group], standard_view(set.examples[i], set.size), 1);
  });
  set.appearance = blank;
  for (const Image<float>& part : sums) add_scaled(set.appearance, part, 1);
  if (!standardize(set.appearance)) set.appearance = standard_view(set.examples.front(), set.size);

  set.mask = common_mask(set);
  const Image<float> inner = inner_mask(set.mask, 1);
  const auto within_mask = [&](Image<float> view) {
    if (is_mask(inner)) standardize(view, inner);
    return view;
  };
  const Image<float> mean = within_mask(set.appearance);
  std::vector<double> correlations(count);
  parallel_for(count, nanoseconds, [&](Index i) {
    correlations[i] = dot(within_mask(standard_view(set.examples[i], set.size)), mean);
  });
  set.agreement = std::ranges::min(correlations);
}

/// An example given twice would vouch for itself when it is held out.
void drop_duplicates(std::vector<Example>& examples) {
  const auto hash = [](const Image<float>& pixels) {
    return std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(pixels.row(0)), pixels.pixels().size_bytes()});
  };
  std::set<std::tuple<double, double, std::size_t, std::size_t>> seen;
  std::erase_if(examples, [&](const Example& example) {
    const Rect part = enclosing(example.box);
    return !seen.emplace(example.box.width, example.box.height, hash(example.image.copy(part)),
                         hash(example.mask_of(part)))
                .second;
  });
}

}  // namespace

Rect enclosing(const Box& box) {
  const auto top = static_cast<Index>(std::floor(box.y));
  const auto left = static_cast<Index>(std::floor(box.x));
  return {top, left, static_cast<Index>(std::ceil(box.y + box.height)) - top,
          static_cast<Index>(std::ceil(box.x + box.width)) - left};
}

Example Example::owning(OwnPixels pixels, const Box& box) {
  auto own = std::make_shared<const OwnPixels>(std::move(pixels));
  return {.image = {own->pixels, Bands::separate}, .box = box, .own = own};
}

Image<float> Example::mask_of(const Rect& part) const {
  return own ? mask_part(own->mask, part) : Image<float>();
}

Image<float> Example::cut(const Box& part, Shape shape) const {
  const Rect pixels = enclosing(part);
  if (pixels.shape() == shape && part.width == static_cast<double>(shape.columns) &&
      part.height == static_cast<double>(shape.rows)) {
    return image.copy(pixels);
  }
  const Index step =
      std::max(ceil_div(pixels.rows, shape.rows), ceil_div(pixels.columns, shape.columns));
  const Rect around = pixels.grown(2 * step);
  return resample(image.copy(around),
                  {part.x - static_cast<double>(around.left),
                   part.y - static_cast<double>(around.top), part.width, part.height},
                  shape);
}

Image<float> standard_view(const Example& example, Shape size) {
  Image<float> view = example.cut(example.box, size);
  standardize(view);
  return view;
}

bool ExampleSet::is_silhouette() const {
  if (!is_mask(mask)) return false;
  Image<float> inside = appearance;
  return !standardize(inside, inner_mask(mask, 2)) || dot(inside, appearance) < least_inside_length;
}

double ExampleSet::noise_share() const {
  if (are_alike()) return 1;
  std::vector<Image<float>> rests;
  for (const Example& example : first_few(examples)) {
    Image<float>& rest = rests.emplace_back(standard_view(example, size));
    add_scaled(rest, appearance, -dot(rest, appearance));
  }
  return independent_share(rests);
}

bool ExampleSet::has_picture(const Example& place) const {
  const Index slack = std::max(size.rows, size.columns) / 2;
  return std::ranges::any_of(first_few(examples), [&](const Example& example) {
    Image<float> pixels = example.image.copy(enclosing(example.box));
    const Image<float> inner = inner_mask(example.mask_of(enclosing(example.box)), 1);
    const auto copy =
        standardize(pixels, inner) ? find_copy(place, pixels, inner, slack) : std::nullopt;
    return copy && copy->value > same_picture_correlation;
  });
}

ExampleSet ExampleSet::resized(Shape other) const {
  ExampleSet set = *this;
  set.size = other;
  find_appearance(set);
  return set;
}

std::vector<Shape> ExampleSet::other_sizes() const {
  std::vector<double> steps;
  for (const Example& example : examples) {
    const double areas = example.box.width * example.box.height / static_cast<double>(area(size));
    steps.push_back(std::log(areas) / 2 / std::log(size_step));
  }
  const double outliers = examples.size() >= 20 ? 0.05 : 0;
  const double smallest = quantile(steps, outliers);
  const double largest = quantile(steps, 1 - outliers);
  std::vector<Shape> sizes;
  if (std::pow(size_step, largest - smallest) < least_size_spread) return sizes;
  const auto reach = [&](double step) {
    return static_cast<int>(std::min(std::round(step + (outliers > 0 ? 0 : 1)), most_size_steps));
  };
  for (int step = -reach(-smallest); step <= reach(largest); ++step) {
    const auto scaled = [&](Index side) {
      return std::lround(static_cast<double>(side) * std::pow(size_step, step));
    };
    const Shape other = {scaled(size.rows), scaled(size.columns)};
    if (step != 0 && std::min(other.rows, other.columns) >= least_other_side &&
        std::max(other.rows, other.columns) <= largest_object_side) {
      sizes.push_back(other);
    }
  }
  return sizes;
}

ExampleSet gather(std::string label, std::vector<Example> examples) {
  const Index given = std::ssize(examples);
  drop_duplicates(examples);
  ExampleSet set{.label = std::move(label),
                 .given = given,
                 .examples = std::move(examples),
                 .size = {},
                 .appearance = {}};
  set.size = median_size(set.examples);
  const auto all = [&](auto is_so) {
    return std::ranges::all_of(set.examples, [&](const Example& example) {
      const Rect part = enclosing(example.box);
      return is_so(example.image.copy(part), example.mask_of(part));
    });
  };
  set.drawn = all(is_drawn);
  set.grainy = all(is_grainy);
  find_appearance(set);
  if (set.examples.size() == 1) return set;

  double least_match = 1;
  if (auto copies = aligned_copies(set.examples, set.size, least_match)) {
    ExampleSet aligned = set;
    aligned.examples = std::move(*copies);
    find_appearance(aligned);
    // Crops of one and the same picture are one example.
    if (least_match > same_picture_correlation && aligned.are_copies() && !set.drawn) {
      aligned.examples.erase(aligned.examples.begin() + 1, aligned.examples.end());
      find_appearance(aligned);
    }
    if (aligned.agreement > set.agreement) return aligned;
  }
  return set;
}

}  // namespace corrfilt::detector
