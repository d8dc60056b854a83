#include "linalg/tiny_stack.hpp"

#include "core/threads.hpp"
#include "image/row_reader.hpp"
#include "linalg/symmetric.hpp"
#include "linalg/tiny_kernels.hpp"

namespace corrfilt::linalg {
namespace {

constexpr Index least_matrices = 8;
constexpr Index elements_per_task = 4096;

/// A view in which each row holds one element of all matrices.
ImageView across_stack(ImageView stack) {
  std::swap(stack.columns, stack.bands);
  std::swap(stack.column_stride, stack.band_stride);
  return stack;
}

void publish(const TinyProblems& solved, Index lane, Wanted wanted, Index index, Eigenpairs& out) {
  const Matrix vectors = matrix_of(out.vectors, index);
  const Index order = vectors.rows;
  for (Index j = 0; j < order; ++j) {
    const auto rank = static_cast<Index>(solved.ranks[j][lane]);
    const Index column = rank < wanted.smallest ? rank : rank - (order - wanted.count());
    if (rank >= wanted.smallest && column < wanted.smallest) continue;
    const Index place = index * wanted.count() + column;
    out.values[place] = solved.values[j][lane];
    out.residuals[place] = solved.residuals[j][lane];
    out.iterations[place] = static_cast<int>(solved.steps[j][lane]);
    for (Index i = 0; i < order; ++i) vectors(i, column) = solved.vectors[j * order + i][lane];
  }
}

}  // namespace

bool is_tiny_stack(const ImageView& stack) {
  return stack.rows <= largest_tiny_order && stack.bands >= least_matrices;
}

void solve_tiny_stack(const ImageView& stack, Wanted wanted, Eigenpairs& out,
                      const std::function<void(Index)>& solve_alone) {
  const Index order = stack.rows;
  const RowReader<double> reader(across_stack(stack), Bands::separate);
  const double allowed = allowed_asymmetry(stack.type);
  const Partition tasks({0, 0, 1, stack.bands},
                        {1, round_up(elements_per_task / (order * order), strip)});
  const double work = 8.0 * static_cast<double>(stack.bands * order * order);
  parallel_for(tasks.size(), work, [&](Index index) {
    const Rect task = tasks[index];
    Buffer<TinyProblems> memory(1);
    TinyProblems& problems = memory[0];
    for (Index first = task.left; first < task.right(); first += strip) {
      const Index count = std::min(strip, task.right() - first);
      for (Index i = 0; i < order; ++i) {
        for (Index j = 0; j < order; ++j) {
          double* lanes = problems.elements[i * order + j];
          reader.read(j, i, first, count, lanes);
          std::fill(lanes + count, lanes + strip, 0.0);
        }
      }
      kernels<TinyKernels>().solve(order, problems);
      for (Index lane = 0; lane < count; ++lane) {
        if (problems.asymmetry[lane] <= allowed) {
          publish(problems, lane, wanted, first + lane, out);
        } else {
          solve_alone(first + lane);
        }
      }
    }
  });
}

}  // namespace corrfilt::linalg
