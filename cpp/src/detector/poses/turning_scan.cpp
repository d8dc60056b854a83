#include "detector/poses/turning_scan.hpp"

#include "core/threads.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index block_side = 512;

/// Past the edge the pixels only repeat, so an object counts by the share of it that is seen.
double seen_share(const Pose& pose, Shape size, Shape scene) {
  const Rect extent = pose.bounds(whole(size));
  const auto along = [](double centre, Index length, Index room) {
    return std::clamp(0.5 + std::min(centre, real(room) - centre) / real(length), 0.0, 1.0);
  };
  return along(pose.origin.x, extent.columns, scene.columns) *
         along(pose.origin.y, extent.rows, scene.rows);
}

}  // namespace

TurningScan::TurningScan(const Pattern& pattern, const PoseGrid& grid)
    : pattern_(pattern),
      grid_(grid),
      scanner_({&pattern, 1}),
      border_(
          (std::max(pattern.kernel.rows(), pattern.kernel.columns()) / 2 + halo_of(pattern) + 3) *
          pattern.cell) {}

Index TurningScan::margin() const {
  return std::lround(std::numbers::sqrt2 * real(border_ + 6) *
                     std::max(grid_.largest_scale(), 1.0));
}

std::vector<Proposal> TurningScan::scan_block(const RowReader<float>& scene, const Block& block,
                                              double bar) const {
  const Rect all = block.part.grown(border_);
  const Pose frame = grid_.at({}, block.angle, block.scale).from({real(all.left), real(all.top)});
  Image<float> pixels = Sampler(scene, true).view(frame, all.shape());
  // Repeated pixels are no part of a surround.
  const Index overhang = std::lround(
      frame.scale *
      real((std::max(pattern_.kernel.rows(), pattern_.kernel.columns()) + 2) * pattern_.cell));
  if (pattern_.normalization == ScoreScale::surround) {
    const Image<float> near =
        pixels_within(whole(scene.shape()).grown(overhang), frame, all.shape());
    for (std::size_t i = 0; i < near.pixels().size(); ++i) {
      if (near.pixels()[i] == 0) pixels.pixels()[i] = std::numeric_limits<float>::quiet_NaN();
    }
  }

  const SearchArea inner(all.shape(), whole(block.part.shape()).moved(border_, border_), {}, {});
  std::vector<Proposal> found;
  Proposal runner_up{};
  const auto peaks = scanner_.peaks({pixels, Bands::separate}, {&bar, 1}, inner);
  for (const auto& [score, row, column] : peaks.front()) {
    const Box box = pattern_.box_at(row, column);
    const Pose pose = frame.from({box.x + box.width / 2, box.y + box.height / 2});
    const Proposal proposal = {
        pose.origin, rescale_coefficient(score, seen_share(pose, pattern_.size, scene.shape())),
        block.angle, block.scale};
    if (proposal.score >= bar && proposal.score > 0) {
      found.push_back(proposal);
    } else if (proposal.score > runner_up.score) {
      runner_up = proposal;
    }
  }
  if (runner_up.score > 0) found.push_back(runner_up);
  return found;
}

std::vector<Proposal> TurningScan::scan(const RowReader<float>& scene, const SearchArea& area,
                                        const Rect& part, double bar) const {
  const Index cell = pattern_.cell;
  std::vector<Block> blocks;
  for (int angle = 0; angle < grid_.angles.size(); ++angle) {
    for (int scale = 0; scale < grid_.scales.size(); ++scale) {
      // Cells start at the scene's origin, wherever the part lies.
      const Pose cells = grid_.at({}, angle, scale).from({}, real(cell));
      const Index side = std::max(block_side, 4 * border_) / cell;
      const Partition pieces = Partition::even(cells.inverse().bounds(part).grown(2), {side, side});
      for (Index i = 0; i < pieces.size(); ++i) {
        const Rect piece = pieces[i];
        const Rect seen = intersection(cells.bounds(piece.grown(2)), part);
        if (seen.empty() || !area.is_open(seen.grown(1))) continue;
        blocks.push_back(
            {angle,
             scale,
             {piece.top * cell, piece.left * cell, piece.rows * cell, piece.columns * cell}});
      }
    }
  }
  std::vector<std::vector<Proposal>> parts(blocks.size());
  parallel_for(std::ssize(blocks), [&](Index i) { parts[i] = scan_block(scene, blocks[i], bar); });
  std::vector<Proposal> found;
  for (const auto& some : parts) found.insert(found.end(), some.begin(), some.end());
  return found;
}

}  // namespace corrfilt::detector
