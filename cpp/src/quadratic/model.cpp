#include "quadratic/model.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "image/placing.hpp"
#include "image/row_reader.hpp"
#include "quadratic/eigenbasis.hpp"
#include "quadratic/oaevd.hpp"

namespace corrfilt::quadratic {
namespace {

/// The filters are applied to scenes in float, and sums of squares must stay within a double.
constexpr double largest_value = 1e30;

void require_flags(std::span<const ImageView> chips, const std::vector<bool>& is_target) {
  require(is_target.size() == chips.size(), "is_target holds ", is_target.size(),
          " values but must hold one for each of the ", chips.size(), " chips");
}

void add_chips(const Image<double>& rows, std::vector<bool>::const_iterator is_target, Sums& sums) {
  const MatrixBuffer own(rows.rows(), rows.columns());
  for (const bool kind : {false, true}) {
    Index count = 0;
    for (Index i = 0; i < rows.rows(); ++i) {
      if (is_target[i] == kind) std::copy_n(rows.row(i), rows.columns(), own.row(count++));
    }
    sums.add(own.some_rows(0, count), kind);
  }
}

void add_all(const Model& model, std::span<const ImageView> chips,
             const std::vector<bool>& is_target, const QcfOptions& options, Sums& sums) {
  for (Index first = 0; first < std::ssize(chips); first += chips_at_once) {
    const auto some = chips.subspan(first, std::min(chips_at_once, std::ssize(chips) - first));
    add_chips(model.read(some, options, first), is_target.begin() + first, sums);
  }
}

/// A model like this one with nothing pending, from `found` or else from a solution of its own.
Model settled(const Model& like, Sums sums, const QcfOptions& options,
              std::optional<Directions> found = std::nullopt) {
  Model model;
  model.size = like.size;
  model.bands = like.bands;
  model.solved_by = found ? options.update : QcfUpdate::afresh;
  if (!found && options.update == QcfUpdate::eigenbasis) {
    model.basis = std::make_shared<const Directions>(solve_afresh(sums));
    found = model.basis->ends(options.n_filters);
  }
  model.filters = filters_of(found ? std::move(*found) : solve_afresh(sums, options.n_filters),
                             sums.targets, sums.others);
  model.sums = std::make_shared<const Sums>(std::move(sums));
  return model;
}

std::optional<Model> updated_in_basis(Model model, const Chips& chips, Index count) {
  Image<double> coordinates(chips.rows.shape());
  multiply_few_rows(matrix_of(chips.rows), matrix_of(model.basis->rows).transposed(),
                    matrix_of(coordinates));
  append_rows(model.coordinates, coordinates);
  append_rows(model.pending.rows, chips.rows);
  std::ranges::copy(chips.is_target, std::back_inserter(model.pending.is_target));
  std::optional<Directions> found =
      update_in_basis(*model.basis, matrix_of(model.coordinates), model.pending.is_target, count);
  if (!found) return std::nullopt;
  model.filters = filters_of(std::move(*found), model.count(true), model.count(false));
  model.solved_by = QcfUpdate::eigenbasis;
  return model;
}

}  // namespace

double Model::count(bool targets) const {
  return (targets ? sums->targets : sums->others) +
         static_cast<double>(std::ranges::count(pending.is_target, targets));
}

Sums Model::all_sums() const {
  Sums all = *sums;
  if (!pending.is_target.empty()) add_chips(pending.rows, pending.is_target.begin(), all);
  return all;
}

Image<double> Model::read(std::span<const ImageView> chips, const QcfOptions& options,
                          Index first) const {
  Image<double> rows({std::ssize(chips), pixels()});
  for (Index i = 0; i < rows.rows(); ++i) {
    const ImageView& chip = chips[i];
    if (chip.empty() || chip.data == nullptr) require_pixels(chip, text("chip ", first + i));
    require(chip.shape() == size, "chip ", first + i, " is ", chip.shape(), " but must be ", size);
    require(!options.color || chip.bands == bands, "chip ", first + i, " has ", chip.bands,
            " bands but must have the ", bands, " of this colour model");
    const RowReader<double> reader(chip, options.color ? Bands::separate : Bands::luminance);
    for (Index band = 0; band < bands; ++band) {
      double* values = rows.row(i) + band * area(size);
      for (Index y = 0; y < size.rows; ++y)
        reader.read(band, y, 0, size.columns, values + y * size.columns);
      require(dot(values, values, area(size)) < largest_value * largest_value, "chip ", first + i,
              " holds NaN, infinity or a huge value but must be finite, and under ", largest_value);
    }
  }
  if (options.remove_mean) remove_means(rows, size);
  return rows;
}

Model train(std::span<const ImageView> chips, const std::vector<bool>& is_target,
            const QcfOptions& options) {
  require_flags(chips, is_target);
  const auto targets = std::ranges::count(is_target, true);
  require(targets > 0 && targets < std::ssize(chips), "is_target marks ", targets, " of the ",
          chips.size(), " chips, but there must be targets and clutter");
  require_pixels(chips.front(), "chip 0");
  Model model;
  model.size = chips.front().shape();
  model.bands = options.color ? chips.front().bands : 1;
  const Index order = model.pixels();
  require(order <= QCF::most_pixels, "the chips hold ", order, " values but may hold ",
          QCF::most_pixels, ", since the matrices grow with the square of that; shrink them");
  require(options.n_filters >= 1 && options.n_filters <= order / 2, "n_filters is ",
          options.n_filters, " but must be from 1 to ", order / 2, ", half of a chip's values");
  require(options.regularization >= 0 && options.regularization <= 1e6, "regularization is ",
          options.regularization, " but must be from 0 to 1e6");
  Sums sums{Image<double>({order, order}, 1, 0.0), Image<double>({order, order}, 1, 0.0)};
  add_all(model, chips, is_target, options, sums);
  require(magnitude(sums.target) + magnitude(sums.clutter) > 0,
          "the chips are all blank but must show something");
  sums.regularize(options.regularization);
  return settled(model, std::move(sums), options);
}

Model updated(const Model& model, std::span<const ImageView> chips,
              const std::vector<bool>& is_target, const QcfOptions& options) {
  require_flags(chips, is_target);
  if (chips.empty()) return model;
  const Index waiting = std::ssize(model.pending.is_target) + std::ssize(chips);
  if (model.basis && is_worth_updating(model.pixels(), options.n_filters, waiting)) {
    std::optional<Model> next =
        updated_in_basis(model, {model.read(chips, options), is_target}, options.n_filters);
    if (next) return std::move(*next);
  }
  Sums sums = model.all_sums();
  add_all(model, chips, is_target, options, sums);
  std::optional<Directions> found;
  if (options.update == QcfUpdate::oaevd) found = update_by_oaevd(sums, model.filters);
  return settled(model, std::move(sums), options, std::move(found));
}

}  // namespace corrfilt::quadratic
