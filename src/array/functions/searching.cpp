#include "array/functions/searching.h"

#include <bit>

#include "array/elementwise.h"
#include "array/indexing/taking.h"
#include "array/primitive.h"
#include "array/routine.h"
#include "array/views.h"
#include "base/error.h"

namespace plait {
namespace {

constexpr double steps_per_microsecond = 1000;

class Search final : public Routine {
 public:
  explicit Search(Side side) : Routine("searchsorted", 2), side_(side) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask /*axes*/) const override {
    cpu::searchsorted(result, inputs[0], inputs[1], side_);
  }

  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override {
    const auto steps = std::bit_width(static_cast<uint64_t>(inputs[0].layout.shape.back()));
    return static_cast<double>(result.layout.size()) * steps / steps_per_microsecond;
  }

 private:
  Side side_;
};

const Search search_left(Side::left);
const Search search_right(Side::right);

Array in_order(const Array& table, const Array& sorter) {
  if (!is_integer(sorter.dtype()) || sorter.ndim() != 1) {
    throw TypeError("searchsorted: the sorter must be a 1-d array of integers, but it has type ",
                    sorter.dtype(), " and shape ", sorter.shape());
  }
  if (sorter.size() != table.size()) {
    throw ValueError("searchsorted: the sorter has ", sorter.size(), " elements, and the array ",
                     table.size());
  }
  try {
    return take(table, sorter);
  } catch (const IndexError& error) {
    throw ValueError("searchsorted: in the sorter, ", error.what());
  }
}

}  // namespace

Array search_lines(const Array& tables, const Array& values, Side side) {
  return primitive(side == Side::left ? search_left : search_right, {tables, values}, DType::int64,
                   c_layout(values.shape(), itemsize(DType::int64)));
}

Array searchsorted(const Array& table, const Array& values, Side side, const Array* sorter) {
  if (table.ndim() != 1) {
    throw ValueError("searchsorted: the array must be 1-d, but it has shape ", table.shape());
  }
  const DType dtype = promote(table.dtype(), values.dtype());
  const Array entries = as_type(sorter != nullptr ? in_order(table, *sorter) : table, dtype);
  const Array sought = reshape(as_type(values, dtype), {values.size()});
  Array places = reshape(search_lines(entries, sought, side), values.shape());
  places.set_scalar(places.ndim() == 0);
  return places;
}

}  // namespace plait
