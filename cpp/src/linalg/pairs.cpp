#include "linalg/pairs.hpp"

#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "linalg/signs.hpp"

namespace corrfilt::linalg {

std::vector<Index> choose(std::span<const Pair> list, Wanted wanted) {
  std::vector<Index> order(list.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(list[i].value, i); });
  wanted = wanted.among(std::ssize(list));
  order.erase(order.begin() + wanted.smallest, order.end() - wanted.largest);
  return order;
}

MatrixBuffer gather(ConstMatrix matrix, std::span<const Index> columns) {
  MatrixBuffer gathered(matrix.rows, std::ssize(columns));
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < gathered.columns; ++j) gathered.row(i)[j] = matrix(i, columns[j]);
  }
  return gathered;
}

Eigenpairs room_for(Index problems, Shape vectors) {
  const Index count = problems * vectors.columns;
  return {std::vector<double>(count), Image<double>(vectors, problems), std::vector<double>(count),
          std::vector<int>(count)};
}

void publish(const Pairs& pairs, Index index, Eigenpairs& out) {
  Index place = index * std::ssize(pairs.list);
  for (const Pair& pair : pairs.list) {
    require(std::isfinite(pair.value), "an eigenvalue is too large for a double");
    out.values[place] = pair.value;
    out.residuals[place] = pair.residual;
    out.iterations[place++] = pair.iterations;
  }
  copy_upright(pairs.vectors, matrix_of(out.vectors, index));
}

}  // namespace corrfilt::linalg
