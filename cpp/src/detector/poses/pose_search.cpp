#include "detector/poses/pose_search.hpp"

#include <set>

#include "core/threads.hpp"
#include "detector/poses/pose_bank.hpp"
#include "detector/poses/pose_climb.hpp"
#include "detector/poses/pose_fit.hpp"
#include "detector/poses/pose_rates.hpp"
#include "detector/poses/turning_scan.hpp"
#include "detector/scan/scanner.hpp"
#include "detector/thresholds.hpp"

namespace corrfilt::detector {
namespace {

constexpr std::size_t most_kept_searches = 3;
constexpr double most_kept_bytes = 256e6;
/// Peaks are thinned out piece by piece, since a low threshold gives very many.
constexpr Shape largest_piece = {2560, 2560};

/// A list of all peaks does not refine those that clutter beats so often in a megapixel.
constexpr double common_rate = 200;
/// A coarse peak on intensities that scores so much may be a copy.
constexpr double promising_score = 0.8;
constexpr double copy_correlation = 0.95;

double rounded(double value, double steps) { return std::round(value * steps) / steps; }

/// Other sizes of a cluster add nothing to a search over scales.
Model searched_part(const Model& model, bool scales) {
  Model part{.image_bands = model.image_bands, .labels = {}, .patterns = {}};
  std::set<std::pair<std::size_t, Index>> clusters;
  for (const Pattern& pattern : model.patterns) {
    if (!clusters.emplace(pattern.label, pattern.cluster).second && scales) continue;
    part.patterns.push_back(pattern);
    part.patterns.back().statistics = {};
  }
  return part;
}

}  // namespace

class PoseSearch::PatternSearch {
 public:
  /// Raises the pattern's rates and threshold.
  PatternSearch(Pattern& pattern, const PoseRanges& ranges, double bytes)
      : pattern_(pattern),
        filter_(pattern),
        tolerance_(filter_.tolerance()),
        grid_(ranges, pattern.size, filter_.for_scanning(tolerance_)),
        fit_(pattern, grid_, filter_.cell_for(1)) {
    allow_for_poses(pattern, filter_, tolerance_, grid_);
    if (filter_.can_scan()) {
      proposer_ = std::make_unique<PoseBank>(pattern, filter_, grid_, bytes);
    } else {
      proposer_ = std::make_unique<TurningScan>(pattern, grid_);
    }
  }

  [[nodiscard]] Index margin() const {
    // Following a peak up may move it by some cells, and make it larger than any that is reported.
    const double radius = std::hypot(pattern_.size.rows, pattern_.size.columns) / 2 +
                          10 * real(std::max(pattern_.cell, filter_.cell_for(1)));
    return std::max(proposer_->margin() + reach(),
                    std::lround(1.1 * radius * grid_.largest_scale()) + 8);
  }

  /// The least score in the scan of a peak that can reach a final score.
  [[nodiscard]] double scan_bar(double score) const {
    // A drawing's worst pixel fails it long before its correlation does.
    if (pattern_.scoring == Scoring::exact && score > 0) score = std::sqrt(score);
    // A turning scan's scores are final, but its neighbours place a peak between the steps.
    return score * (filter_.can_scan() ? filter_.least_share() : least_neighbour_share);
  }

  [[nodiscard]] std::vector<Lead> leads(const RowReader<float>& scene, const SearchArea& area,
                                        const Rect& part, double bar) const {
    const Shape shape = scene.shape();
    const Rect around = intersection(part.grown(reach()), whole(shape));
    std::vector<Proposal> proposals = proposer_->scan(scene, area, around, scan_bar(bar));
    std::erase_if(proposals, [&](Proposal& proposal) {
      const Pose pose = grid_.at(proposal.centre, proposal.angle, proposal.scale);
      const Rect extent = pose.bounds(whole(pattern_.size));
      const double slack = real(pattern_.cell) * pose.scale;
      Point& centre = proposal.centre;
      const Point inside = {std::clamp(centre.x, 0.0, real(shape.columns) - 0.5),
                            std::clamp(centre.y, 0.0, real(shape.rows) - 0.5)};
      const bool is_outside = std::hypot(inside.x - centre.x, inside.y - centre.y) > slack;
      centre = inside;
      return is_outside || !has_room_for(shape, {extent.rows - 1, extent.columns - 1}) ||
             !area.is_open(box_of(pose, pattern_.size));
    });
    return thinning(bar)(proposals, part, scan_bar(bar));
  }

  /// Sets the object from the peak. Its score is not yet scaled by the pattern's gain.
  void follow(const RowReader<float>& scene, const Request& request, Candidate& candidate) const {
    const double bar = request.bar_for(pattern_);
    const auto& [box, scan_score, index, angle] = candidate.peak;
    Lead lead = {{{box.x + box.width / 2, box.y + box.height / 2},
                  angle,
                  box.width / real(pattern_.size.columns)},
                 scan_score};
    if (filter_.can_scan()) {
      // Windows round a peak differently. Here they start from the same pose.
      const Pose& pose = lead.pose;
      lead.pose =
          grid_.limited({{rounded(pose.origin.x, 4), rounded(pose.origin.y, 4)},
                         rounded(pose.angle, 8 / grid_.tolerance.angle),
                         std::exp(rounded(std::log(pose.scale), 8 / grid_.tolerance.scale))});
    }
    if (pattern_.scoring != Scoring::scan && fit_.is_possible()) {
      const auto [pose, fit] = fit_(scene, lead.pose, bar, is_promising(lead));
      lead = {fit.correlation >= reliable_correlation ? pose : lead.pose,
              aligned_score(pattern_, fit)};
    } else {
      lead = climbed(scene, lead, bar, request.precise_boxes);
    }
    const Box found = box_of(lead.pose, pattern_.size);
    candidate.object = {
        {reported(found.x), reported(found.y), reported(found.width), reported(found.height)},
        lead.score,
        pattern_.label,
        grid_.angles.limited(reported(lead.pose.angle)) + 0.0};
  }

 private:
  /// For a pattern that keeps the scan's score.
  [[nodiscard]] Lead climbed(const RowReader<float>& scene, Lead lead, double bar,
                             bool precise) const {
    const bool fits = precise && fit_.is_possible();
    PoseClimb climb(pattern_, grid_, scene);
    const bool may_be_copy = is_promising(lead);
    if (filter_.can_scan()) lead.score = climb.score(lead.pose);
    if (may_be_copy && fit_.is_possible()) {
      const Pose pose = fit_(scene, lead.pose, pattern_.threshold, true).pose;
      if (const double score = climb.score(pose); score > lead.score) lead = {pose, score};
    }
    // The top of a copy's score is where its pixels fit, and fitting is quicker than climbing.
    if (filter_.can_scan() && fits && lead.score >= pattern_.threshold) {
      const auto [pose, fit] = fit_(scene, lead.pose, copy_correlation);
      if (fit.correlation >= copy_correlation)
        return {pose, std::max(lead.score, climb.score(pose))};
    }
    if (bar <= 0) bar = std::min(pattern_.rates.score_at(common_rate), pattern_.threshold);
    if (filter_.can_scan()) lead = climb.climb(lead, bar, filter_.cell_for(1));
    if (lead.score >= bar && fits) {
      const auto [pose, fit] = fit_(scene, lead.pose, reliable_correlation);
      if (fit.correlation >= reliable_correlation) lead.pose = pose;
    }
    return lead;
  }

  /// Coarse intensities may match well some way from where the detail does, so such a peak is
  /// fitted however little it scores at first.
  [[nodiscard]] bool is_promising(const Lead& lead) const {
    return filter_.can_scan() && pattern_.features == Features::intensity &&
           filter_.is_of_copies() && lead.score >= promising_score;
  }

  [[nodiscard]] Thinning thinning(double bar) const {
    const double least = bar > 0 ? std::min(bar, pattern_.threshold) : pattern_.threshold;
    return {grid_, pattern_.size, real(filter_.cell_for(1)),
            filter_.can_scan() ? scan_bar(least) : 1};
  }
  [[nodiscard]] Index reach() const { return std::lround(thinning(0).reach()) + 2; }

  const Pattern& pattern_;
  PosedFilter filter_;
  Tolerance tolerance_;
  PoseGrid grid_;
  PoseFit fit_;
  std::unique_ptr<Proposer> proposer_;
};

PoseSearch::PoseSearch(const Model& model, const PoseRanges& ranges)
    : ranges_(ranges), model_(searched_part(model, ranges.scales != Range{1, 1})) {
  const double bytes = most_kept_bytes / static_cast<double>(model_.patterns.size());
  for (Pattern& pattern : model_.patterns)
    searches_.push_back(std::make_unique<PatternSearch>(pattern, ranges, bytes));
  share_threshold(model_);
}

PoseSearch::~PoseSearch() = default;

Index PoseSearch::margin() const {
  Index margin = 0;
  for (const auto& search : searches_) margin = std::max(margin, search->margin());
  return margin;
}

void PoseSearch::shortlist(std::vector<Candidate>& candidates, const Request& request) const {
  sort_by_peaks(candidates);
  std::vector<Index> counts(searches_.size());
  std::vector<Index> rejects(searches_.size());
  std::erase_if(candidates, [&](const Candidate& candidate) {
    const std::size_t index = candidate.peak.label;
    const double bar = searches_[index]->scan_bar(request.bar_for(model_.patterns[index]));
    return ++counts[index] > request.most_followed() ||
           (candidate.peak.score < bar && ++rejects[index] > rejects_per_pattern);
  });
}

std::vector<Candidate> PoseSearch::candidates(const RowReader<float>& scene, const SearchArea& area,
                                              const Request& request) const {
  std::vector<Candidate> found;
  const Partition pieces = Partition::even(area.part(), largest_piece);
  for (std::size_t i = 0; i < searches_.size(); ++i) {
    const Pattern& pattern = model_.patterns[i];
    for (Index piece = 0; piece < pieces.size(); ++piece) {
      for (const auto& [pose, score] :
           searches_[i]->leads(scene, area, pieces[piece], request.bar_for(pattern)))
        found.push_back({{}, {box_of(pose, pattern.size), score, i, pose.angle}, true});
    }
  }
  shortlist(found, request);
  parallel_for(std::ssize(found), [&](Index i) {
    Candidate& candidate = found[i];
    const Pattern& pattern = model_.patterns[candidate.peak.label];
    const PatternSearch& search = *searches_[candidate.peak.label];
    const double bar = request.bar_for(pattern);
    search.follow(scene, request, candidate);
    double& score = candidate.object.score;
    // Which of the peaks below the bar are followed up depends on the tiles.
    const bool by_luck = candidate.peak.score < search.scan_bar(bar) && score >= bar;
    score = by_luck || !area.is_open(candidate.object.box)
                ? 0
                : rescale_coefficient(score, pattern.gain);
  });
  return found;
}

Detections PoseSearch::merge(std::vector<Candidate> candidates, const Request& request) const {
  shortlist(candidates, request);
  std::erase_if(candidates, [](const Candidate& one) { return !(one.object.score > 0); });
  // They are ranked where they were found to be, and not where the scan saw them.
  for (Candidate& candidate : candidates) candidate.peak.box = candidate.object.box;
  return detections_of(rank(candidates, model_.patterns, request, false), request);
}

std::shared_ptr<const PoseSearch> RecentSearches::get(const Model& model,
                                                      const PoseRanges& ranges) {
  const auto known = [&]() -> std::shared_ptr<const PoseSearch> {
    const auto found = std::ranges::find(searches_, ranges, &PoseSearch::ranges);
    if (found == searches_.end()) return nullptr;
    std::rotate(searches_.begin(), found, found + 1);
    return searches_.front();
  };
  {
    const auto lock = lock_shared_state();
    if (auto search = known()) return search;
  }
  auto fresh = std::make_shared<const PoseSearch>(model, ranges);
  std::shared_ptr<const PoseSearch> oldest;  // It is freed once the lock is released.
  const auto lock = lock_shared_state();
  if (auto search = known()) return search;
  if (searches_.size() == most_kept_searches) {
    oldest = std::move(searches_.back());
    searches_.pop_back();
  }
  searches_.insert(searches_.begin(), fresh);
  return fresh;
}

}  // namespace corrfilt::detector
