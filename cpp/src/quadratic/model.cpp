#include "quadratic/model.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "image/placing.hpp"
#include "linalg/image_rows.hpp"
#include "linalg/row_kernels.hpp"
#include "quadratic/eigenbasis.hpp"
#include "quadratic/oaevd.hpp"

namespace corrfilt::quadratic {
namespace {

/// The filters are applied to scenes in float, and sums of squares must stay within a double.
constexpr double largest_value = 1e30;
constexpr Index values_in_cache = 4096;

void require_flags(std::span<const ImageView> chips, const std::vector<bool>& is_target) {
  require(is_target.size() == chips.size(), "is_target holds ", is_target.size(),
          " values but must hold one for each of the ", chips.size(), " chips");
}

/// Chips as a model takes them.
class ChipReader {
 public:
  ChipReader(std::span<const ImageView> chips, const Model& model, const QcfOptions& options)
      : rows_(chips, model.size, model.bands, options.color ? Bands::separate : Bands::luminance,
              "chip"),
        plane_(area(model.size)),
        remove_mean_(options.remove_mean) {}

  void operator()(Index chip, double* out) const {
    rows_.read(chip, 0, rows_.pixels(), out);
    for (double* band = out; band < out + rows_.pixels(); band += plane_) {
      const linalg::Moments moments = kernels<linalg::RowKernels>().moments(band, 0, plane_);
      require(moments.square < largest_value * largest_value, "chip ", chip,
              " holds NaN, infinity or a huge value but must be finite, and under ", largest_value);
      const double mean = moments.sum / static_cast<double>(plane_);
      for (Index i = 0; i < plane_ && remove_mean_; ++i) band[i] -= mean;
    }
  }

  [[nodiscard]] Image<double> all() const {
    Image<double> rows({rows_.count(), rows_.pixels()});
    for (Index i = 0; i < rows.rows(); ++i) (*this)(i, rows.row(i));
    return rows;
  }

 private:
  linalg::ImageRows rows_;
  Index plane_;
  bool remove_mean_;
};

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
  all.add(pending.is_target,
          [&](Index chip, double* out) { std::copy_n(pending.rows.row(chip), pixels(), out); });
  return all;
}

std::vector<double> Model::spectrum() const {
  std::vector<double> values =
      basis && pending.is_target.empty() ? basis->thetas : solve_afresh(all_sums()).thetas;
  for (double& value : values) value = value_of(value, count(true), count(false));
  return values;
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
  sums.add(is_target, ChipReader(chips, model, options));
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
    std::optional<Model> next = updated_in_basis(
        model, {ChipReader(chips, model, options).all(), is_target}, options.n_filters);
    if (next) return std::move(*next);
  }
  Sums sums = model.all_sums();
  sums.add(is_target, ChipReader(chips, model, options));
  std::optional<Directions> found;
  if (options.update == QcfUpdate::oaevd) found = update_by_oaevd(sums, model.filters);
  return settled(model, std::move(sums), options, std::move(found));
}

std::vector<double> scores_of(const Model& model, std::span<const ImageView> chips,
                              const QcfOptions& options) {
  const ChipReader read(chips, model, options);
  const ConstMatrix filters = matrix_of(model.filters.rows);
  const std::vector<float> signs = signs_of(filters.rows);
  std::vector<double> scores(chips.size());
  const Partition batches({0, 0, std::ssize(chips), 1},
                          {std::max<Index>(values_in_cache / model.pixels(), 16), 1});
  const auto work = static_cast<double>(std::ssize(chips) * model.pixels() * (filters.rows + 10));
  parallel_blas(batches.size(), work / 25, [&](Index index) {
    const Rect batch = batches[index];
    const MatrixBuffer rows(batch.rows, model.pixels());
    const MatrixBuffer responses(batch.rows, filters.rows);
    for (Index i = 0; i < batch.rows; ++i) read(batch.top + i, rows.row(i));
    blas::multiply(rows, filters.transposed(), responses);
    for (Index i = 0; i < batch.rows; ++i) {
      double score = 0;
      for (Index j = 0; j < filters.rows; ++j) score += signs[j] * std::abs(responses(i, j));
      scores[batch.top + i] = score;
    }
  });
  return scores;
}

}  // namespace corrfilt::quadratic
