#include "fields/likelihood.hpp"

#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "fields/axis.hpp"
#include "fields/binned_theory.hpp"
#include "fields/kernels.hpp"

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
  Numbers signal = {};                    ///< By cell, and padded.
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
      : theories_(power.edges.begin(), power.edges.end()),
        means_(power.means),
        weights_(power.counts),
        axes_(power.edges.size()),
        count_(sum(power.counts.data(), std::ssize(power.counts))) {
    for (double& mean : means_) mean /= variance;
    for (double& weight : weights_) weight = std::sqrt(weight / 2);
    if (noise_variance) noise_ = *noise_variance / variance;
    highest_cell_ = means_.back();
    means_.resize(round_up(std::ssize(means_), row_padding));
    weights_.resize(means_.size());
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

  /// Goes on from a result, with the noise fixed.
  [[nodiscard]] Candidate resumed(Candidate start, double noise) {
    noise_ = noise;
    start.parameters.back() = bounded(axes_ + 1, std::log(noise));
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
    return std::max(noise_.value_or(std::min(0.7 * highest_cell_, 0.9)),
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

  [[nodiscard]] LikelihoodKernels::Cells cells(const Candidate& candidate) const {
    return {means_.data(), weights_.data(), candidate.signal.data(), candidate.noise(),
            std::ssize(means_)};
  }

  [[nodiscard]] Candidate evaluated(Candidate candidate) const {
    candidate.axis_powers.resize(axes_);
    for (std::size_t k = 0; k < axes_; ++k)
      candidate.axis_powers[k] = theories_[k](candidate.axis(k));
    candidate.signal.resize(means_.size());
    write_outer_product(candidate.axis_powers, candidate.variance(), candidate.signal.data());
    candidate.misfit = kernels<LikelihoodKernels>().misfit(cells(candidate));
    return candidate;
  }

  struct Slopes {
    Numbers score;        ///< Of the logarithm of the likelihood.
    Numbers information;  ///< Fisher's; the lower triangle.
  };

  [[nodiscard]] Slopes slopes(const Candidate& at) const {
    const Index padded = std::ssize(means_);
    const auto axes = static_cast<Index>(axes_);
    Buffer<double> work((axes + 3) * padded);
    Index outer = 1;
    for (Index k = 0; k < axes; outer *= std::ssize(at.axis_powers[k++])) {
      Numbers slope = theories_[k](at.axis(k, stretch_step));
      for (std::size_t bin = 0; bin < slope.size(); ++bin)
        slope[bin] = (slope[bin] / at.axis_powers[k][bin] - 1) / stretch_step;
      // Each cell takes the slope of its bin along this axis.
      const Index inner = cells_ / outer / std::ssize(slope);
      double* const row = &work[k * padded];
      double* end = row;
      for (const double value : slope) end = std::fill_n(end, inner, value);
      for (Index i = 1; i < outer; ++i) end = std::copy_n(row, inner * std::ssize(slope), end);
      std::fill(end, row + padded, 0.0);
    }
    const Index free = axes + (noise_ ? 1 : 2);
    Slopes slopes = {Numbers(free), Numbers(free * free)};
    kernels<LikelihoodKernels>().slopes(cells(at), axes, free, work.data(), slopes.score.data(),
                                        slopes.information.data());
    return slopes;
  }

  [[nodiscard]] double bounded(std::size_t parameter, double value) const {
    return parameter < axes_ ? std::clamp(value, -largest_stretch, largest_stretch)
                             : std::clamp(value, least_log_variance, largest_log_variance);
  }

  [[nodiscard]] Candidate moved(const Candidate& from, const Numbers& move, double share) const {
    Candidate to = {from.multiplicity, from.parameters};
    for (std::size_t i = 0; i < move.size(); ++i) {
      to.parameters[i] =
          bounded(i, to.parameters[i] + share * std::clamp(move[i], -longest_step, longest_step));
    }
    return evaluated(std::move(to));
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
      Candidate next = moved(best, move, 1);
      // Where the data are no such field, the information understates the curvature, and whole
      // steps swing from side to side. A parabola shows how far to go.
      const double gained = best.misfit - next.misfit;
      if (gained < promised / 2) {
        Candidate nearer = moved(best, move, std::max(promised / (2 * promised - gained), 0.1));
        if (nearer.misfit < next.misfit) next = std::move(nearer);
      }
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

  std::vector<BinnedTheory> theories_;
  Numbers means_;    ///< By cell, and padded,
  Numbers weights_;  ///< as LikelihoodKernels takes them.
  std::size_t axes_;
  double count_;  ///< Of the coefficients.
  Index cells_ = std::ssize(means_);
  double highest_cell_ = 0;  ///< The mean at the highest frequencies.
  std::optional<double> noise_;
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
                          const std::function<std::optional<TypicalDetail>()>& find_detail,
                          const Extents& multiplicity) {
  const std::size_t axes = power.edges.size();
  const Index cells = std::ssize(power.counts);
  const double samples = std::max(sum(power.counts.data(), cells), 1.0);
  const double variance = dot(power.counts.data(), power.means.data(), cells) / samples;
  const Extents least = multiplicity.empty() ? Extents(axes, 1) : multiplicity;
  std::optional<Search> search;
  Candidate best;
  std::optional<TypicalDetail> detail;
  // The search has work for one thread only.
  parallel_for(noise_variance ? 1 : 2, 5 * samples, [&](Index task) {
    if (task == 1) {
      detail = find_detail();
    } else if (variance > 0) {
      best = search.emplace(power, variance, noise_variance).first(least);
      if (multiplicity.empty()) search->choose_roots(best);
    }
  });

  // Edges, points and tones are no such field, and some of their power would pass for noise.
  Level ceiling = quietest_power(power);
  if (detail && detail->upper_bound < ceiling.upper_bound)
    ceiling = {detail->value, detail->upper_bound};
  const auto noise_for = [&](double estimate) {
    if (detail && detail->is_drowned) estimate = detail->value;
    return noise_variance.value_or(estimate > ceiling.upper_bound ? ceiling.value : estimate);
  };

  std::vector<Axis> found(axes);
  if (search && search->is_significant(best)) {
    const double noise = noise_for(variance * best.noise());
    if (!noise_variance && noise != variance * best.noise())
      best = search->resumed(best, noise / variance);
    for (std::size_t k = 0; k < axes; ++k) found[k] = best.axis(k);
    return ARField(found, {.variance = variance * best.variance(), .noise_variance = noise});
  }
  for (std::size_t k = 0; k < axes; ++k) found[k].multiplicity = least[k];
  const double noise = noise_for(variance);
  return ARField(found, {.variance = std::max(variance - noise, 0.0), .noise_variance = noise});
}

}  // namespace corrfilt::fields
