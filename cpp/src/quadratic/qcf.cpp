#include <corrfilt/qcf.hpp>

#include "archive/container.hpp"
#include "archive/files.hpp"
#include "core/errors.hpp"
#include "correlation/scan.hpp"
#include "quadratic/model_file.hpp"

namespace corrfilt {

using namespace quadratic;

struct QCF::State {
  static QCF restore(std::string_view bytes, std::string_view source) {
    Saved saved = decode(bytes, source);
    QCF restored(saved.options);
    restored.metadata = std::move(saved.metadata);
    restored.state_ = std::make_shared<const State>(State{std::move(saved.model)});
    return restored;
  }

  Model model;
};

const QCF::State& QCF::state() const {
  require(is_fitted(), "the filter is not trained; call fit first");
  return *state_;
}

QCF& QCF::fit(std::span<const ImageView> chips, const std::vector<bool>& is_target) {
  state_ = std::make_shared<const State>(State{train(chips, is_target, options_)});
  return *this;
}

QCF& QCF::partial_fit(std::span<const ImageView> chips, const std::vector<bool>& is_target) {
  if (!is_fitted()) return fit(chips, is_target);
  state_ = std::make_shared<const State>(State{updated(state().model, chips, is_target, options_)});
  return *this;
}

std::vector<double> QCF::scores(std::span<const ImageView> chips) const {
  return scores_of(state().model, chips, options_);
}

Image<float> QCF::score_map(const ImageView& scene, Mode mode) const {
  const Model& model = state().model;
  require_pixels(scene, "scene");
  require(!options_.color || scene.bands == model.bands, "scene has ", scene.bands,
          " bands but must have the ", model.bands, " of this colour model");
  const Rect positions = positions_for(scene.shape(), model.size, mode);
  Image<double> rows = filters();
  if (options_.remove_mean) remove_means(rows, model.size);
  Image<float> map(positions.shape());
  correlate_into(RowReader<float>(scene, options_.color ? Bands::separate : Bands::luminance),
                 FilterBank<float>(kernels_of(matrix_of(rows), model.size)), positions, map.row(0),
                 signs_of(rows.rows()));
  return map;
}

Shape QCF::size() const { return state().model.size; }
const std::vector<double>& QCF::eigenvalues() const { return state().model.filters.values; }
const Image<double>& QCF::filters() const { return state().model.filters.rows; }
QcfUpdate QCF::solved_by() const { return state().model.solved_by; }

std::pair<Index, Index> QCF::counts() const {
  const Model& model = state().model;
  return {static_cast<Index>(model.count(false)), static_cast<Index>(model.count(true))};
}

QcfMatrices QCF::matrices() const {
  Sums sums = state().model.all_sums();
  for (double& value : sums.target.pixels()) value /= sums.targets;
  for (double& value : sums.clutter.pixels()) value /= sums.others;
  return {std::move(sums.target), std::move(sums.clutter)};
}

std::vector<double> QCF::spectrum() const { return state().model.spectrum(); }

std::string QCF::to_bytes() const { return encode(state().model, options_, metadata); }

QCF QCF::from_bytes(std::string_view bytes) { return State::restore(bytes, "the model"); }

void QCF::save(const std::filesystem::path& path) const { write_file_atomically(path, to_bytes()); }

QCF QCF::load(const std::filesystem::path& path) {
  return State::restore(archive::read(path), path.string());
}

}  // namespace corrfilt
