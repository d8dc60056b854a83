#include "detector/training/feature_windows.hpp"

#include <array>
#include <corrfilt/fields.hpp>
#include <cstdlib>

#include "core/threads.hpp"
#include "detector/masks.hpp"
#include "detector/training/cutouts.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr double cells_per_side = 12.5;
constexpr Index least_cells = 4;
constexpr Index least_intensity_cells = 12;
constexpr double least_masked_cells = 100;
constexpr double least_off_grid_score = 0.82;
constexpr Index spectrum_windows = 320;
constexpr Index spectrum_groups = 8;

Image<float> pooled_at(Features features, const RowReader<float>& image, Index cell,
                       const Rect& cells) {
  return copy_of(PooledMap(features, image, cell, cells).view());
}

}  // namespace

Index gradient_cell(Shape size) {
  const double side = std::sqrt(static_cast<double>(area(size)));
  Index cell = std::max<Index>(std::lround(side / cells_per_side), side >= 24   ? 3
                                                                   : side >= 14 ? 2
                                                                                : 1);
  cell = std::clamp<Index>(std::min(size.rows, size.columns) / least_cells, 1, cell);
  while (!is_gradient_cell(cell)) --cell;
  return cell;
}

Index intensity_cell(const Image<float>& appearance, const Image<float>& mask) {
  const Shape size = appearance.shape();
  const RowReader<float> pixels(appearance, Bands::separate);
  for (Index cell =
           std::min(largest_pool, std::min(size.rows, size.columns) / least_intensity_cells);
       cell > 1; --cell) {
    const Shape cells = Pattern::window_cells(Features::intensity, size, cell);
    const Shape margin = Pattern::window_margin(cells, cell, size);
    const Rect inside = {-margin.rows, -margin.columns, cells.rows * cell, cells.columns * cell};
    const Image<float> counted = window_mask(mask, Features::intensity, cell);
    if (masked_area(counted, cells) < least_masked_cells) continue;
    const auto moved = [&](Index down, Index across) {
      Image<float> window =
          shrink({pixels.copy(inside.moved(down, across)), Bands::separate}, cell, whole(cells));
      standardize(window, counted);
      return window;
    };
    const Image<float> middle = moved(0, 0);
    double off_grid = 1;
    for (const Index down : {-cell / 2, cell / 2}) {
      for (const Index across : {-cell / 2, cell / 2})
        off_grid = std::min(off_grid, dot(middle, moved(down, across)));
    }
    // Along a plain edge, a place on the grid would beat the true one between cells.
    double elsewhere = 0;
    for (const auto& [down, across] :
         {std::pair(0, 2), {1, 2}, {2, 2}, {2, 1}, {2, 0}, {2, -1}, {2, -2}, {1, -2}}) {
      elsewhere = std::max(elsewhere, dot(middle, moved(down * cell, across * cell)));
    }
    if (off_grid >= std::max(least_off_grid_score, elsewhere)) return cell;
  }
  return 1;
}

std::vector<Placement> spread_windows(std::span<const RowReader<float>> images, Index cell,
                                      Shape window, Index density, Index most) {
  const auto grid_of = [&](const RowReader<float>& image) {
    const Shape room = cell_grid(image.shape(), cell);
    return Shape{std::max<Index>(density * room.rows / window.rows - density + 1, 0),
                 std::max<Index>(density * room.columns / window.columns - density + 1, 0)};
  };
  std::vector<Index> ends;
  for (const RowReader<float>& image : images)
    ends.push_back((ends.empty() ? 0 : ends.back()) + area(grid_of(image)));
  const Index available = ends.empty() ? 0 : ends.back();
  std::vector<Placement> places(std::min(available, most));
  for (Index i = 0; i < std::ssize(places); ++i) {
    const Index chosen = i * available / std::ssize(places);
    const auto end = std::ranges::upper_bound(ends, chosen);
    const RowReader<float>& image = images[end - ends.begin()];
    const auto [down, across] = std::div(*end - 1 - chosen, grid_of(image).columns);
    places[i] = {&image, whole(window).moved(down * window.rows / density,
                                             across * window.columns / density)};
  }
  return places;
}

WindowMaker::WindowMaker(Features features, Shape size, Index cell, Image<float> mask)
    : features_(features),
      size_(size),
      cell_(cell),
      cells_(Pattern::window_cells(features, size, cell_)),
      mask_(std::move(mask)) {}

Image<float> WindowMaker::as_scored(Image<float> window) const {
  const Image<float> raw = window;
  if (!standardize(window, mask_) || variance_floor_for(features_) == 0) return window;
  const double length = dot(raw, window);
  const double floor = variance_floor_for(features_) * masked_area(mask_, cells_);
  const auto factor = static_cast<float>(length / std::sqrt(length * length + floor));
  for (float& value : window.pixels()) value *= factor;
  return window;
}

Image<float> WindowMaker::operator()(const Example& example, double zoom, double shift) const {
  const Box& box = example.box;
  // The example's pixels per pixel of the window.
  const double step_x = box.width / static_cast<double>(size_.columns) / zoom;
  const double step_y = box.height / static_cast<double>(size_.rows) / zoom;
  const auto cell = static_cast<double>(cell_);

  // Where the image goes on past the box, the features see their true surround.
  const auto context = [&](double room, double step) -> Index {
    if (!is_pooled(features_)) return 0;
    const Index halo = pooled_halo(features_, cell_);
    if (example.has_mask()) return halo;
    return std::clamp<Index>(static_cast<Index>(std::ceil(room / step / cell)), 0, halo);
  };
  const Shape image = example.image.shape();
  const Rect wanted = {context(box.y, step_y), context(box.x, step_x), cells_.rows, cells_.columns};
  const Shape shape = {
      (wanted.bottom() + context(static_cast<double>(image.rows) - box.y - box.height, step_y)) *
          cell_,
      (wanted.right() + context(static_cast<double>(image.columns) - box.x - box.width, step_x)) *
          cell_};

  const Shape margin = Pattern::window_margin(cells_, cell_, size_);
  const auto start = [&](double centre, Index side, Index before, double step) {
    return centre -
           (static_cast<double>(side) / 2 + static_cast<double>(before) + shift * cell) * step;
  };
  const Box part = {
      start(box.x + box.width / 2, size_.columns, margin.columns + wanted.left * cell_, step_x),
      start(box.y + box.height / 2, size_.rows, margin.rows + wanted.top * cell_, step_y),
      static_cast<double>(shape.columns) * step_x, static_cast<double>(shape.rows) * step_y};
  if (is_pooled(features_) && example.has_mask()) {
    // Clutter looks alike at all scales, so a large cut-out meets it shrunk.
    const Index small = std::min(cell_, largest_pool);
    const Image<float> pixels =
        cut_in_clutter(example, part, {shape.rows / cell_ * small, shape.columns / cell_ * small});
    return as_scored(pooled_at(features_, {pixels, Bands::separate}, small, wanted));
  }
  const Image<float> pixels = example.cut(part, shape);
  const RowReader<float> reader(pixels, Bands::separate);
  return as_scored(features_ == Features::intensity ? shrink(reader, cell_, wanted)
                                                    : pooled_at(features_, reader, cell_, wanted));
}

filters::CrossSpectrum WindowMaker::spectrum_of(std::span<const RowReader<float>> images,
                                                Index cell, Index channels) const {
  const std::vector<Placement> places = spread_windows(images, cell, cells_, 1, spectrum_windows);
  filters::CrossSpectrum total(cells_, channels);
  std::vector<filters::CrossSpectrum> parts(spectrum_groups, total);
  parallel_for(spectrum_groups, [&](Index group) {
    for (Index i = group; i < std::ssize(places); i += spectrum_groups)
      parts[group].add(as_scored(pooled_at(features_, *places[i].image, cell, places[i].cells)));
  });
  for (const filters::CrossSpectrum& part : parts) total.add(part, 1);
  return total;
}

filters::CrossSpectrum WindowMaker::field_spectrum(std::span<const Example> examples) const {
  // A plane that holds every lag within a window.
  const Shape plane = {2 * cells_.rows, 2 * cells_.columns};
  const Index bands = examples.front().image.channels();
  Image<double> covariance(plane, 1, 0.0);
  for (const Example& example : examples) {
    const Image<float> window = (*this)(example);
    const Image<float> grey = RowReader<float>(window, Bands::luminance).copy();
    if (is_flat(grey)) continue;
    const fields::ARField field = fields::fit(grey.view());
    const auto& [mean, variance, noise] = field.moments();
    covariance(0, 0) += noise / (variance + noise);
    for (Index y = 0; y < plane.rows; ++y) {
      for (Index x = 0; x < plane.columns; ++x) {
        const std::array lags = {static_cast<double>(signed_place(y, plane.rows)),
                                 static_cast<double>(signed_place(x, plane.columns))};
        covariance(y, x) += variance / (variance + noise) * field.correlation(lags);
      }
    }
  }
  filters::CrossSpectrum wide(plane, bands);
  const Buffer<filters::Complex> powers = wide.transform().spectra_of(covariance);
  for (Index band = 0; band < bands; ++band) {
    for (Index bin = 0; bin < wide.transform().bins(); ++bin)
      wide.part(band, band)[bin] = powers[bin].real();
  }
  filters::CrossSpectrum spectrum = wide.folded(cells_);
  for (Index band = 0; band < bands; ++band) spectrum.part(band, band)[0] = 0;  // The mean is gone.
  return spectrum;
}

}  // namespace corrfilt::detector
