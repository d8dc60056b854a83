#include "bindings.hpp"
#include "core/errors.hpp"

namespace corrfilt::python {

PixelType pixel_type(const py::dtype& dtype, const char* name) {
  const auto size = static_cast<unsigned>(dtype.itemsize());
  const auto wider = [&](PixelType narrowest, int steps) {
    return static_cast<PixelType>(static_cast<int>(narrowest) + std::countr_zero(size) - steps);
  };
  if (dtype.kind() == 'u' || dtype.kind() == 'b') return wider(PixelType::uint8, 0);
  if (dtype.kind() == 'i') return wider(PixelType::int8, 0);
  if (dtype.kind() == 'f' && size <= 8) return wider(PixelType::float16, 1);
  fail(name, " has dtype ", std::string(py::str(dtype)), " but must hold real numbers");
}

ImageView view_of(const py::array& array, const char* name) {
  if (array.ndim() != 2 && array.ndim() != 3) {
    fail(name, " has shape ", std::string(py::str(array.attr("shape"))),
         " but must be (rows, columns) or (rows, columns, bands)");
  }
  const py::dtype dtype = array.dtype();
  ImageView view;
  view.data = array.data();
  view.type = pixel_type(dtype, name);
  view.rows = array.shape(0);
  view.columns = array.shape(1);
  view.row_stride = array.strides(0);
  view.column_stride = array.strides(1);
  if (array.ndim() == 3) {
    view.bands = array.shape(2);
    view.band_stride = array.strides(2);
  }
  view.byte_swapped = dtype.byteorder() == '>';
  return view;
}

std::vector<ImageView> views_of(const std::vector<py::array>& arrays, const char* name) {
  std::vector<ImageView> views;
  views.reserve(arrays.size());
  for (const py::array& array : arrays) views.push_back(view_of(array, name));
  return views;
}

std::vector<Box> boxes_of(const BoxArray& array) {
  const auto table = array.unchecked<2>();
  require(table.shape(1) == 4, "boxes have ", table.shape(1), " columns but must have 4");
  std::vector<Box> boxes(table.shape(0));
  for (Index i = 0; i < table.shape(0); ++i)
    boxes[i] = {table(i, 0), table(i, 1), table(i, 2), table(i, 3)};
  return boxes;
}

}  // namespace corrfilt::python
