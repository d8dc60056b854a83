#include "core/lapack.hpp"

#include <dlfcn.h>

#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "core/geometry.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"

// Fortran sees each of our matrices transposed, so our lower triangle is its upper one.

namespace corrfilt {
namespace {

/// Above this order, a call is long enough for BLAS's own threads to pay.
constexpr Index largest_serial_order = 1000;
constexpr Index most_gram_parts = 8;
constexpr Index gram_span = 256;

/// The controls of OpenBLAS's own thread pool, if that is the BLAS in use and it has one.
struct OpenBlasPool {
  int (*get_size)() = nullptr;
  void (*set_size)(int) = nullptr;

  OpenBlasPool() {
    Dl_info place{};
    dladdr(reinterpret_cast<void*>(lapack_routines().dsyrk), &place);
    void* library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    for (const std::string prefix : {"scipy_openblas_", "openblas_"}) {
      const auto find = [&](const char* name) {
        return dlsym(library != nullptr ? library : RTLD_DEFAULT, (prefix + name).c_str());
      };
      constexpr int pthreads = 1;
      const auto threading = reinterpret_cast<int (*)()>(find("get_parallel"));
      if (threading == nullptr || threading() != pthreads) continue;
      get_size = reinterpret_cast<int (*)()>(find("get_num_threads"));
      set_size = reinterpret_cast<void (*)(int)>(find("set_num_threads"));
      return;
    }
  }
};

/// Holds OpenBLAS to one thread, process-wide, while any of these lives. Its idle threads and
/// OpenMP's both spin, and each change from one pool to the other then costs milliseconds. With one
/// thread it is also safe to call from a parallel loop.
class SerialBlas {
 public:
  explicit SerialBlas(Index order)
      : active_(order <= largest_serial_order && pool().set_size != nullptr) {
    if (!active_) return;
    const auto lock = lock_shared_state();
    if (holders_++ == 0) usual_size_ = pool().get_size();
    pool().set_size(1);
  }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas() {
    if (!active_) return;
    const auto lock = lock_shared_state();
    if (--holders_ == 0) pool().set_size(usual_size_);
  }

  [[nodiscard]] bool is_active() const { return active_; }

 private:
  static const OpenBlasPool& pool() {
    static const OpenBlasPool found;
    return found;
  }

  static inline int holders_ = 0;
  static inline int usual_size_ = 1;
  bool active_;
};

}  // namespace

Image<double> gram_matrix(const double* vectors, Index count, Index length, Index stride,
                          const PrepareElements& prepare) {
  const SerialBlas serial(count);
  // Each part of the length has its own sum. Their number is fixed, and so is the rounding.
  const Index parts = serial.is_active()
                          ? std::clamp<Index>(length / (2 * count + 64) / 2 * 2, 2, most_gram_parts)
                          : 1;
  const Index part_length = round_up(ceil_div(length, parts), 8);
  std::vector<Image<double>> sums(parts);
  parallel_for(parts, (0.02 * static_cast<double>(count) + 1) * static_cast<double>(count * length),
               [&](Index part) {
                 sums[part] = Image<double>({count, count}, 1, 0.0);
                 const Index end = std::min(length, (part + 1) * part_length);
                 const Index span = serial.is_active() ? gram_span : length;
                 for (Index first = part * part_length; first < end; first += span) {
                   const auto n = static_cast<int>(count);
                   const auto k = static_cast<int>(std::min(span, end - first));
                   const auto leading = static_cast<int>(stride);
                   const double one = 1;
                   prepare(first, k);
                   lapack_routines().dsyrk("U", "T", &n, &k, &one, vectors + first, &leading, &one,
                                           sums[part].row(0), &n);
                 }
               });
  for (Index part = 1; part < parts; ++part) add_scaled(sums[0], sums[part], 1);
  return std::move(sums[0]);
}

SemidefiniteSolver::SemidefiniteSolver(Image<double> matrix)
    : factor_(std::move(matrix)), scales_(factor_.rows()), pivots_(factor_.rows()) {
  // With a unit diagonal, a short vector is not mistaken for a dependent one.
  const auto n = static_cast<int>(factor_.rows());
  for (int i = 0; i < n; ++i) scales_[i] = factor_(i, i) > 0 ? 1 / std::sqrt(factor_(i, i)) : 0;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) factor_(i, j) *= scales_[i] * scales_[j];
  }
  const double tolerance = (n + 100) * std::numeric_limits<double>::epsilon();
  std::vector<double> work(2 * scales_.size());
  int info = 0;
  const SerialBlas serial(n);
  lapack_routines().dpstrf("U", &n, factor_.row(0), &n, pivots_.data(), &rank_, &tolerance,
                           work.data(), &info);
}

std::vector<double> SemidefiniteSolver::solve(std::span<const double> right_side) const {
  std::vector<double> solution(scales_.size());
  if (rank_ == 0) return solution;
  std::vector<double> pivoted(rank_);
  for (int i = 0; i < rank_; ++i) {
    pivoted[i] = right_side[pivots_[i] - 1] * scales_[pivots_[i] - 1];
  }
  const auto n = static_cast<int>(factor_.rows());
  const int one = 1;
  int info = 0;
  const SerialBlas serial(n);
  lapack_routines().dpotrs("U", &rank_, &one, factor_.row(0), &n, pivoted.data(), &rank_, &info);
  for (int i = 0; i < rank_; ++i) solution[pivots_[i] - 1] = pivoted[i] * scales_[pivots_[i] - 1];
  return solution;
}

}  // namespace corrfilt
