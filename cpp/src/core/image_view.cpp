#include <corrfilt/image.hpp>

#include "core/errors.hpp"

namespace corrfilt {

ImageView ImageView::crop(Index row, Index column, Index row_count, Index column_count) const {
  require(row >= 0 && column >= 0 && row_count >= 0 && column_count >= 0 &&
              row + row_count <= rows && column + column_count <= columns,
          "a crop of ", Shape{row_count, column_count}, " at row ", row, ", column ", column,
          " must lie inside the image, which is ", shape());
  ImageView part = *this;
  part.data = static_cast<const std::byte*>(data) + row * row_stride + column * column_stride;
  part.rows = row_count;
  part.columns = column_count;
  return part;
}

}  // namespace corrfilt
