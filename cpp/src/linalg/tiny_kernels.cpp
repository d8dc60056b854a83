#include "linalg/tiny_kernels.hpp"

#include "linalg/strip.hpp"

// A step of the iteration from the last vector of a basis, which turns the rest of the basis with
// it, is a step of the QR algorithm. Lanes need no brackets in that form, and so stay in step.

namespace corrfilt::linalg {
namespace {

constexpr Index most = largest_tiny_order;
constexpr int most_steps = 40;
constexpr double negligible_square = 1e-200;

bool any(V flags) { return at_least(flags, splat(1.0)) != 0; }
V with_sign_of(V size, V other) { return other < 0 ? -size : size; }

class Problems {
 public:
  Problems(Index order, TinyProblems& all, Index lane) : n_(order), all_(all), lane_(lane) {}

  void solve() {
    scale();
    tridiagonalize();
    for (Index last = n_ - 1; last >= 0; --last) converge(last);
    for (Index j = 0; j < n_; ++j) finish(j);
    for (Index j = 0; j < n_; ++j) {
      V rank = {};
      for (Index i = 0; i < n_; ++i) {
        const auto is_before = i < j ? diagonal_[i] <= diagonal_[j] : diagonal_[i] < diagonal_[j];
        rank += is_before ? splat(1.0) : V{};
      }
      store(all_.ranks[j] + lane_, rank);
    }
    store(all_.asymmetry + lane_, asymmetry_);
  }

 private:
  [[nodiscard]] double* element(Index i, Index j) { return all_.elements[i * n_ + j] + lane_; }

  /// By the power of two that brings the largest element near 1.
  void scale() {
    V largest = {};
    V poison = {};
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const V difference = load(element(i, j)) - load(element(j, i));
        largest = larger(absolute(load(element(i, j))), largest);
        asymmetry_ = larger(absolute(difference), asymmetry_);
        poison += difference * 0;
      }
    }
    asymmetry_ = (asymmetry_ > 0 ? asymmetry_ / largest : V{}) + poison;
    const V moderate = smaller(larger(largest, splat(0x1p-1022)), splat(0x1p1022));
    unit_ = __builtin_bit_cast(V, __builtin_bit_cast(Bits, moderate) >> 52 << 52);
    const V gain = 1 / unit_;
    negligible_ = largest * gain * (__DBL_EPSILON__ / 2);
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const V value = load(element(i, j)) * gain;
        store(element(i, j), value);
        store(element(j, i), value);
        a_[i][j] = a_[j][i] = value;
        basis_[i][j] = basis_[j][i] = splat(i == j ? 1.0 : 0.0);
      }
    }
  }

  /// By Householder's reflections, which the basis takes up.
  void tridiagonalize() {
    for (Index k = 0; k + 2 < n_; ++k) {
      V* v = a_[k];
      V square = {};
      for (Index i = k + 2; i < n_; ++i) square += v[i] * v[i];
      const V lead = v[k + 1];
      const auto is_needed = square > negligible_square;
      off_[k] = is_needed ? -with_sign_of(square_root(lead * lead + square), lead) : lead;
      v[k + 1] -= off_[k];
      const V tau = is_needed ? -1 / (off_[k] * v[k + 1]) : V{};
      V w[most];
      V along = {};
      for (Index i = k + 1; i < n_; ++i) {
        V product = {};
        for (Index j = k + 1; j < n_; ++j) product += a_[i][j] * v[j];
        w[i] = tau * product;
        along += w[i] * v[i];
      }
      for (Index i = k + 1; i < n_; ++i) {
        w[i] -= tau / 2 * along * v[i];
        for (Index j = k + 1; j <= i; ++j) a_[j][i] = a_[i][j] -= v[i] * w[j] + w[i] * v[j];
      }
      for (Index x = 1; x < n_; ++x) {
        V share = {};
        for (Index j = k + 1; j < n_; ++j) share += basis_[j][x] * v[j];
        share *= tau;
        for (Index j = k + 1; j < n_; ++j) basis_[j][x] -= share * v[j];
      }
    }
    for (Index k = 0; k < n_; ++k) diagonal_[k] = a_[k][k];
    if (n_ > 1) off_[n_ - 2] = a_[n_ - 2][n_ - 1];
  }

  /// Iterates until vector `last` is no longer coupled to those before it.
  void converge(Index last) {
    V steps = {};
    for (int round = 0; last > 0; ++round) {
      // Where each lane's last block starts. A lane that is done has it at `last`.
      V first = {};
      for (Index k = 0; k < last; ++k)
        first = absolute(off_[k]) > negligible_ ? first : splat(static_cast<double>(k + 1));
      const V is_open = first < static_cast<double>(last) ? splat(1.0) : V{};
      if (!any(is_open)) break;
      if (round == most_steps) {
        asymmetry_ = is_open > 0 ? splat(__builtin_inf()) : asymmetry_;
        break;
      }
      steps += is_open;
      step(first, last);
    }
    store(all_.steps[last] + lane_, steps);
  }

  /// With Wilkinson's shift, as the safeguard takes it. Before `first`, rotations do nothing.
  void step(V first, Index last) {
    const V half_gap = (diagonal_[last - 1] - diagonal_[last]) / 2;
    const V coupling = off_[last - 1] * off_[last - 1];
    const V reach = with_sign_of(square_root(half_gap * half_gap + coupling), half_gap);
    // Among equal values, rounding would lose this if it were taken from the diagonal first.
    const V shift_below_last = coupling / (half_gap + reach);
    V lead = {};
    V bulge = {};
    for (Index k = 0; k < last; ++k) {
      const auto starts = first == static_cast<double>(k);
      const V x = starts ? diagonal_[k] - diagonal_[last] + shift_below_last : lead;
      const V y = starts ? off_[k] : bulge;
      const V square = first <= static_cast<double>(k) ? x * x + y * y : V{};
      const auto turns = square > negligible_square;
      const V length = square_root(square);
      const V cosine = turns ? x / length : splat(1.0);
      const V sine = turns ? y / length : V{};
      if (k > 0) off_[k - 1] = first < static_cast<double>(k) ? cosine * x + sine * y : off_[k - 1];
      const V moved = (diagonal_[k + 1] - diagonal_[k]) * sine + 2 * cosine * off_[k];
      diagonal_[k] += sine * moved;
      diagonal_[k + 1] -= sine * moved;
      lead = off_[k] = cosine * moved - off_[k];
      if (k + 1 < last) {
        bulge = sine * off_[k + 1];
        off_[k + 1] *= cosine;
      }
      for (Index i = 0; i < n_; ++i) {
        const V upper = basis_[k][i];
        const V lower = basis_[k + 1][i];
        basis_[k][i] = cosine * upper + sine * lower;
        basis_[k + 1][i] = cosine * lower - sine * upper;
      }
    }
  }

  /// Takes the value and the residual from the matrix itself.
  void finish(Index j) {
    V* x = basis_[j];
    V square = {};
    V lowest = {};
    V highest = {};
    for (Index i = 0; i < n_; ++i) {
      square += x[i] * x[i];
      lowest = smaller(x[i], lowest);
      highest = larger(x[i], highest);
    }
    // The length is 1 but for rounding.
    const V gain = with_sign_of(1.5 - square / 2, lowest + highest);
    for (Index i = 0; i < n_; ++i) store(all_.vectors[j * n_ + i] + lane_, x[i] *= gain);
    V residuals[most];
    V correction = {};
    for (Index i = 0; i < n_; ++i) {
      V residual = -diagonal_[j] * x[i];
      for (Index k = 0; k < n_; ++k) residual += load(element(i, k)) * x[k];
      residuals[i] = residual;
      correction += residual * x[i];
    }
    V left = {};
    for (Index i = 0; i < n_; ++i) {
      const V residual = residuals[i] - correction * x[i];
      left += residual * residual;
    }
    diagonal_[j] += correction;
    store(all_.values[j] + lane_, diagonal_[j] * unit_);
    store(all_.residuals[j] + lane_, square_root(left) * unit_);
    asymmetry_ =
        absolute(diagonal_[j] * unit_) <= __DBL_MAX__ ? asymmetry_ : splat(__builtin_inf());
  }

  Index n_;
  TinyProblems& all_;
  Index lane_;
  V asymmetry_ = {};
  V unit_;
  V negligible_;
  V diagonal_[most];
  V off_[most];
  V a_[most][most + 1];
  V basis_[most][most + 1];  ///< A row for each vector.
};

void solve(Index order, TinyProblems& problems) {
  for (Index lane = 0; lane < strip; lane += width) Problems(order, problems, lane).solve();
}

}  // namespace

void load_kernels(TinyKernels& table, ThisTarget) { table = {solve}; }

}  // namespace corrfilt::linalg
