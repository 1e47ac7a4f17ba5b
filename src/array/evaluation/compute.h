/// Element-wise operations on values whose shapes and types already agree: done now if they are
/// small and their inputs are computed, and otherwise deferred.
#pragma once

#include <span>

#include "array/evaluation/rehearsal.h"
#include "array/number.h"
#include "graph/node.h"

namespace plait {

/// Whether the elements are in main memory. In a rehearsal none count as such, so that no step is
/// missed.
inline bool is_readable(const Value& value) {
  return value.node->is_in_main_memory() && Rehearsal::current() == nullptr;
}

/// `op` of `inputs`, which have the shape of `layout`, laid out as that.
Value compute(const Op& op, DType dtype, Layout layout, std::span<Value> inputs);

/// A copy of `value` as `dtype`, laid out as `layout`.
Value convert(Value value, DType dtype, Layout layout);

/// The same elements in memory of their own, with each repeated element converted only once.
Value convert(Value value, DType dtype);

/// As `convert`, unless the type is right already.
inline Value cast(Value value, DType dtype) {
  return value.dtype == dtype ? std::move(value) : convert(std::move(value), dtype);
}

/// A computed copy of `value`.
Value snapshot(Value value);

Value constant(const Number& number, DType dtype);

/// Whether `value` is all of its node, arranged as `layout` is, in memory that a second storage may
/// hold too. Storages that hold one node copy it when either is written.
bool can_adopt(const Value& value, const Layout& layout);

}  // namespace plait
