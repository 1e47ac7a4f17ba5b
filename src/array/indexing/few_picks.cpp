#include "array/indexing/few_picks.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "array/evaluation/profile.h"
#include "array/tracing/tracing.h"

namespace plait {
namespace {

// Past these, the kernels make up for what it costs to reach them.
constexpr int max_picks = 128;
constexpr int64_t max_bytes = 8192;

/// Contiguous rows, picked by integers and 1-d arrays of one length on the leading axes, or by one
/// 1-d mask.
class Rows {
 public:
  /// Returns false if the key is any other.
  bool find(const Array& array, std::span<const Selector> selectors) {
    const auto picked = static_cast<int>(selectors.size());
    if (picked > array.ndim() || !array.is_at_hand() || !measure_row(array, picked)) return false;
    if (Profile::is_active() || is_transforming()) return false;
    first_ = array.data();
    for (int axis = 0; axis < picked; ++axis) {
      const Axis along{array.shape()[axis], array.strides()[axis]};
      const auto* index = std::get_if<Array>(&selectors[axis]);
      const bool is_plain = index != nullptr ? add(*index, along, picked == 1)
                                             : add(std::get<IndexItem>(selectors[axis]), along);
      if (!is_plain) return false;
    }
    shape_[0] = count_;
    return count_ > 0 && count_ * row_bytes_ <= max_bytes;
  }

  const Dims& shape() const { return shape_; }
  int64_t row_bytes() const { return row_bytes_; }

  void read(std::byte* to, DType dtype) const {
    for (int i = 0; i < count_; ++i) copy_row(to + i * row_bytes_, first_ + offsets_[i], dtype);
  }

  void write(const std::byte* from, int64_t step, DType dtype) const {
    for (int i = 0; i < count_; ++i) copy_row(first_ + offsets_[i], from + i * step, dtype);
  }

 private:
  struct Axis {
    int64_t extent, stride;

    bool has(int64_t position) const { return position >= -extent && position < extent; }
    int64_t distance_to(int64_t position) const {
      return (position < 0 ? position + extent : position) * stride;
    }
  };

  bool measure_row(const Array& array, int picked) {
    row_bytes_ = itemsize(array.dtype());
    for (int axis = array.ndim() - 1; axis >= picked; --axis) {
      if (array.strides()[axis] != row_bytes_ || array.shape()[axis] < 2) return false;
      row_bytes_ *= array.shape()[axis];
    }
    shape_.append(std::span(array.shape()).subspan(picked));
    return row_bytes_ <= max_bytes;
  }

  bool add(const IndexItem& item, Axis axis) {
    if (item.kind != IndexItem::Kind::integer || !axis.has(item.start)) return false;
    first_ += axis.distance_to(item.start);
    return true;
  }

  bool add(const Array& index, Axis axis, bool is_alone) {
    if (index.ndim() != 1 || index.size() == 0 || index.size() > max_picks) return false;
    if (!index.is_at_hand()) return false;
    if (index.dtype() == DType::boolean) return is_alone && add_mask(index, axis);
    return index.dtype() == DType::int64 && add_positions(index, axis);
  }

  bool add_mask(const Array& mask, Axis axis) {
    if (mask.shape()[0] != axis.extent) return false;
    const std::byte* flags = mask.data();
    for (int64_t i = 0; i < axis.extent; ++i) {
      offsets_[count_] = i * axis.stride;
      count_ += flags[i * mask.strides()[0]] != std::byte{0} ? 1 : 0;
    }
    return true;
  }

  bool add_positions(const Array& index, Axis axis) {
    const bool is_first = count_ == 0;
    if (is_first) count_ = static_cast<int>(index.shape()[0]);
    if (index.shape()[0] != count_) return false;
    const std::byte* positions = index.data();
    for (int i = 0; i < count_; ++i) {
      int64_t position = 0;
      std::memcpy(&position, positions + i * index.strides()[0], sizeof position);
      if (!axis.has(position)) return false;
      offsets_[i] = (is_first ? 0 : offsets_[i]) + axis.distance_to(position);
    }
    return true;
  }

  void copy_row(std::byte* to, const std::byte* from, DType dtype) const {
    if (shape_.size() == 1) return copy_element(to, from, dtype);
    std::memcpy(to, from, row_bytes_);
  }

  std::byte* first_ = nullptr;
  Dims shape_{0};
  int64_t row_bytes_ = 0;
  int count_ = 0;
  std::array<int64_t, max_picks> offsets_;
};

bool may_alias(const Array& a, const Array& b) {
  return &a.storage() == &b.storage() || (a.storage().is_shared() && b.storage().is_shared());
}

}  // namespace

std::optional<Array> read_few(const Array& array, std::span<const Selector> selectors) {
  Rows rows;
  if (!rows.find(array, selectors)) return std::nullopt;
  Array result = Array::allocated(c_layout(rows.shape(), itemsize(array.dtype())), array.dtype());
  rows.read(result.data(), array.dtype());
  return result;
}

bool write_few(const Array& array, std::span<const Selector> selectors, Operand source) {
  if (!array.is_writable() || !array.storage().is_ready_to_write()) return false;
  Rows rows;
  if (!rows.find(array, selectors)) return false;
  const DType dtype = array.dtype();
  if (!source.is_array()) {
    if (rows.shape().size() > 1) return false;
    std::array<std::byte, max_itemsize> element;
    source.number().store(element.data(), dtype);
    rows.write(element.data(), 0, dtype);
    return true;
  }
  const Array& values = source.array();
  const bool fits = values.dtype() == dtype && values.shape() == rows.shape() &&
                    is_c_contiguous(values.layout(), itemsize(dtype));
  if (!fits || !values.is_at_hand() || may_alias(values, array)) return false;
  rows.write(values.data(), rows.row_bytes(), dtype);
  return true;
}

}  // namespace plait
