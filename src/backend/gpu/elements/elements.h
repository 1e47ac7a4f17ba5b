/// The GPU source for single elements: their types, operations, casts and folds. The same text is
/// CUDA C++ and OpenCL C once `definitions()` comes before it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu/traits.h"
#include "base/dtype.h"
#include "ops/op.h"

namespace plait::gpu {

/// Whether `ElementSource::expression` can write the element-wise `op`, when the input that selects
/// its kernel has type `typed`.
bool has_expression(const Op& op, DType typed, DType result);

/// Writes expressions for one kernel, and collects the types and functions that they need.
///
/// An operand may be repeated in the result, so it should be a name or an element of an array,
/// though any expression without side effects will do.
class ElementSource {
 public:
  explicit ElementSource(Dialect dialect) : dialect_(dialect) {}

  /// The type in memory, whose size and alignment are the dtype's size. It is a byte for bool and
  /// 16 plain bits for float16. A complex type has `.x` and `.y`, and no operators.
  std::string stored_type(DType dtype);

  /// The type of operands and results: 0 or 1 in a byte for bool, a `float` that is exactly a
  /// float16 for that, and otherwise the stored type.
  std::string computed_type(DType dtype);

  std::string from_stored(DType dtype, std::string_view stored);
  std::string to_stored(DType dtype, std::string_view computed);

  /// A whole number in the computed type.
  std::string constant(DType dtype, int number);

  /// For any op that `has_expression`, `astype` included.
  std::string expression(const Op& op, DType typed, DType result,
                         std::span<const std::string> operands);

  std::string cast(DType from, DType to, std::string_view operand);

  // `sum`, `prod`, `min` and `max` fold in the computed type of `accumulator_of`: cast each element
  // to that, and the total back. Sums of floats are as accurate as the order of their additions.

  static DType accumulator_of(const Op& reduction, DType dtype);

  /// What leaves no trace in a fold. For `argmin` and `argmax` it is the worst key, which goes with
  /// the greatest position.
  std::string identity(const Op& reduction, DType accumulator);

  std::string combine(const Op& reduction, DType accumulator, std::string_view a,
                      std::string_view b);

  /// Whether, in `argmin` or `argmax`, the key `a` is strictly better than `b`. NaN is best of all.
  /// Where neither beats the other, the lesser position wins.
  std::string beats(const Op& reduction, DType dtype, std::string_view a, std::string_view b);

  /// Adds a definition of the caller's own, unless one of this name is here already. It may use
  /// whatever was asked for earlier.
  void define(std::string_view name, std::string_view text);
  bool defines(std::string_view name) const;

  /// All that was needed so far, each once. It goes after the dialect's prelude.
  const std::string& definitions() const { return definitions_; }

  Dialect dialect() const { return dialect_; }

 private:
  Dialect dialect_;
  std::vector<std::string> defined_;
  std::string definitions_;
};

}  // namespace plait::gpu
