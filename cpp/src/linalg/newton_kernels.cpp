#include "linalg/newton_kernels.hpp"

#include "linalg/strip.hpp"

namespace corrfilt::linalg {
namespace {

constexpr double epsilon = __DBL_EPSILON__;
/// How many of its own widths must lie between a bracket and any other eigenvalue.
constexpr double isolation = 8;
/// Added to each element, so that a tail that dies away never gets to slow subnormal numbers.
constexpr double background = 1e-100;

Bits bits(V value) { return __builtin_bit_cast(Bits, value); }

/// Sturm counts: the eigenvalues below each probe are the changes of sign among the leading minors.
/// These need no division, but for a rescaling before they could underflow.
void count_below(const Tridiagonal& t, const Lanes& probes, Lanes& counts) {
  V minor[parts];
  V before[parts] = {};
  Bits changes[parts] = {};
  across([&](int p, Index) { minor[p] = splat(1.0); });
  double coupling = 0;
  for (Index first = 0; first < t.order; first += 8) {
    if (first > 0) {
      across([&](int p, Index) {
        const V scale = 1 / (absolute(minor[p]) + absolute(before[p]));
        minor[p] *= scale;
        before[p] *= scale;
      });
    }
    const Index end = smaller(first + 8, t.order);
    for (Index i = first; i < end; ++i) {
      across([&](int p, Index at) {
        const V next = (t.diagonal[i] - load(probes + at)) * minor[p] - coupling * before[p];
        changes[p] += (bits(next) ^ bits(minor[p])) >> 63;
        before[p] = minor[p];
        minor[p] = next;
      });
      coupling = t.off[i] * t.off[i];
    }
  }
  across([&](int p, Index at) { store(counts + at, __builtin_convertvector(changes[p], V)); });
}

/// What the probes so far say about the eigenvalues of one register's lanes.
struct Knowledge {
  V number;
  V low, low_count;
  V high, high_count;
  V clear_from, clear_to;  ///< No other eigenvalue lies between these.

  /// Lanes that still share a bracket spread their probes over it.
  [[nodiscard]] V probe(double first, double end) const {
    const V from = larger(low_count, splat(first));
    const V to = smaller(high_count, splat(end));
    return low + (high - low) * ((number - from + 1) / (to - from + 1));
  }

  void learn(V point, V count) {
    const V below = count <= number ? point : splat(-__DBL_MAX__);
    const V above = count > number ? point : splat(__DBL_MAX__);
    low_count = below > low ? count : low_count;
    high_count = above < high ? count : high_count;
    low = larger(below, low);
    high = smaller(above, high);
    clear_from = count >= number ? smaller(point, clear_from) : clear_from;
    clear_to = count <= number + 1 ? larger(point, clear_to) : clear_to;
  }

  [[nodiscard]] V room() const { return larger(smaller(low - clear_from, clear_to - high), V{}); }

  [[nodiscard]] bool is_enough() const {
    const V rounding = 2 * epsilon * larger(absolute(low), absolute(high)) + epsilon / 256;
    return at_least(larger(room() * (1 / isolation), rounding), high - low) == (1U << width) - 1;
  }
};

void isolate(const Tridiagonal& t, Index first, Index count, double low, double high,
             Brackets& out) {
  const auto order = static_cast<double>(t.order);
  Lanes probes;
  Lanes counts;
  for (Index lane = 0; lane < strip; ++lane)
    counts[lane] = static_cast<double>(first + smaller(lane, count - 1));
  Knowledge known[parts];
  across([&](int p, Index at) {
    const V number = load(counts + at);
    known[p] = {number,
                splat(low),
                V{},
                splat(high),
                splat(order),
                number == 0 ? splat(-1e9) : splat(high),
                number == order - 1 ? splat(1e9) : splat(low)};
  });
  for (bool enough = false; !enough;) {
    across([&](int p, Index at) {
      store(probes + at,
            known[p].probe(static_cast<double>(first), static_cast<double>(first + count)));
    });
    count_below(t, probes, counts);
    enough = true;
    for (Knowledge& part : known) {
      Knowledge learning = part;
      for (Index lane = 0; lane < count; ++lane)
        learning.learn(splat(probes[lane]), splat(counts[lane]));
      enough &= learning.is_enough();
      part = learning;
    }
  }
  across([&](int p, Index at) {
    store(out.low + at, known[p].low);
    store(out.high + at, known[p].high);
    store(out.room + at, known[p].room());
  });
}

/// Xorshift generators, seeded by SplitMix.
void scatter(Index seed, Index rows, Index count, Strip x) {
  across([&](int, Index at) {
    Bits lane = {};
    for (Index i = 0; i < width; ++i) lane[i] = at + i;
    Bits state = (lane + static_cast<std::uint64_t>(seed) + 1) * 0x9E3779B97F4A7C15;
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
    state = (state ^ state >> 27) * 0x94D049BB133111EB;
    const V gain = __builtin_convertvector(lane, V) < static_cast<double>(count) ? splat(1.0) : V{};
    for (Index i = 0; i < rows; ++i) {
      const V uniform = __builtin_bit_cast(V, state >> 12 | bits(splat(1.0)));
      store(x.data + i * x.row_step + at, (uniform - 1.5) * gain);
      state ^= state << 13;
      state ^= state >> 7;
      state ^= state << 17;
    }
  });
}

/// Gaussian elimination of (T - shift I) y = x with row exchanges. It leaves in each row of `work`
/// the right side and the two elements after the diagonal, all divided by the pivot.
void eliminate(const Tridiagonal& t, const Lanes& shifts, Strip x, double* work) {
  V lead[parts];
  V second[parts];
  V side[parts];
  across([&](int p, Index at) {
    lead[p] = t.diagonal[0] - load(shifts + at);
    second[p] = splat(t.off[0]);
    side[p] = load(x.data + at);
  });
  for (Index i = 1; i < t.order; ++i, work += 3 * strip) {
    const V next_lead = splat(t.off[i - 1]);
    const V next_third = splat(t.off[i]);
    const double diagonal = t.diagonal[i];
    across([&](int p, Index at) {
      const V next_second = diagonal - load(shifts + at);
      const V next_side = load(x.data + i * x.row_step + at);
      const auto exchange = absolute(lead[p]) < absolute(next_lead);
      const V inverse = 1 / (exchange ? next_lead : lead[p]);
      const V solved_side = (exchange ? next_side : side[p]) * inverse;
      const V solved_second = (exchange ? next_second : second[p]) * inverse;
      const V solved_third = (exchange ? next_third : V{}) * inverse;
      store(work + at, solved_side);
      store(work + strip + at, solved_second);
      store(work + 2 * strip + at, solved_third);
      const V factor = exchange ? lead[p] : next_lead;
      lead[p] = (exchange ? second[p] : next_second) - factor * solved_second;
      second[p] = (exchange ? V{} : next_third) - factor * solved_third;
      side[p] = (exchange ? side[p] : next_side) - factor * solved_side;
    });
  }
  across([&](int p, Index at) {
    const V least = splat(epsilon * epsilon);
    store(work + at, side[p] / (absolute(lead[p]) < least ? least : lead[p]));
    store(work + strip + at, V{});
    store(work + 2 * strip + at, V{});
  });
}

void step(const Tridiagonal& t, const Lanes& shifts, const Lanes& active, Strip x, double* work,
          Lanes& next) {
  eliminate(t, shifts, x, work);
  V after[parts] = {};
  V further[parts] = {};
  V along[parts] = {};
  V square[parts] = {};
  for (Index i = t.order; i-- > 0;) {
    double* row = work + 3 * strip * i;
    across([&](int p, Index at) {
      const V y = load(row + at) - load(row + 2 * strip + at) * further[p] -
                  load(row + strip + at) * after[p];
      further[p] = after[p];
      after[p] = y;
      along[p] += y * load(x.data + i * x.row_step + at);
      square[p] += y * y;
      store(row + at, y);
    });
  }
  V gain[parts];
  across([&](int p, Index at) {
    const V usable = square[p] < __DBL_MAX__ ? square[p] * load(active + at) : V{};
    // The paper's y is minus this one.
    gain[p] = usable > 0 ? -inverse_root(square[p]) : V{};
    store(next + at, load(shifts + at) + (usable > 0 ? along[p] / square[p] : V{}));
  });
  for (Index i = 0; i < t.order; ++i) {
    across([&](int p, Index at) {
      double* place = x.data + i * x.row_step + at;
      const V unit = load(work + 3 * strip * i + at) * gain[p] + background;
      store(place, gain[p] != 0 ? unit : load(place));
    });
  }
}

void measure(const Tridiagonal& t, const Lanes& shifts, Strip x, Residuals& out) {
  V carried[parts] = {};
  V square[parts] = {};
  V along[parts] = {};
  V scale[parts] = {};
  double off_before = 0;
  for (Index i = 0; i < t.order; ++i) {
    const double* row = x.data + i * x.row_step;
    const double* below = i + 1 < t.order ? row + x.row_step : row;
    const double diagonal = t.diagonal[i];
    const double off = t.off[i];
    const double size = __builtin_fabs(off_before) + __builtin_fabs(diagonal) + __builtin_fabs(off);
    across([&](int p, Index at) {
      const V here = load(row + at);
      const V residual =
          carried[p] + (diagonal - load(shifts + at)) * here + off * load(below + at);
      carried[p] = off * here;
      square[p] += residual * residual;
      along[p] += residual * here;
      scale[p] += (size * here) * (size * here);
    });
    off_before = off;
  }
  across([&](int p, Index at) {
    store(out.length + at, square_root(square[p]));
    store(out.correction + at, along[p]);
    store(out.scale + at, square_root(scale[p]));
  });
}

}  // namespace

void load_kernels(NewtonKernels& table, ThisTarget) { table = {isolate, scatter, step, measure}; }

}  // namespace corrfilt::linalg
