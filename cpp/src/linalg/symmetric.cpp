#include "linalg/symmetric.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "image/row_reader.hpp"
#include "linalg/row_kernels.hpp"
#include "linalg/small_kernels.hpp"

namespace corrfilt::linalg {
namespace {

constexpr Index tile = 64;
/// BLAS's threads often come next, and ours would spin in their way for about this long.
constexpr double nanoseconds_to_spare = 6e6;

Survey survey(ConstMatrix a) {
  const auto survey_rows = [&](Index top, Index count) {
    return kernels<SmallKernels>().survey(a.data, a.row_step, top, std::min(top + count, a.rows));
  };
  const double work = 0.5 * static_cast<double>(a.rows * a.rows);
  if (work < nanoseconds_to_spare) return survey_rows(0, a.rows);
  std::vector<Survey> parts(ceil_div(a.rows, tile));
  parallel_for(std::ssize(parts),
               [&](Index part) { parts[part] = survey_rows(part * tile, tile); });
  return {std::ranges::max(parts, {}, &Survey::magnitude).magnitude,
          std::ranges::max(parts, {}, &Survey::asymmetry).asymmetry};
}

/// The view's own memory, if BLAS can read it. The transpose will do.
std::optional<ConstMatrix> in_place(const Argument& argument) {
  const ImageView& view = argument.view;
  constexpr Index size = sizeof(double);
  const auto* first = static_cast<const std::byte*>(view.data) + argument.band * view.band_stride;
  const auto [near, far] = std::minmax(view.row_stride, view.column_stride);
  if (view.type != PixelType::float64 || view.byte_swapped || near != size ||
      far < size * view.rows || far % size != 0 || far > std::numeric_limits<int>::max() ||
      reinterpret_cast<std::uintptr_t>(first) % size != 0) {
    return std::nullopt;
  }
  return ConstMatrix{reinterpret_cast<const double*>(first), view.rows, view.rows, far / size};
}

[[noreturn]] void explain_asymmetry(const Argument& argument, double asymmetry) {
  const MatrixBuffer a = argument.read();
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < i; ++j) {
      require(std::abs(a(i, j) - a(j, i)) < asymmetry, argument, " must be symmetric, but is ",
              a(i, j), " at (", i, ", ", j, "), and ", a(j, i) - a(i, j), " more at (", j, ", ", i,
              ")");
    }
  }
  fail(argument, " must be symmetric");
}

}  // namespace

/// The square root of the type's precision: an inverse or a product leaves far more than eps.
double allowed_asymmetry(PixelType type) {
  if (type == PixelType::float16) return 0x1p-8;
  if (type == PixelType::float32) return 0x1p-12;
  return type == PixelType::float64 ? 0x1p-26 : 0;
}

std::ostream& operator<<(std::ostream& stream, const Argument& argument) {
  stream << argument.name;
  return argument.view.bands > 1 ? stream << '[' << argument.band << ']' : stream;
}

MatrixBuffer Argument::read() const {
  MatrixBuffer matrix(view.rows, view.columns);
  read(matrix);
  return matrix;
}

void Argument::read(Matrix out) const {
  const RowReader<double> reader(view, Bands::separate);
  for (Index i = 0; i < view.rows; ++i) reader.read(band, i, 0, view.columns, out.row(i));
  // In a pass of its own, since loads would wait for a short row that was only just stored.
  for (Index i = 0; i < view.rows; ++i) {
    if (std::isfinite(kernels<RowKernels>().moments(out.row(i), 0, view.columns).sum)) continue;
    for (Index j = 0; j < view.columns; ++j) {
      require(std::isfinite(out(i, j)), *this, " is ", out(i, j), " at (", i, ", ", j,
              ") but must be finite");
    }
  }
}

Argument only_matrix(const ImageView& view, const char* name) {
  require(view.bands == 1, name, " is a stack of ", view.bands, " but must be one matrix");
  return {view, name};
}

void require_square(const Argument& argument) {
  const ImageView& view = argument.view;
  require(view.rows == view.columns && view.rows > 0, argument.name, " is ", view.shape(),
          " but must be square, and not empty");
  require(view.rows <= largest_order, argument.name, " has ", view.rows, " rows but may have ",
          largest_order);
}

Symmetric::Symmetric(const Argument& argument) {
  require_square(argument);
  const std::optional<ConstMatrix> borrowed = in_place(argument);
  if (!borrowed) own_ = argument.read();
  elements_ = borrowed.value_or(own_);
  const Survey found = survey(elements_);
  if (!std::isfinite(found.asymmetry) ||
      found.asymmetry > allowed_asymmetry(argument.view.type) * found.magnitude) {
    explain_asymmetry(argument, found.asymmetry);
  }
  scale_ = unit_scale(found.magnitude);
}

Symmetric Symmetric::from_upper(MatrixBuffer matrix) { return {std::move(matrix), true}; }
Symmetric Symmetric::from_lower(MatrixBuffer matrix) { return {std::move(matrix), false}; }

Symmetric::Symmetric(MatrixBuffer matrix, bool upper) : own_(std::move(matrix)), elements_(own_) {
  mirror_upper(upper ? Matrix(own_) : own_.transposed());
  const Survey found = survey(elements_);
  require(std::isfinite(found.asymmetry), "an eigenvalue is too large for a double");
  scale_ = unit_scale(found.magnitude);
}

MatrixBuffer Symmetric::scaled(double factor) && {
  if (own_.data == nullptr) own_ = MatrixBuffer(order(), order());
  copy(elements_, own_, scale_ * factor);
  return std::move(own_);
}

}  // namespace corrfilt::linalg
