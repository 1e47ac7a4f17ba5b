#include "backend/gpu/elements/elements.h"

#include <algorithm>
#include <array>

#include "backend/gpu/elements/custom.h"
#include "backend/gpu/elements/functions.h"
#include "base/error.h"
#include "base/text.h"
#include "ops/typing.h"

namespace plait::gpu {

using elements::call;
using elements::has_function;
using elements::type_name;
using elements::widened;

namespace {

std::string_view function_for(const Op& op, DType typed) {
  return typed == DType::boolean && !op.on_bools.empty() ? op.on_bools : op.name;
}

const CustomSource& source_of(const Op& op) {
  const CustomSource* source = attached_source(op);
  PLAIT_INVARIANT(source != nullptr);
  return *source;
}

}  // namespace

bool has_expression(const Op& op, DType typed, DType result) {
  if (!op.is_listed()) return attached_source(op) != nullptr;
  if (op.family != Family::elementwise) return false;
  if (op.types == TypeRule::given) return true;
  const auto& kernel = op.kernel_types[index_of(typed)];
  return kernel && kernel->input == typed && kernel->result == result &&
         has_function(function_for(op, typed), widened(typed));
}

std::string ElementSource::stored_type(DType dtype) {
  return computed_type(dtype == DType::float16 ? DType::uint16 : dtype);
}

std::string ElementSource::computed_type(DType dtype) { return std::string(type_name(dtype)); }

std::string ElementSource::from_stored(DType dtype, std::string_view stored) {
  if (dtype == DType::boolean) return cast(DType::uint8, dtype, stored);
  return dtype == DType::float16 ? call(*this, "unpack", dtype, {stored}) : std::string(stored);
}

std::string ElementSource::to_stored(DType dtype, std::string_view computed) {
  return dtype == DType::float16 ? call(*this, "pack", dtype, {computed}) : std::string(computed);
}

std::string ElementSource::constant(DType dtype, int number) {
  return cast(DType::int32, dtype, std::to_string(number));
}

std::string ElementSource::expression(const Op& op, DType typed, DType result,
                                      std::span<const std::string> operands) {
  if (!op.is_listed()) return source_of(op).expression(*this, operands);
  if (op.types == TypeRule::given) return cast(typed, result, operands[0]);
  const std::string_view name = function_for(op, typed);
  if (typed != DType::float16 || has_function(name, typed)) {
    return call(*this, name, typed, operands);
  }
  const std::string wide = call(*this, name, widened(typed), operands);
  return cast(widened(result), result, wide);
}

DType ElementSource::accumulator_of(const Op& reduction, DType dtype) {
  return reduction.is_listed() ? widened(dtype) : dtype;
}

std::string ElementSource::identity(const Op& reduction, DType accumulator) {
  if (!reduction.is_listed()) return source_of(reduction).identity(*this);
  if (is_among(reduction, {"sum", "prod"})) return constant(accumulator, reduction.name == "prod");
  const bool seeks_least = is_among(reduction, {"min", "argmin"});
  return call(*this, seeks_least ? "greatest" : "least", widened(accumulator));
}

std::string ElementSource::combine(const Op& reduction, DType accumulator, std::string_view a,
                                   std::string_view b) {
  const Op* fold = reduction.is_listed() ? folding_op(reduction) : &reduction;
  PLAIT_INVARIANT(fold != nullptr);
  return expression(*fold, accumulator, accumulator, std::array{std::string(a), std::string(b)});
}

std::string ElementSource::beats(const Op& reduction, DType dtype, std::string_view a,
                                 std::string_view b) {
  const bool seeks_least = reduction.name == "argmin";
  return call(*this, seeks_least ? "beats_below" : "beats_above", widened(dtype), {a, b});
}

bool ElementSource::defines(std::string_view name) const {
  return std::ranges::find(defined_, name) != defined_.end();
}

void ElementSource::define(std::string_view name, std::string_view text) {
  if (defines(name)) return;
  defined_.emplace_back(name);
  definitions_ += text;
}

}  // namespace plait::gpu
