/// Functions that make arrays. Without a dtype, they choose as NumPy's do.
#pragma once

#include <plait/array/array.h>

namespace plait::inline api {

namespace detail {

template <class Range>
concept Contiguous = requires(const Range& range) {
  requires Element<std::remove_cvref_t<decltype(*range.data())>>;
  range.size();
};

inline Array cast(const Array& array, MaybeDType dtype) {
  return dtype && *dtype != array.dtype() ? array.astype(*dtype) : array;
}

template <class Rows>
Array stack_rows(const Rows& rows, MaybeDType dtype);

}  // namespace detail

// `array` copies. The dtype is the elements' own unless another is given, so `int` gives int32.

/// The elements are in C order.
template <Element T>
Array array(const T* data, const Shape& shape, MaybeDType dtype = none) {
  return detail::cast({ffi::DType::of<T>(), shape, data}, dtype);
}

/// From a `std::vector`, a `std::array`, a `std::span` or the like.
template <detail::Contiguous Range>
Array array(const Range& values, MaybeDType dtype = none) {
  return api::array(values.data(), values.size(), dtype);
}

template <std::same_as<std::vector<bool>> Bits>
Array array(const Bits& values, MaybeDType dtype = none) {
  return api::array(std::vector<uint8_t>(values.begin(), values.end()), dtype.value_or(bool_));
}

template <Element T>
Array array(T number, MaybeDType dtype = none) {
  return api::array(&number, Shape(), dtype);
}

template <Element T>
Array array(std::initializer_list<T> values, MaybeDType dtype = none) {
  return api::array(values.begin(), values.size(), dtype);
}

template <Element T>
Array array(std::initializer_list<std::initializer_list<T>> rows, MaybeDType dtype = none) {
  return detail::stack_rows(rows, dtype);
}

template <Element T>
Array array(std::initializer_list<std::initializer_list<std::initializer_list<T>>> matrices,
            MaybeDType dtype = none) {
  return detail::stack_rows(matrices, dtype);
}

template <class T>
Array array(const std::vector<std::vector<T>>& rows, MaybeDType dtype = none) {
  return detail::stack_rows(rows, dtype);
}

template <class Rows>
Array detail::stack_rows(const Rows& rows, MaybeDType dtype) {
  std::vector<Array> arrays;
  for (const auto& row : rows) arrays.push_back(api::array(row, dtype));
  return call<"op.stack">(arrays);
}

/// Shares the tensor's memory, and takes over the loan.
inline Array from_dlpack(PlaitDLManagedTensorVersioned* tensor) {
  return ffi::Any::result_of(plait_array_from_dlpack, tensor);
}

inline Array empty(const Shape& shape, MaybeDType dtype = none) {
  return detail::call<"op.empty">(shape, dtype);
}
inline Array zeros(const Shape& shape, MaybeDType dtype = none) {
  return detail::call<"op.zeros">(shape, dtype);
}
inline Array ones(const Shape& shape, MaybeDType dtype = none) {
  return detail::call<"op.ones">(shape, dtype);
}
inline Array full(const Shape& shape, const Operand& value, MaybeDType dtype = none) {
  return detail::call<"op.full">(shape, value, dtype);
}

inline Array empty_like(const Array& x, MaybeDType dtype = none) {
  return detail::call<"op.empty_like">(x, dtype);
}
inline Array zeros_like(const Array& x, MaybeDType dtype = none) {
  return detail::call<"op.zeros_like">(x, dtype);
}
inline Array ones_like(const Array& x, MaybeDType dtype = none) {
  return detail::call<"op.ones_like">(x, dtype);
}
inline Array full_like(const Array& x, const Operand& value, MaybeDType dtype = none) {
  return detail::call<"op.full_like">(x, value, dtype);
}

inline Array arange(const Operand& start, const Operand& stop, const Operand& step = 1,
                    MaybeDType dtype = none) {
  return detail::call<"op.arange">(start, stop, step, dtype);
}
inline Array arange(const Operand& stop) { return arange(0, stop); }
template <std::same_as<ffi::DType> Type>  // Or the 0 of `arange(-3, 0)` might be a dtype's name.
Array arange(const Operand& stop, Type dtype) {
  return arange(0, stop, 1, dtype);
}

inline Array linspace(const Operand& start, const Operand& stop, int64_t num = 50,
                      bool endpoint = true, MaybeDType dtype = none) {
  return detail::call<"op.linspace">(start, stop, num, endpoint, dtype);
}

inline Array eye(int64_t rows, std::optional<int64_t> columns = none, int64_t k = 0,
                 MaybeDType dtype = none) {
  return detail::call<"op.eye">(rows, columns, k, dtype);
}
inline Array identity(int64_t n, MaybeDType dtype = none) { return eye(n, n, 0, dtype); }

}  // namespace plait::inline api
