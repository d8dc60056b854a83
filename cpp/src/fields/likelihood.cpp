#include "fields/likelihood.hpp"

#include "core/statistics.hpp"
#include "fields/axis.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index largest_chosen_multiplicity = 4;
/// Of atanh(rho), which gives 0.99999.
constexpr double largest_stretch = 6.1;
constexpr double stretch_step = 1e-4;
/// Bounds on the two variances, as logarithms of their shares of the data's.
constexpr double least_log_variance = -28;
constexpr double largest_log_variance = 5;

constexpr int most_steps = 60;
constexpr double longest_step = 2;
/// Gains in the logarithm of the likelihood: the least that is worth another step, as such and
/// for each coefficient, and the least that is worth another root.
constexpr double least_gain = 0.05;
constexpr double least_gain_each = 2e-6;
constexpr double least_gain_of_a_root = 1.5;

using Numbers = std::vector<double>;

/// x = a^-1 x, for a positive definite matrix of a few rows, whose lower triangle is given.
void solve(Numbers a, Numbers& x) {
  const std::size_t n = x.size();
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = k + 1; i < n; ++i) {
      const double factor = a[i * n + k] / a[k * n + k];
      for (std::size_t j = k + 1; j <= i; ++j) a[i * n + j] -= factor * a[j * n + k];
      x[i] -= factor * x[k];
    }
  }
  for (std::size_t k = n; k-- > 0;) {
    for (std::size_t i = k + 1; i < n; ++i) x[k] -= a[i * n + k] * x[i];
    x[k] /= a[k * n + k];
  }
}

struct Candidate {
  Extents multiplicity;
  /// atanh(rho) for each axis, and the logarithms of the field's variance and of the noise's.
  Numbers parameters;
  std::vector<Numbers> axis_powers = {};  ///< By bin.
  Numbers signal = {};                    ///< By cell.
  double misfit = 0;                      ///< Minus the logarithm of the likelihood.

  [[nodiscard]] Axis axis(std::size_t k, double shift = 0) const {
    return {std::tanh(parameters[k] + shift), multiplicity[k]};
  }
  [[nodiscard]] double variance() const { return std::exp(parameters[multiplicity.size()]); }
  [[nodiscard]] double noise() const { return std::exp(parameters.back()); }
};

/// Variances are shares of the data's here.
class Search {
 public:
  Search(const BinnedPower& power, double variance, std::optional<double> noise_variance)
      : power_(power), means_(power.means), axes_(power.edges.size()) {
    for (double& mean : means_) mean /= variance;
    if (noise_variance) noise_ = *noise_variance / variance;
    count_ = sum(power.counts.data(), std::ssize(power.counts));
  }

  /// The better of a quick and a slow start.
  [[nodiscard]] Candidate first(const Extents& multiplicity) const {
    const double noise = first_noise();
    const auto start = [&](double rho) {
      Candidate candidate = {multiplicity, Numbers(axes_, std::atanh(rho))};
      candidate.parameters.push_back(std::log(std::max(1 - noise, 0.02)));
      candidate.parameters.push_back(std::log(noise));
      return evaluated(candidate);
    };
    return improved(std::ranges::min({start(0.5), start(0.95)}, {}, &Candidate::misfit));
  }

  /// Goes on from another search's result, with this one's noise.
  [[nodiscard]] Candidate resumed(Candidate start) const {
    start.parameters.back() = bounded(axes_ + 1, std::log(noise_.value_or(start.noise())));
    return improved(evaluated(std::move(start)));
  }

  /// Along all axes at once, and then along each by turns until none gains.
  void choose_roots(Candidate& best) const {
    while (try_roots(best, 0, axes_, 1)) {
    }
    for (std::size_t k = 0, settled = axes_ > 1 ? 0 : 1; settled < axes_; k = (k + 1) % axes_) {
      const Index before = best.multiplicity[k];
      while (try_roots(best, k, k + 1, 1)) {
      }
      while (best.multiplicity[k] <= before && try_roots(best, k, k + 1, -1)) {
      }
      settled = best.multiplicity[k] == before ? settled + 1 : 1;
    }
  }

  /// Whether a field explains more than chance would, beside uncorrelated samples (Schwarz 1978).
  [[nodiscard]] bool is_significant(const Candidate& candidate) const {
    const double white = std::max(noise_.value_or(0), 1.0);
    return count_ * (std::log(white) + 1 / white) / 2 - candidate.misfit >
           static_cast<double>(axes_ + 1) * std::log(count_ + 2) / 2;
  }

 private:
  [[nodiscard]] double first_noise() const {
    return std::max(noise_.value_or(std::min(0.7 * means_.back(), 0.9)),
                    std::exp(least_log_variance));
  }

  /// With `change` more roots along the axes from `first` to before `last`, if that is better.
  bool try_roots(Candidate& best, std::size_t first, std::size_t last, Index change) const {
    Candidate other = best;
    for (std::size_t k = first; k < last; ++k) {
      const Index roots = other.multiplicity[k] += change;
      if (roots < 1 || roots > largest_chosen_multiplicity) return false;
    }
    // Too rough a field takes the noise for its own, and too long an interval.
    if (best.noise() < first_noise() / 4) other.parameters.back() = std::log(first_noise());
    const auto start = [&](double stretch) {
      for (std::size_t k = first; k < last; ++k) {
        const Axis before = best.axis(k);
        const double interval = std::max(before.interval() * stretch, 0.1);
        const double rho = Axis::from_interval(interval, other.multiplicity[k]).rho;
        other.parameters[k] = std::copysign(std::min(std::atanh(rho), largest_stretch), before.rho);
      }
      return evaluated(other);
    };
    other =
        improved(std::ranges::min({start(1), start(change > 0 ? 0.3 : 3)}, {}, &Candidate::misfit),
                 best.misfit);
    const double price =
        least_gain_of_a_root * static_cast<double>(change) * static_cast<double>(last - first);
    if (!(other.misfit + price < best.misfit)) return false;
    best = std::move(other);
    return true;
  }

  [[nodiscard]] Numbers binned(const Axis& axis, std::size_t k) const {
    const Extents& edges = power_.edges[k];
    const Numbers power = cosine_power(axis, edges.back());
    Numbers means(edges.size() - 1);
    for (std::size_t bin = 0; bin < means.size(); ++bin) {
      const Index width = edges[bin + 1] - edges[bin];
      means[bin] = sum(&power[edges[bin]], width) / static_cast<double>(width);
    }
    return means;
  }

  [[nodiscard]] Candidate evaluated(Candidate candidate) const {
    candidate.axis_powers.resize(axes_);
    for (std::size_t k = 0; k < axes_; ++k) candidate.axis_powers[k] = binned(candidate.axis(k), k);
    candidate.signal = outer_product<Numbers>(candidate.axis_powers, candidate.variance());
    const double noise = candidate.noise();
    candidate.misfit = 0;
    for (std::size_t cell = 0; cell < means_.size(); ++cell) {
      const double expected = candidate.signal[cell] + noise;
      candidate.misfit += power_.counts[cell] * (std::log(expected) + means_[cell] / expected) / 2;
    }
    return candidate;
  }

  struct Slopes {
    Numbers score;        ///< Of the logarithm of the likelihood.
    Numbers information;  ///< Fisher's; the lower triangle.
  };

  [[nodiscard]] Slopes slopes(const Candidate& at) const {
    std::vector<Numbers> by_root;
    for (std::size_t k = 0; k < axes_; ++k) {
      Numbers& slope = by_root.emplace_back(binned(at.axis(k, stretch_step), k));
      for (std::size_t bin = 0; bin < slope.size(); ++bin)
        slope[bin] = (slope[bin] / at.axis_powers[k][bin] - 1) / stretch_step;
    }
    const std::size_t free = axes_ + (noise_ ? 1 : 2);
    Slopes slopes = {Numbers(free), Numbers(free * free)};
    Numbers gradient(axes_ + 2);  // Of the logarithm of a cell's expected power.
    std::vector<std::size_t> bins(axes_);
    const double noise = at.noise();
    for (std::size_t cell = 0; cell < means_.size(); ++cell) {
      const double inverse = 1 / (at.signal[cell] + noise);
      gradient[axes_] = at.signal[cell] * inverse;
      gradient[axes_ + 1] = noise * inverse;
      for (std::size_t k = 0; k < axes_; ++k) gradient[k] = gradient[axes_] * by_root[k][bins[k]];
      for (std::size_t i = 0; i < free; ++i) {
        const double weight = power_.counts[cell] * gradient[i] / 2;
        slopes.score[i] += weight * (means_[cell] * inverse - 1);
        for (std::size_t j = 0; j <= i; ++j)
          slopes.information[i * free + j] += weight * gradient[j];
      }
      for (std::size_t k = axes_; k-- > 0;) {
        if (++bins[k] < by_root[k].size()) break;
        bins[k] = 0;
      }
    }
    return slopes;
  }

  [[nodiscard]] double bounded(std::size_t parameter, double value) const {
    return parameter < axes_ ? std::clamp(value, -largest_stretch, largest_stretch)
                             : std::clamp(value, least_log_variance, largest_log_variance);
  }

  /// Fisher's scoring, damped. It gives up once it is plain that `rival` is out of reach.
  [[nodiscard]] Candidate improved(Candidate best, double rival = INFINITY) const {
    const double worthwhile = std::max(least_gain, least_gain_each * count_);
    double damping = 0;
    Slopes here = slopes(best);
    for (int step = 0; step < most_steps; ++step) {
      Numbers move = here.score;
      Numbers matrix = here.information;
      for (std::size_t i = 0; i < move.size(); ++i) {
        // A step that the likelihood hardly minds must not hold the others back, nor run away.
        double& diagonal = matrix[i * move.size() + i];
        const double pushed = best.parameters[i] + std::copysign(stretch_step, move[i]);
        diagonal += damping * diagonal + std::abs(move[i]) / longest_step + 1e-3;
        if (bounded(i, pushed) != pushed) diagonal *= 1e12;
      }
      solve(matrix, move);
      const double promised = dot(move.data(), here.score.data(), std::ssize(move)) / 2;
      if (!(promised > worthwhile)) break;
      const bool is_near = dot(move.data(), move.data(), std::ssize(move)) < 0.05;
      if (is_near && damping == 0 && best.misfit - 6 * promised > rival) break;
      Candidate next = {best.multiplicity, best.parameters};
      for (std::size_t i = 0; i < move.size(); ++i) {
        next.parameters[i] =
            bounded(i, next.parameters[i] + std::clamp(move[i], -longest_step, longest_step));
      }
      next = evaluated(std::move(next));
      if (next.misfit < best.misfit) {
        best = std::move(next);
        here = slopes(best);
        damping = damping > 1e-4 ? damping / 10 : 0;
      } else {
        damping = std::max(10 * damping, 1e-3);
      }
    }
    return best;
  }

  const BinnedPower& power_;
  Numbers means_;
  std::size_t axes_;
  std::optional<double> noise_;
  double count_ = 0;
};

/// The least of any cell, or of all at high frequencies together. White noise cannot have more.
Level quietest_power(const BinnedPower& power) {
  std::vector<Numbers> is_high;
  for (const Extents& edges : power.edges) {
    Numbers& bins = is_high.emplace_back();
    for (std::size_t bin = 1; bin < edges.size(); ++bin)
      bins.push_back(2 * edges[bin] > edges.back() ? 1 : 0);
  }
  auto counts = outer_product<Numbers>(is_high);
  for (std::size_t cell = 0; cell < counts.size(); ++cell) counts[cell] *= power.counts[cell];
  const double count = std::max(sum(counts.data(), std::ssize(counts)), 1.0);
  const double mean = dot(counts.data(), power.means.data(), std::ssize(counts)) / count;
  Level quietest = {mean, mean * (1 + 3 * std::sqrt(2 / count))};
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    // Among so many cells, chance goes further.
    const double doubt = 5 * std::sqrt(2 / power.counts[cell]);
    if (doubt < 1 && power.means[cell] / (1 - doubt) < quietest.upper_bound)
      quietest = {power.means[cell], power.means[cell] / (1 - doubt)};
  }
  return quietest;
}

}  // namespace

ARField most_likely_field(const BinnedPower& power, std::optional<double> noise_variance,
                          std::optional<TypicalDetail> detail, const Extents& multiplicity) {
  const std::size_t axes = power.edges.size();
  const Index cells = std::ssize(power.counts);
  const double variance = dot(power.counts.data(), power.means.data(), cells) /
                          std::max(sum(power.counts.data(), cells), 1.0);
  // Edges, points and tones are no such field, and some of their power would pass for noise.
  Level ceiling = quietest_power(power);
  if (detail && detail->upper_bound < ceiling.upper_bound)
    ceiling = {detail->value, detail->upper_bound};
  const auto noise_for = [&](double estimate) {
    if (detail && detail->is_drowned) estimate = detail->value;
    return noise_variance.value_or(estimate > ceiling.upper_bound ? ceiling.value : estimate);
  };

  const Extents least = multiplicity.empty() ? Extents(axes, 1) : multiplicity;
  std::vector<Axis> found(axes);
  if (variance > 0) {
    const Search search(power, variance, noise_variance);
    Candidate best = search.first(least);
    if (multiplicity.empty()) search.choose_roots(best);
    if (search.is_significant(best)) {
      const double noise = noise_for(variance * best.noise());
      if (!noise_variance && noise != variance * best.noise())
        best = Search(power, variance, noise).resumed(best);
      for (std::size_t k = 0; k < axes; ++k) found[k] = best.axis(k);
      return ARField(found, {.variance = variance * best.variance(), .noise_variance = noise});
    }
  }
  for (std::size_t k = 0; k < axes; ++k) found[k].multiplicity = least[k];
  const double noise = noise_for(variance);
  return ARField(found, {.variance = std::max(variance - noise, 0.0), .noise_variance = noise});
}

}  // namespace corrfilt::fields
