#pragma once

#include <corrfilt/image.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

// Symmetric eigenproblems, by the modified Newton iteration. A matrix is a view of one band and of
// any type. The work is in double.

namespace corrfilt::linalg {

/// The most rows that a matrix may have.
constexpr Index largest_order = 32768;

class ConvergenceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Which : std::uint8_t { largest, smallest, both };

struct EighOptions {
  /// How many pairs to find at the end that `which` names, or at each. All of them by default.
  std::optional<Index> k = std::nullopt;
  Which which = Which::largest;
  /// Positive definite: solves a v = value b v, with v' b v = 1.
  std::optional<ImageView> b = std::nullopt;
  /// Columns near some of the wanted vectors, such as those of a slightly different matrix.
  std::optional<ImageView> start = std::nullopt;
};

/// For a stack, `vectors` has a band for each matrix, and the lists hold one matrix after another.
struct Eigenpairs {
  std::vector<double> values;  ///< Ascending.
  /// A column for each value. Its element of the largest magnitude is positive.
  Image<double> vectors;
  /// |a v - value v| as the iteration left it, without the rounding of the reduction around it.
  std::vector<double> residuals;
  std::vector<int> iterations;  ///< The Newton steps that each pair took.
};

/// The bands of `a`, and of `b` and `start` unless they have just one, are a stack of problems.
Eigenpairs eigh(const ImageView& a, const EighOptions& options = {});

// The parts of Baik's paper, one by one.

struct NewtonOptions {
  /// The residual to stop at: 4 eps |a|_F by default.
  std::optional<double> tolerance = std::nullopt;
  Index max_iterations = 60;
  /// Whether to take another shift for one step when the residual hardly falls. Without this, a
  /// start midway between two pairs never moves.
  bool safeguard = true;
};

struct NewtonIteration {
  double value = 0;
  std::vector<double> vector;
  std::vector<double> shifts;     ///< At the start, and after each step.
  std::vector<double> residuals;  ///< |(shift I - a) x| at those times.
};

/// Iterates to the pair that a start leads to. The first shift is its Rayleigh quotient by default.
NewtonIteration newton(const ImageView& a, std::span<const double> start,
                       std::optional<double> shift = std::nullopt,
                       const NewtonOptions& options = {});

enum class StartKind : std::uint8_t { diagonal, optimal, superoptimal };

struct Starts {
  std::vector<double> shifts;
  Image<double> vectors;  ///< Orthonormal, a column for each shift.
};

/// The eigenpairs of the diagonal of `a`, or of one of its circulants.
Starts starts(const ImageView& a, StartKind kind);

struct RecoveredPairs : Eigenpairs {
  std::vector<int> rounds;  ///< In which each pair was found, from 1.
};

/// Iterates from all starts at once and keeps the distinct pairs. With `recover`, it starts again
/// in what is orthogonal to those, until none is missing.
RecoveredPairs newton_pairs(const ImageView& a, StartKind kind = StartKind::diagonal,
                            bool recover = true, const NewtonOptions& options = {});

/// A symmetric circulant matrix. Its factories take a symmetric matrix, or just the first column
/// of a symmetric Toeplitz one, which costs O(n log n).
class Circulant {
 public:
  /// The C with the least |C - a|_F.
  static Circulant optimal(const ImageView& a);
  /// The C with the least |I - C^-1 a|_F, for a definite `a`.
  static Circulant superoptimal(const ImageView& a);

  /// The one at index k belongs to the waves of k periods.
  [[nodiscard]] const std::vector<double>& eigenvalues() const { return eigenvalues_; }
  [[nodiscard]] std::vector<double> column() const;
  [[nodiscard]] Circulant inverse() const;
  /// C^-1 times each column of `b`.
  [[nodiscard]] Image<double> solve(const ImageView& b) const;

 private:
  explicit Circulant(std::vector<double> eigenvalues) : eigenvalues_(std::move(eigenvalues)) {}

  std::vector<double> eigenvalues_;
};

}  // namespace corrfilt::linalg
