#include "detector/poses/proposals.hpp"

#include <array>
#include <tuple>

#include "core/threads.hpp"
#include "correlation/parabola.hpp"
#include "correlation/point_grid.hpp"

namespace corrfilt::detector {
namespace {

/// From one pose to the next, a peak moves by up to so many cells.
constexpr double drift = 1.6;
/// The right pose keeps at least this share of the score at a wrong one.
constexpr double rival_share = 0.78;
constexpr Index batch = 256;

Index steps_within(const PoseAxis& axis, double tolerance) {
  return axis.is_free() ? std::max<Index>(static_cast<Index>(2 * tolerance / axis.step()), 1) : 0;
}

bool is_better(const Proposal& a, const Proposal& b) {
  return std::tie(a.score, b.angle, b.scale, b.centre.y, b.centre.x) >
         std::tie(b.score, a.angle, a.scale, a.centre.y, a.centre.x);
}

}  // namespace

Thinning::Thinning(const PoseGrid& grid, Shape size, double cell, double telling)
    : grid_(grid),
      cell_(cell),
      radius_(std::max(static_cast<double>(std::min(size.rows, size.columns)) / 4, drift * cell)),
      telling_(telling),
      near_angles_(steps_within(grid.angles, grid.tolerance.angle)),
      near_scales_(steps_within(grid.scales, grid.tolerance.scale)) {}

std::vector<Lead> Thinning::operator()(std::span<const Proposal> proposals, const Rect& part,
                                       double bar) const {
  // Each scale has its own grid of points, so that small objects do not crowd large cells.
  std::vector<double> scales;
  std::vector<PointGrid> places;
  for (Index i = 0; i < grid_.scales.size(); ++i) {
    scales.push_back(grid_.at({}, 0, static_cast<double>(i)).scale);
    places.emplace_back(radius_ * scales.back(), radius_ * scales.back());
  }
  for (Index i = 0; i < std::ssize(proposals); ++i)
    places[proposals[i].scale].add(proposals[i].centre.y, proposals[i].centre.x, i);

  const auto lead_of = [&](const Proposal& own) -> std::optional<Lead> {
    // Before and after, along the angles and then the scales.
    std::array<double, 4> beside{};
    beside.fill(least_neighbour_share * own.score);
    const auto outshines = [&](Index index) {
      const Proposal& other = proposals[index];
      const double across = other.centre.x - own.centre.x;
      const double down = other.centre.y - own.centre.y;
      const double apart = std::sqrt(across * across + down * down) /
                           std::min(scales[own.scale], scales[other.scale]);
      if (apart > radius_) return false;
      const Index turns = grid_.angles.steps(own.angle, other.angle);
      const Index growth = other.scale - own.scale;
      const bool is_next = apart <= drift * cell_ && std::abs(turns) <= near_angles_ &&
                           std::abs(growth) <= near_scales_;
      if (is_better(other, own))
        return is_next || own.score < telling_ || own.score < rival_share * other.score;
      if (is_next && other.score >= bar && std::abs(turns) + std::abs(growth) == 1) {
        double& score = beside[(turns == 0 ? 2 : 0) + (turns + growth > 0 ? 1 : 0)];
        score = std::max(score, other.score);
      }
      return false;
    };
    for (Index step = 0; step <= 2 * near_scales_; ++step) {
      const Index scale = own.scale + (step % 2 == 0 ? step / 2 : -(step + 1) / 2);
      if (scale >= 0 && scale < grid_.scales.size() &&
          places[scale].any_near(own.centre.y, own.centre.x, outshines))
        return std::nullopt;
    }
    const Vertex turn = parabola_top(beside[0], own.score, beside[1]);
    const Vertex growth = parabola_top(beside[2], own.score, beside[3]);
    return Lead{
        grid_.limited(grid_.at(own.centre, own.angle + turn.offset, own.scale + growth.offset)),
        std::min(own.score + turn.rise + growth.rise, 1.0)};
  };

  std::vector<std::vector<Lead>> batches(ceil_div(std::ssize(proposals), batch));
  parallel_for(std::ssize(batches), 200.0 * static_cast<double>(proposals.size()), [&](Index i) {
    for (const Proposal& own :
         proposals.subspan(i * batch, std::min(batch, std::ssize(proposals) - i * batch))) {
      const Rect pixel = {static_cast<Index>(std::floor(own.centre.y)),
                          static_cast<Index>(std::floor(own.centre.x)), 1, 1};
      if (intersection(pixel, part).empty()) continue;
      if (const auto lead = lead_of(own)) batches[i].push_back(*lead);
    }
  });
  std::vector<Lead> leads;
  for (const std::vector<Lead>& some : batches) leads.insert(leads.end(), some.begin(), some.end());
  return leads;
}

}  // namespace corrfilt::detector
