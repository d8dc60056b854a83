#include "classifier/views.hpp"

#include "features/contrast.hpp"
#include "image/placing.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::classifier {
namespace {

constexpr Index most_spectrum_views = 512;
constexpr Index spectrum_groups = 4;

Image<float> penalty_of(std::span<const Image<float>> views, double alpha) {
  const Index count = std::min(std::ssize(views), most_spectrum_views);
  filters::CrossSpectrum power(views.front().shape(), views.front().bands());
  std::vector<filters::CrossSpectrum> parts(spectrum_groups, power);
  parallel_for(spectrum_groups, 1e4 * static_cast<double>(count), [&](Index group) {
    for (Index i = group; i < count; i += spectrum_groups)
      parts[group].add(views[i * std::ssize(views) / count]);
  });
  for (const filters::CrossSpectrum& part : parts) power.add(part, 1);
  const double level = power.mean_power();
  filters::CrossSpectrum penalty = power.smoothed();
  penalty.scale(level > 0 ? (1 - alpha) / level : 0);
  penalty.add_white(alpha);
  return penalty.packed();
}

}  // namespace

Image<float> raw_view(const Image<float>& pixels, const Recipe& recipe) {
  const RowReader<float> reader(pixels, Bands::separate);
  const Rect cells = whole(cell_grid(pixels.shape(), recipe.cell));
  Image<float> features =
      is_pooled(recipe.features)
          ? copy_of(PooledMap(recipe.features, reader, recipe.cell, cells).view())
          : shrink(reader, recipe.cell, cells);
  if (recipe.features == Features::contrast && !is_flat(features))
    features = local_contrast(std::move(features));
  standardize(features);
  return recentred(features, recipe.plane(pixels.shape()));
}

Prefilter::Prefilter(std::span<const Image<float>> raw_views, double alpha)
    : Prefilter(raw_views.front().shape(), raw_views.front().bands(),
                penalty_of(raw_views, alpha)) {}

Prefilter::Prefilter(Shape plane, Index channels, Image<float> penalty)
    : penalty_(std::move(penalty)),
      whitener_(filters::CrossSpectrum::unpacked(plane, channels, penalty_)) {}

Image<float> Prefilter::operator()(const Image<float>& raw) const {
  Image<float> view = whitener_.whitened(raw);
  standardize(view);
  return view;
}

}  // namespace corrfilt::classifier
