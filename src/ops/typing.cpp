#include "ops/typing.h"

#include <algorithm>
#include <string>

#include "base/error.h"

namespace plait {
namespace {

using Operands = std::span<const OperandType>;

/// Promotion is not associative: int8 and uint8 each fit float16, but their promotion does not. So
/// this starts from the highest type, as NumPy does, and leaves Python's numbers until last.
[[gnu::noinline]] DType promote_mixed(TypeRule rule, Operands operands) {
  const auto rank = [](OperandType type) { return std::pair(!type.weak, type.dtype); };
  OperandType common = std::ranges::max(operands, {}, rank);
  const bool all_strong = std::ranges::none_of(operands, &OperandType::weak);
  if (rule == TypeRule::inexact && all_strong) common = promote(common, {DType::float16});
  for (const bool weak : {false, true}) {
    for (const OperandType type : operands) {
      if (type.weak == weak) common = promote(common, type);
    }
  }
  return common.dtype;
}

/// Whether `other` plainly leaves `type` as it is: it is the same, or a Python number that fits.
bool absorbs(OperandType type, OperandType other) {
  if (type.dtype == other.dtype) return true;
  return other.weak && !type.weak &&
         (is_inexact(type.dtype) ? !is_complex(other.dtype)
                                 : is_integer(type.dtype) && is_integer(other.dtype));
}

DType common_type(TypeRule rule, Operands operands) {
  if (operands.size() == 1) return operands[0].dtype;
  if (operands.size() == 2) {
    if (absorbs(operands[0], operands[1])) return operands[0].dtype;
    if (absorbs(operands[1], operands[0])) return operands[1].dtype;
  }
  return promote_mixed(rule, operands);
}

/// The kernel whose result is `requested`: by preference, one that reads its operands without loss.
[[gnu::noinline]] std::optional<KernelTypes> kernel_giving(const Op& op, DType common,
                                                           DType requested) {
  if (op.types == TypeRule::given) return KernelTypes{common, requested};
  for (const DType candidate : {common, promote(common, requested), requested}) {
    const auto& types = op.kernel_types[index_of(candidate)];
    if (types && types->result == requested) return types;
  }
  return std::nullopt;
}

[[noreturn, gnu::cold]] void refuse(const Op& op, Operands operands,
                                    std::optional<DType> requested) {
  std::string types;
  for (const OperandType type : operands) types += concat(types.empty() ? "" : ", ", type.dtype);
  if (requested) {
    throw TypeError(op.name, ": no loop takes (", types, ") and gives dtype ", *requested);
  }
  throw TypeError(op.name, ": not supported for the input types (", types, ")");
}

}  // namespace

Signature resolve(const Op& op, Operands operands, std::optional<DType> requested) {
  const DType common = common_type(op.types, operands.subspan(op.typed_input()));
  const std::optional<KernelTypes> types =
      requested ? kernel_giving(op, common, *requested) : op.kernel_types[index_of(common)];
  if (!types) refuse(op, operands, requested);

  const DType input = types->input;
  const DType first = op.types == TypeRule::select ? DType::boolean : input;
  const bool stands_in = input == DType::boolean && !op.on_bools.empty();
  return {stands_in ? &op_named(op.on_bools) : &op, {first, input, input}, types->result};
}

const Op* folding_op(const Op& reduction) {
  if (&reduction == &op<"sum">()) return &op<"add">();
  if (&reduction == &op<"prod">()) return &op<"multiply">();
  if (&reduction == &op<"min">()) return &op<"minimum">();
  if (&reduction == &op<"max">()) return &op<"maximum">();
  return nullptr;
}

}  // namespace plait
