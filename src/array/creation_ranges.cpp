/// `arange` and `linspace`. Their bits depend on the order and the type of each step of the
/// arithmetic, so both take the steps that NumPy takes.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/evaluation/deferral.h"
#include "array/placement.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "base/error.h"

namespace plait {
namespace {

void check_bound(std::string_view op, Operand bound) {
  if (bound.is_array() && bound.array().ndim() > 0) {
    throw ValueError(op, ": a bound must be a single number, found shape ", bound.array().shape());
  }
}

Number number_of(Operand bound) {
  if (!bound.is_array()) return bound.number();
  return concrete_number(bound.array(), "arange", Reading::number);
}

bool is_zero(const Number& number) { return number.complex() == 0.0; }

/// An `arange`, as its length and first two elements. The rest follow from their difference.
struct Progression {
  int64_t count;
  Number first;
  Number second;
};

/// How many elements lie within a distance of `steps` steps.
int64_t count_steps(double steps) {
  if (std::isnan(steps)) throw ValueError("arange: cannot compute length");
  if (std::fabs(steps) >= 0x1p63) {
    throw ValueError("arange: maximum allowed size exceeded by a length of ", steps);
  }
  return std::max<int64_t>(static_cast<int64_t>(std::ceil(steps)), 0);
}

/// As above, but a distance so short that `steps` underflowed still holds the first element.
int64_t count_steps(double steps, const Number& distance) {
  if (steps == 0 && !is_zero(distance)) return std::signbit(steps) ? 0 : 1;
  return count_steps(steps);
}

Number exact_integer(Number::Integer value) {
  if (value == static_cast<int64_t>(value)) return static_cast<int64_t>(value);
  if (value == static_cast<uint64_t>(value)) return static_cast<uint64_t>(value);
  return Number::huge_integer(static_cast<double>(value));
}

/// By Python's arithmetic, in which sums of ints are exact.
Progression python_progression(const Number& start, const Number& stop, const Number& step) {
  const auto are_integers = [](const Number& a, const Number& b) {
    return !is_inexact(a.kind()) && !is_inexact(b.kind());
  };
  const Number distance = are_integers(start, stop)
                              ? exact_integer(stop.integer() - start.integer())
                              : Number(stop.real() - start.real());
  const Number second = are_integers(start, step) ? exact_integer(start.integer() + step.integer())
                                                  : Number(start.real() + step.real());
  return {count_steps(distance.real() / step.real(), distance), start, second};
}

/// By the arithmetic of arrays, in which each bound's type counts.
Progression typed_progression(Operand start, Operand stop, Operand step, DType dtype) {
  const Array difference = apply<"subtract">({stop, start});
  const Number distance = number_of(difference);
  const bool is_weak = !start.is_array() && !stop.is_array();
  const Number steps = number_of(apply<"divide">({is_weak ? Operand(distance) : difference, step}));
  if (is_complex(steps.kind()) && !is_complex(dtype)) {
    throw TypeError("arange: complex bounds cannot give elements of type ", dtype);
  }
  const int64_t count = is_complex(steps.kind()) ? std::min(count_steps(steps.real()),
                                                            count_steps(steps.complex().imag()))
                                                 : count_steps(steps.real(), distance);
  return {count, number_of(start), number_of(apply<"add">({start, step}))};
}

Progression progression(Operand start, Operand stop, Operand step, DType dtype) {
  if (start.is_array() || stop.is_array() || step.is_array()) {
    return typed_progression(start, stop, step, dtype);
  }
  if (is_zero(step.number())) throw ZeroDivisionError("arange: division by a step of zero");
  for (const Operand bound : {start, stop, step}) {
    if (is_complex(bound.type().dtype)) return typed_progression(start, stop, step, dtype);
  }
  return python_progression(start.number(), stop.number(), step.number());
}

DType arange_dtype(Operand start, Operand stop, Operand step) {
  DType dtype = DType::int64;
  for (const Operand bound : {start, stop, step}) {
    dtype =
        promote(dtype, bound.is_array() ? bound.array().dtype() : bound.number().default_dtype());
  }
  return dtype;
}

template <std::integral T>
T term(T first, T second, int64_t position) {
  const auto origin = static_cast<uint64_t>(first);
  return static_cast<T>(origin + position * (static_cast<uint64_t>(second) - origin));
}

template <std::floating_point T>
T term(T first, T second, int64_t position) {
  return first + static_cast<T>(position) * (second - first);
}

Float16 term(Float16 first, Float16 second, int64_t position) {
  return Float16(term(static_cast<float>(first), static_cast<float>(second), position));
}

template <class T>
std::complex<T> term(std::complex<T> first, std::complex<T> second, int64_t position) {
  return {term(first.real(), second.real(), position), term(first.imag(), second.imag(), position)};
}

/// Whether `term` gives the first two elements too. Rounding and negative zero can prevent it.
template <class T>
bool follows_formula(const std::array<T, 2>& head) {
  const std::array<T, 2> terms{term(head[0], head[1], 0), term(head[0], head[1], 1)};
  return terms == head && std::signbit(terms[0]) == std::signbit(head[0]) &&
         std::signbit(terms[1]) == std::signbit(head[1]);
}

/// `term` for every position, as operations that can fuse.
Array pending_terms(const Progression& range, DType dtype) {
  const Array first = range.first.to_array(dtype);
  const Array step = apply<"subtract">({range.second.to_array(dtype), first});
  Array terms = as_type(positions(range.count), dtype);
  if (number_of(step).real() != 1) terms = apply<"multiply">({terms, step});

  // Adding zero turns the -0.0 that a negative step starts with into 0.0.
  const bool is_finished = is_zero(range.first) && number_of(step).real() > 0;
  return is_finished ? terms : apply<"add">({first, terms});
}

template <class T>
Array terms_of(const Progression& range) {
  constexpr DType dtype = dtype_of<T>;
  std::array<T, 2> head{};
  if (range.count > 0) range.first.store(reinterpret_cast<std::byte*>(&head[0]), dtype);
  if (range.count > 1) range.second.store(reinterpret_cast<std::byte*>(&head[1]), dtype);
  if constexpr (std::is_arithmetic_v<T>) {
    const bool can_wait = range.count > (default_device() == nullptr ? small_size : 2);
    if (can_wait && follows_formula(head)) return pending_terms(range, dtype);
  }

  Array result = Array::allocated(c_layout({range.count}, sizeof(T)), dtype);
  T* const elements = reinterpret_cast<T*>(result.data());
  std::copy_n(head.begin(), std::min<int64_t>(range.count, 2), elements);
  for (int64_t i = 2; i < range.count; ++i) elements[i] = term(head[0], head[1], i);
  return to_default_device(std::move(result));
}

Array bound_as(Operand bound, DType dtype) {
  return bound.is_array() ? as_type(bound.array(), dtype) : bound.number().to_array(dtype);
}

/// For 0-d arrays of one type. The bits of traced ones are not known, nor worth fetching from a
/// device.
bool same_bits(const Array& a, const Array& b) {
  if (a.is_traced() || b.is_traced() || a.device() != nullptr || b.device() != nullptr)
    return false;
  const Array snapshot = Array::scalar(a.data(), a.dtype());
  return std::memcmp(snapshot.data(), b.data(), itemsize(a.dtype())) == 0;
}

}  // namespace

Array arange(Operand start, Operand stop, Operand step, std::optional<DType> dtype) {
  for (const Operand bound : {start, stop, step}) check_bound("arange", bound);
  if (!dtype) dtype = arange_dtype(start, stop, step);
  const Progression range = progression(start, stop, step, *dtype);
  check_allocation({range.count}, *dtype);
  if (dtype == DType::boolean && range.count > 2) {
    throw TypeError("arange: booleans have at most 2 values, but the length is ", range.count);
  }
  return with_type(*dtype, [&]<class T>(std::type_identity<T>) { return terms_of<T>(range); });
}

Linspace linspace(Operand start, Operand stop, int64_t count, bool endpoint,
                  std::optional<DType> dtype) {
  if (count < 0) throw ValueError("Number of samples, ", count, ", must be non-negative.");
  const DType working = promote(promote(start.type(), stop.type()), Number(0.0).type()).dtype;

  const Array first = bound_as(start, working);
  const Array last = bound_as(stop, working);
  const Array distance = apply<"subtract">({last, first});
  Dims shape = distance.shape();
  shape.insert(0, count);
  check_allocation(shape, working);
  const int64_t intervals = endpoint ? count - 1 : count;
  Array step = intervals > 0
                   ? apply<"divide">({distance, Number(intervals)})
                   : Number(std::numeric_limits<double>::quiet_NaN()).to_array(DType::float64);
  step.set_scalar(step.ndim() == 0);

  // A step that underflows to zero would lose the whole distance, so then the positions are scaled.
  const bool underflows =
      !step.is_traced() && is_zero(number_of(step.ndim() > 0 ? all(step) : step));
  const auto samples_at = [&](const Array& numbers) {
    Array values = astype(numbers, working);
    if (underflows) values = apply<"divide">({values, Number(intervals)});
    values = apply<"multiply">({values, intervals > 0 && !underflows ? step : distance});
    return apply<"add">({values, first});
  };
  Dims column(shape.size(), 1);
  column[0] = count;
  const Array places = reshape(positions(count), column);
  Array samples = samples_at(places);

  // The last sample is exactly `stop`, which the formula often gives by itself.
  const Number end = count - 1;
  if (endpoint && count > 1 &&
      (distance.ndim() > 0 || !same_bits(samples_at(end.to_array(DType::int64)), last))) {
    samples = apply<"where">({apply<"equal">({places, end}), last, samples});
  }
  if (dtype && is_integer(*dtype)) samples = apply<"floor">({samples});
  return {as_type(samples, dtype.value_or(working)), std::move(step)};
}

}  // namespace plait
