#include "base/dtype.h"

#include <algorithm>

namespace plait {
namespace {

constexpr std::array<std::string_view, 5> casting_names{"no", "equiv", "safe", "same_kind",
                                                        "unsafe"};

constexpr bool casts_safely(DType from, DType to) {
  if (from == DType::boolean) return true;
  if (kind_of(from) > kind_of(to)) return false;
  const int64_t from_size = itemsize(real_dtype(from));
  const int64_t to_size = itemsize(real_dtype(to));
  if (kind_of(from) == kind_of(to) || is_inexact(from)) return from_size <= to_size;
  // NumPy calls it safe to turn any integer into a double.
  return from_size < to_size || (is_inexact(to) && to_size == 8);
}

constexpr auto promotions = [] {
  std::array<std::array<DType, dtype_count>, dtype_count> table{};
  for (int a = 0; a < dtype_count; ++a) {
    for (int b = 0; b < dtype_count; ++b) {
      DType& common = table[a][b];
      while (!casts_safely(static_cast<DType>(a), common) ||
             !casts_safely(static_cast<DType>(b), common)) {
        common = static_cast<DType>(index_of(common) + 1);
      }
    }
  }
  return table;
}();

/// The kind, with both sorts of integer counting as one.
Kind category(DType dtype) { return is_integer(dtype) ? Kind::signed_integer : kind_of(dtype); }

DType promote_with_weak(DType strong, DType weak) {
  if (category(weak) <= category(strong)) return strong;
  return is_floating(strong) ? promote(strong, DType::complex64) : weak;
}

}  // namespace

std::string_view describe(Casting casting) { return casting_names[static_cast<int>(casting)]; }

std::optional<DType> parse_dtype(std::string_view name) {
  const auto* found = std::ranges::find(dtype_info, name, &DTypeInfo::name);
  if (found == dtype_info.end()) return std::nullopt;
  return static_cast<DType>(found - dtype_info.begin());
}

std::optional<Casting> parse_casting(std::string_view name) {
  const auto* found = std::ranges::find(casting_names, name);
  if (found == casting_names.end()) return std::nullopt;
  return static_cast<Casting>(found - casting_names.begin());
}

bool can_cast(DType from, DType to, Casting casting) {
  switch (casting) {
    case Casting::no:
    case Casting::equiv: return from == to;
    case Casting::safe: return promote(from, to) == to;
    case Casting::same_kind: return kind_of(from) <= kind_of(to);
    case Casting::unsafe: break;
  }
  return true;
}

DType promote(DType a, DType b) { return promotions[index_of(a)][index_of(b)]; }

OperandType promote(OperandType a, OperandType b) {
  if (a.weak == b.weak) return {promote(a.dtype, b.dtype), a.weak};
  return {a.weak ? promote_with_weak(b.dtype, a.dtype) : promote_with_weak(a.dtype, b.dtype)};
}

}  // namespace plait
