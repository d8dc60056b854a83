#include "core/errors.hpp"
#include "linalg/newton.hpp"
#include "linalg/symmetric.hpp"
#include "linalg/unreduced.hpp"

namespace corrfilt::linalg {
namespace {

struct Round {
  Pairs distinct;
  MatrixBuffer rest;  ///< An orthonormal basis of what those leave.
};

/// `pairs` holds orthonormal starts. Duplicates are told by their vectors, since two eigenvalues
/// may agree to the last digit.
Round iterate_all(const FreeIteration& iteration, Pairs pairs, bool recover) {
  const MatrixBuffer starts(pairs.vectors.some_rows(0, pairs.vectors.rows));
  iteration.run(pairs);
  const Index count = starts.columns;
  const auto drop_beyond = [&](double tolerance) {
    for (Index j = 0; j < count; ++j) {
      if (!(pairs.list[j].residual <= tolerance)) fill(pairs.vectors.some_columns(j, 1), 0);
    }
  };
  constexpr double least_square = 0.25;
  std::vector<double> squares(count);
  // The first pass adds the errors of the vectors that it takes out.
  for (const double slack : {1, 4}) {
    drop_beyond(slack * iteration.tolerance());
    gram_schmidt(pairs.vectors, {}, least_square, squares);
    measure(iteration.tridiagonal(), pairs);
  }
  std::vector<Index> kept;
  std::vector<Index> lost;
  Round round;
  for (Index j = 0; j < count; ++j) {
    (squares[j] >= least_square ? kept : lost).push_back(j);
    if (squares[j] >= least_square) round.distinct.list.push_back(pairs.list[j]);
  }
  round.distinct.vectors = gather(pairs.vectors, kept);
  if (recover && !lost.empty()) {
    round.rest = gather(starts, lost);
    extend_basis(round.distinct.vectors, round.rest);
  }
  return round;
}

/// Iterates on T within a basis, from each of its vectors.
Round iterate_within(Matrix basis, const FreeIteration& whole, NewtonOptions options) {
  auto [projected, scale] = projection(whole.tridiagonal(), basis);
  Pairs starts{{}, MatrixBuffer(basis.columns, basis.columns)};
  fill(starts.vectors, 0);
  for (Index j = 0; j < basis.columns; ++j) {
    starts.list.push_back({projected(j, j)});
    starts.vectors(j, j) = 1;
  }
  options.tolerance = whole.tolerance();
  FreeIteration iteration(std::move(projected), options, scale);
  iteration.reduction.to_tridiagonal(starts.vectors);
  Round round = iterate_all(iteration, std::move(starts), true);
  round.distinct.scale(1 / scale);
  for (MatrixBuffer* vectors : {&round.distinct.vectors, &round.rest}) {
    if (vectors->columns == 0) continue;
    iteration.reduction.to_original(*vectors);
    *vectors = product(basis, *vectors);
  }
  return round;
}

}  // namespace

RecoveredPairs newton_pairs(const ImageView& a, StartKind kind, bool recover,
                            const NewtonOptions& options) {
  Symmetric matrix(only_matrix(a, "a"));
  const Index order = matrix.order();
  const double scale = matrix.scale();
  const Starts first = starts(a, kind);
  Pairs begun{{}, MatrixBuffer(matrix_of(first.vectors))};
  for (const double shift : first.shifts) begun.list.push_back({shift * scale});
  FreeIteration iteration(std::move(matrix).scaled(), options, scale);
  iteration.reduction.to_tridiagonal(begun.vectors);

  Pairs found{{}, MatrixBuffer(order, order)};
  std::vector<int> rounds;
  Round round = iterate_all(iteration, std::move(begun), recover);
  for (int number = 1, idle = 0;; ++number) {
    const auto& [list, vectors] = round.distinct;
    copy(vectors, found.vectors.some_columns(std::ssize(rounds), vectors.columns));
    found.list.insert(found.list.end(), list.begin(), list.end());
    rounds.resize(found.list.size(), number);
    if (round.rest.columns == 0) break;
    idle = list.empty() ? idle + 1 : 0;
    if (idle == 2) {
      throw ConvergenceError(text(round.rest.columns, " of the ", order,
                                  " pairs were not found in ", options.max_iterations,
                                  " iterations from any start"));
    }
    round = iterate_within(round.rest, iteration, options);
  }

  RecoveredPairs result{room_for(1, {order, std::ssize(rounds)}), {}};
  if (rounds.empty()) return result;
  found.vectors = MatrixBuffer(found.vectors.some_columns(0, std::ssize(rounds)));
  measure(iteration.tridiagonal(), found);
  const std::vector<Index> ascending = choose(found.list, {order});
  Pairs sorted{{}, gather(found.vectors, ascending)};
  for (const Index index : ascending) {
    sorted.list.push_back(found.list[index]);
    result.rounds.push_back(rounds[index]);
  }
  sorted.scale(1 / scale);
  iteration.reduction.to_original(sorted.vectors);
  publish(sorted, 0, result);
  return result;
}

}  // namespace corrfilt::linalg
