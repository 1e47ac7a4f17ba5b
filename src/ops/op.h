/// The table of primitive operations. Everything that knows about operations, from kernels to
/// Python's ufuncs and the tests, walks this table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/dtype.h"

namespace plait {

inline constexpr int max_arity = 3;

/// Gives an operation its shape rule, and says how it fuses.
enum class Family : uint8_t {
  elementwise,  ///< Its inputs and result have one shape.
  reduction,    ///< Folds its input along some axes, in any order.
  generator,    ///< Has no input: each element follows from its position.
  opaque,       ///< Runs on its own, from memory to memory.
};

/// How the types of the operands choose the types that a kernel reads and writes.
enum class TypeRule : uint8_t {
  same,     ///< Reads the operands' common type, or the first wider one that it is defined for.
  numeric,  ///< As `same`, but refuses operands that are all bool.
  inexact,  ///< As `same`, but integers become the narrowest float that holds them.
  ratio,    ///< As `same`, but integers become float64.
  logical,  ///< Reads every operand as bool.
  compare,  ///< Reads the common type and gives bool.
  select,   ///< The first operand is read as bool, and the rest are as in `same`.
  index,    ///< Reads the operand's type and gives int64 positions.
  given,    ///< The caller names the result's type.
};

/// Rough time per element, in additions.
enum class Cost : uint8_t { free = 0, cheap = 1, division = 4, transcendental = 12, scalar = 60 };

/// What an operation's definition says about it.
struct OpInfo {
  std::string_view name;        ///< NumPy's name.
  std::string_view alias = {};  ///< The Array API's name, where that differs.
  TypeRule types = TypeRule::same;
  Cost cost = Cost::cheap;
  std::string_view doc = {};  ///< One sentence, for users. Empty if they can't call it as a ufunc.
  std::string_view on_bools = {};  ///< The operation that stands in when all operands are bool.

  /// Whether the result is its first input with some elements changed, and may take its memory.
  bool updates_first_input = false;
};

/// The types that one of an operation's kernels reads and writes.
struct KernelTypes {
  DType input;
  DType result;
};

struct Op : OpInfo {
  /// Routines and users' kernels bring their own code, and so have no place in the table.
  static constexpr int unlisted = -1;

  Family family;
  int arity;
  int index;  ///< Its place in `all_ops()`, or `unlisted`.

  /// The kernel that serves each common type of the operands, if any does.
  std::array<std::optional<KernelTypes>, dtype_count> kernel_types;

  bool is_listed() const { return index >= 0; }

  /// The input whose type selects the kernel.
  int typed_input() const { return types == TypeRule::select ? 1 : 0; }
};

std::span<const Op> all_ops();

/// Looks up a name or an alias. Returns null if there is none.
const Op* find_op(std::string_view name);

/// As `find_op`, for a name that must exist.
const Op& op_named(std::string_view name);

/// A string as a template argument.
template <size_t size>
struct OpName {
  constexpr OpName(const char (&text)[size]) {  // NOLINT(google-explicit-constructor)
    for (size_t i = 0; i < size; ++i) letters[i] = text[i];
  }
  char letters[size]{};
};

/// `op<"add">()` looks the name up once.
template <OpName name>
const Op& op() {
  static const Op& found = op_named(name.letters);
  return found;
}

}  // namespace plait
