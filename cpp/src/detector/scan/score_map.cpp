#include "detector/scan/score_map.hpp"

#include "image/resampling.hpp"

namespace corrfilt::detector {
namespace {

Image<float> in_pixels(Image<float> scores, const Rect& positions, const Pattern& pattern,
                       Shape scene) {
  if (positions.empty()) return {scene, 1, 0};
  if (pattern.gain != 1) {
    for (float& score : scores.pixels())
      score = static_cast<float>(rescale_coefficient(score, pattern.gain));
  }
  if (pattern.cell == 1) return scores;

  // The first score belongs to this box. In resample()'s terms it lies at 0.5, and pixel p at p +
  // 0.5.
  const Box first =
      pattern.box_at(static_cast<double>(positions.top), static_cast<double>(positions.left));
  const auto cell = static_cast<double>(pattern.cell);
  const auto start = [&](double corner, double side) {
    return 0.5 - (corner + std::floor(side / 2) + 0.5) / cell;
  };
  Image<float> map =
      resample(scores,
               {start(first.x, first.width), start(first.y, first.height),
                static_cast<double>(scene.columns) / cell, static_cast<double>(scene.rows) / cell},
               scene);
  for (float& score : map.pixels()) score = std::clamp(score, -1.0F, 1.0F);
  return map;
}

}  // namespace

Image<float> score_map(const Model& model, const Scanner& scanner, const RowReader<float>& scene,
                       std::optional<std::size_t> label) {
  Image<float> best;
  // One pattern at a time, so that many patterns do not mean many maps.
  for (const Pattern& pattern : model.patterns) {
    if (label && pattern.label != *label) continue;
    std::optional<Scanner> own;
    const Scanner& alone =
        model.patterns.size() == 1 ? scanner : own.emplace(std::span(&pattern, 1));
    const Rect positions = alone.positions(scene.shape(), 0);
    Image<float> scores(positions.shape());
    alone.scan(scene, SearchArea(scene.shape()), 0, [&](std::size_t, const Rect& tile) {
      return std::make_unique<PlaneWriter<float>>(tile, positions, scores.row(0));
    });
    Image<float> map = in_pixels(std::move(scores), positions, pattern, scene.shape());
    if (!best.pixels().empty()) {
      std::ranges::transform(map.pixels(), best.pixels(), map.pixels().begin(),
                             [](float a, float b) { return std::fmax(a, b); });
    }
    best = std::move(map);
  }
  return best;
}

}  // namespace corrfilt::detector
