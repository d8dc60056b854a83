#include "eigenfaces/kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt::eigenfaces {
namespace {

using V = Vector<double>;

/// One image seldom comes nearer to a class, so a branch is quicker than idle lanes.
void search_for_one(GalleryRun run, Sought sought) {
  const double own_square = *sought.squares;
  for (Index j = run.first; j < run.end; ++j) {
    double& of_class = sought.by_class[static_cast<Index>(run.labels[j]) * sought.row_step];
    const double sum = run.products[j - run.first] + run.squares[j] + own_square;
    if (sum >= of_class) continue;
    const double square = larger(sum, 0.0);
    if (square < sought.least_own && *sought.labels == static_cast<double>(run.labels[j])) continue;
    of_class = square;
    if (square < *sought.least) *sought.nearest = static_cast<double>(j);
    *sought.least = smaller(square, *sought.least);
  }
}

void search(const GalleryRun& run, const Sought& sought) {
  if (sought.count == 1) {
    search_for_one(run, sought);
    return;
  }
  for (Index x = 0; x < sought.count; x += lanes<double>) {
    const V own_square = load(sought.squares + x);
    const V own_label = load(sought.labels + x);
    V least = load(sought.least + x);
    V nearest = load(sought.nearest + x);
    V place = splat(static_cast<double>(run.first));
    const double* products = run.products + x;
    for (Index j = run.first; j < run.end;) {
      const auto label = static_cast<Index>(run.labels[j]);
      const V floor = own_label == static_cast<double>(label) ? splat(sought.least_own) : V{};
      double* by_class = sought.by_class + label * sought.row_step + x;
      V of_class = load(by_class);
      for (; j < run.end && static_cast<Index>(run.labels[j]) == label; ++j) {
        V square = larger(load(products) + run.squares[j] + own_square, V{});
        square = square < floor ? splat(__builtin_inf()) : square;
        of_class = smaller(square, of_class);
        nearest = square < least ? place : nearest;
        least = smaller(square, least);
        place += 1;
        products += run.row_step;
      }
      store(by_class, of_class);
    }
    store(sought.least + x, least);
    store(sought.nearest + x, nearest);
  }
}

}  // namespace

void load_kernels(GalleryKernels& table, ThisTarget) { table = {search}; }

}  // namespace corrfilt::eigenfaces
