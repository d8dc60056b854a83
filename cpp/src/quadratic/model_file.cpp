#include "quadratic/model_file.hpp"

#include <array>

#include "archive/reading.hpp"

namespace corrfilt::quadratic {
namespace {

using archive::check;
using archive::Json;
using archive::number;

constexpr std::array<std::string_view, 3> update_names = {"eigenbasis", "oaevd", "afresh"};

/// Two symmetric matrices in one: the lower triangle of the targets', and beside it the upper one
/// of the clutter's.
Image<double> packed(const Sums& sums) {
  const Index order = sums.target.rows();
  Image<double> both({order, order + 1});
  for (Index i = 0; i < order; ++i) {
    std::copy_n(sums.target.row(i), i + 1, both.row(i));
    std::copy_n(sums.clutter.row(i) + i, order - i, both.row(i) + i + 1);
  }
  return both;
}

Sums sums_from(const Json& document, Index order) {
  const Image<double> both = archive::matrix_from(document, "sums", {order, order + 1});
  Sums sums{Image<double>({order, order}), Image<double>({order, order}),
            number<double>(document, "targets", 1, 1e15),
            number<double>(document, "clutter", 1, 1e15)};
  for (Index i = 0; i < order; ++i) {
    std::copy_n(both.row(i), i + 1, sums.target.row(i));
    std::copy_n(both.row(i) + i + 1, order - i, sums.clutter.row(i) + i);
  }
  mirror_upper(matrix_of(sums.target).transposed());
  mirror_upper(matrix_of(sums.clutter));
  return sums;
}

Saved model_from(const Json& document) {
  archive::require_kind(document, "qcf");
  Saved saved;
  auto& [model, options, metadata] = saved;
  const Json& asked = document.at("options");
  options = {number<Index>(asked, "n_filters", 1, QCF::most_pixels),
             number<double>(asked, "regularization", 0, 1e6),
             archive::named<QcfUpdate>(asked, "update", update_names),
             asked.at("remove_mean").get<bool>(), asked.at("color").get<bool>()};
  model.size = {number<Index>(document, "height", 1, QCF::most_pixels),
                number<Index>(document, "width", 1, QCF::most_pixels)};
  model.bands = number<Index>(document, "bands", 1, options.color ? QCF::most_pixels : 1);
  check(model.pixels() <= QCF::most_pixels && 2 * options.n_filters <= model.pixels(), "width");
  model.sums = std::make_shared<const Sums>(sums_from(document, model.pixels()));
  model.filters = {
      document.at("eigenvalues").get<std::vector<double>>(),
      archive::matrix_from(document, "filters", {2 * options.n_filters, model.pixels()})};
  check(std::ssize(model.filters.values) == 2 * options.n_filters &&
            std::ranges::all_of(model.filters.values, [](double x) { return std::abs(x) <= 1; }),
        "eigenvalues");
  document.at("metadata").get_to(metadata);
  return saved;
}

}  // namespace

std::string encode(const Model& model, const QcfOptions& options, const Metadata& metadata) {
  Json document = {
      {"kind", "qcf"},
      {"options",
       {{"n_filters", options.n_filters},
        {"regularization", options.regularization},
        {"update", archive::name_of(options.update, update_names)},
        {"remove_mean", options.remove_mean},
        {"color", options.color}}},
      {"height", model.size.rows},
      {"width", model.size.columns},
      {"bands", model.bands},
      {"targets", static_cast<Index>(model.count(true))},
      {"clutter", static_cast<Index>(model.count(false))},
      {"eigenvalues", model.filters.values},
      {"metadata", metadata},
  };
  document["filters"] = archive::to_json(model.filters.rows);
  document["sums"] = archive::to_json(packed(model.all_sums()));
  return archive::pack(document, QCF::format_version);
}

Saved decode(std::string_view bytes, std::string_view source) {
  return archive::decode(bytes, source, model_from);
}

}  // namespace corrfilt::quadratic
