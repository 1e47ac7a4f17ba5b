/// Element types, and NumPy 2's rules for promoting and casting between them.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

#include "base/float16.h"

namespace plait {

/// Ordered so that the first type to which two types both cast safely is their promotion.
enum class DType : uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64,
  complex64,
  complex128,
};

inline constexpr int dtype_count = 14;
inline constexpr int max_itemsize = 16;

/// Ordered so that a cast is "same kind" when the kind does not fall.
enum class Kind : uint8_t { boolean, unsigned_integer, signed_integer, floating, complex };

enum class Casting : uint8_t { no, equiv, safe, same_kind, unsafe };

struct DTypeInfo {
  std::string_view name;
  Kind kind;
  int itemsize;
};

inline constexpr std::array<DTypeInfo, dtype_count> dtype_info{{
    {"bool", Kind::boolean, 1},
    {"int8", Kind::signed_integer, 1},
    {"uint8", Kind::unsigned_integer, 1},
    {"int16", Kind::signed_integer, 2},
    {"uint16", Kind::unsigned_integer, 2},
    {"int32", Kind::signed_integer, 4},
    {"uint32", Kind::unsigned_integer, 4},
    {"int64", Kind::signed_integer, 8},
    {"uint64", Kind::unsigned_integer, 8},
    {"float16", Kind::floating, 2},
    {"float32", Kind::floating, 4},
    {"float64", Kind::floating, 8},
    {"complex64", Kind::complex, 8},
    {"complex128", Kind::complex, 16},
}};

constexpr int index_of(DType dtype) { return static_cast<int>(dtype); }
constexpr std::string_view describe(DType dtype) { return dtype_info[index_of(dtype)].name; }
constexpr Kind kind_of(DType dtype) { return dtype_info[index_of(dtype)].kind; }
constexpr int64_t itemsize(DType dtype) { return dtype_info[index_of(dtype)].itemsize; }
constexpr bool is_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::uint64; }
constexpr bool is_floating(DType dtype) { return kind_of(dtype) == Kind::floating; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::complex64; }
constexpr bool is_inexact(DType dtype) { return dtype >= DType::float16; }

/// The type of a complex number's parts. Any other type is its own.
constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

std::string_view describe(Casting casting);
std::optional<DType> parse_dtype(std::string_view name);
std::optional<Casting> parse_casting(std::string_view name);

bool can_cast(DType from, DType to, Casting casting = Casting::safe);
DType promote(DType a, DType b);

/// The type of an operand. A Python number is weak: it has a kind, given here as int64, float64 or
/// complex128, but takes its width from the other operands.
struct OperandType {
  DType dtype;
  bool weak = false;
};

OperandType promote(OperandType a, OperandType b);

/// Calls `function(std::type_identity<T>())` with the C++ type of `dtype`.
template <class Function>
constexpr decltype(auto) with_type(DType dtype, Function&& function) {
  using std::type_identity;
  switch (dtype) {
    case DType::boolean: return function(type_identity<bool>());
    case DType::int8: return function(type_identity<int8_t>());
    case DType::uint8: return function(type_identity<uint8_t>());
    case DType::int16: return function(type_identity<int16_t>());
    case DType::uint16: return function(type_identity<uint16_t>());
    case DType::int32: return function(type_identity<int32_t>());
    case DType::uint32: return function(type_identity<uint32_t>());
    case DType::int64: return function(type_identity<int64_t>());
    case DType::uint64: return function(type_identity<uint64_t>());
    case DType::float16: return function(type_identity<Float16>());
    case DType::float32: return function(type_identity<float>());
    case DType::float64: return function(type_identity<double>());
    case DType::complex64: return function(type_identity<std::complex<float>>());
    case DType::complex128: break;
  }
  return function(type_identity<std::complex<double>>());
}

/// `memcpy` of one element, as a move or two.
inline void copy_element(std::byte* to, const std::byte* from, DType dtype) {
  with_type(dtype, [&]<class T>(std::type_identity<T>) { std::memcpy(to, from, sizeof(T)); });
}

template <class T>
inline constexpr DType dtype_of = [] {
  const auto matches = []<class U>(std::type_identity<U>) { return std::is_same_v<T, U>; };
  int index = 0;
  while (!with_type(static_cast<DType>(index), matches)) ++index;
  return static_cast<DType>(index);
}();

}  // namespace plait
