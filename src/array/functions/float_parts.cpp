#include "array/functions/float_parts.h"

#include <array>

#include "base/error.h"
#include "ops/typing.h"

namespace plait {
namespace {

using Operands = std::span<const Operand>;

/// `options`, with the real floating type in which `name` reads an operand of type `given`.
ApplyOptions as_float(std::string_view name, OperandType given, ApplyOptions options) {
  if (is_complex(given.dtype) || (options.dtype && !is_floating(*options.dtype))) {
    throw TypeError(name, ": not supported for ",
                    is_complex(given.dtype) ? given.dtype : *options.dtype);
  }
  options.dtype = resolve(op<"fraction">(), std::array{given}, options.dtype).result;
  return options;
}

Array float_exponent(Operand x, const ApplyOptions& options) {
  if (options.dtype) throw TypeError("frexp: its results can't both have dtype ", *options.dtype);
  return apply<"binary_exponent">(
      {x}, as_float("frexp", x.type(), {.casting = options.casting, .order = options.order}));
}

}  // namespace

Array ldexp(Operands operands, const ApplyOptions& options) {
  const Operand x = operands[0];
  const Operand n = operands[1];
  if (!can_cast(n.type().dtype, DType::int64)) {
    throw TypeError("ldexp: the exponent must be an integer that fits int64, not ", n.type().dtype);
  }
  // NumPy gives a Python int the first type that has a loop, if the exponent has an integer type.
  const bool is_narrowest =
      x.type().weak && is_integer(x.type().dtype) && n.is_array() && is_integer(n.type().dtype);
  const ApplyOptions typed =
      as_float("ldexp", is_narrowest ? OperandType{DType::float16} : x.type(), options);
  const DType dtype = typed.dtype.value_or(DType::float64);
  const Array count = n.is_array() ? astype(n.array(), dtype) : n.number().to_array(dtype);
  return apply<"binary_scale">({x, count}, typed);
}

Array mantissa(Operands operands, const ApplyOptions& options) {
  const Array down = apply<"negative">({float_exponent(operands[0], options)});
  return apply<"binary_scale">({operands[0], down}, options);
}

Array exponent(Operands operands, const ApplyOptions& options) {
  ApplyOptions to_integer = options;
  to_integer.dtype = DType::int32;
  return apply<"astype">({float_exponent(operands[0], options)}, to_integer);
}

Array whole_part(Operands operands, const ApplyOptions& options) {
  return apply<"trunc">({operands[0]}, as_float("modf", operands[0].type(), options));
}

}  // namespace plait
