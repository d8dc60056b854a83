#include "detector/training/mirroring.hpp"

#include "detector/masks.hpp"
#include "detector/training/pattern_update.hpp"

namespace corrfilt::detector {
namespace {

/// Features and windows reach this share of the object's longer side past it, and so many pixels.
constexpr double context_share = 0.5;
constexpr Index least_context = 16;

/// A second filter doubles the time of a scan, and must win more than this share of the prominence.
constexpr double tolerated_loss = 0.05;
/// Single pixels forgive nothing.
constexpr double symmetric_correlation = 0.9999;

Image<float> flipped(Image<float> image) {
  for (Index band = 0; band < image.bands(); ++band) {
    for (Index y = 0; y < image.rows(); ++y)
      std::reverse(image.row(y, band), image.row(y, band) + image.columns());
  }
  return image;
}

Example mirrored(const Example& example) {
  const Box& box = example.box;
  const Index context = std::lround(context_share * std::max(box.width, box.height));
  const Rect part =
      intersection(enclosing(box).grown(context + least_context), whole(example.image.shape()));
  OwnPixels own{flipped(example.image.copy(part)), {}, nullptr};
  if (example.has_mask()) {
    own.mask = flipped(mask_part(example.own->mask, part));
    own.backdrops = example.own->backdrops;
  }
  Example image = Example::owning(std::move(own),
                                  {static_cast<double>(part.right()) - box.x - box.width,
                                   box.y - static_cast<double>(part.top), box.width, box.height});
  image.backdrop = example.backdrop;
  return image;
}

}  // namespace

ExampleSet mirrored(const ExampleSet& set) {
  ExampleSet other = set;
  for (Example& example : other.examples) example = mirrored(example);
  other.appearance = flipped(set.appearance);
  other.mask = flipped(set.mask);
  return other;
}

std::vector<ExampleSet> both_ways(const ExampleSet& set, const Trial& trial,
                                  PatternTrainer trainer) {
  std::vector<ExampleSet> twins = {set, mirrored(set)};
  const Pattern& pattern = trial.pattern;
  if (pattern.features == Features::intensity) {
    if (dot(set.appearance, twins[1].appearance) >= symmetric_correlation &&
        std::ranges::equal(set.mask.pixels(), twins[1].mask.pixels())) {
      return {set};
    }
  } else {
    ExampleSet both = set;
    both.mirror_images = twins[1].examples;
    both = both.resized(set.size);
    const Trial joint = trainer.learn(both, {pattern.features, pattern.cell, pattern.scoring});
    if (joint.prominence >= (1 - tolerated_loss) * trial.prominence) return {both};
  }
  for (ExampleSet& twin : twins) twin.share /= 2;
  return twins;
}

std::vector<Pattern> both_ways(const ExampleSet& set, Pattern pattern, std::uint64_t seed) {
  const ExampleSet other = mirrored(set);
  if (pattern.normalization == ScoreScale::surround) {
    refine(pattern, other.examples, seed);
    return {pattern};
  }
  Pattern twin = pattern;
  twin.examples = 0;
  twin.cluster = 1;
  refine(twin, other.examples, seed);
  return {pattern, twin};
}

}  // namespace corrfilt::detector
