/// An operation that doesn't fuse, defined in one place: its kernel and its derivatives.
///
/// A subclass has one static instance, which is called through `primitive` (array/primitive.h) with
/// up to `max_arity` inputs. It takes any number of leading batch axes, on all its operands alike,
/// and that gives it `vmap`: so its kernel finds its own axes from the end, or from `axes`. A
/// routine with several results packs them into one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "array/array.h"
#include "backend/cpu/routine.h"

namespace plait {

class Routine : public cpu::Routine {
 public:
  using cpu::Routine::Routine;

  /// How an array changes. Nothing means zero.
  using Change = std::optional<Array>;

  /// One call, as its derivatives see it.
  struct Call {
    std::vector<Array> inputs;
    Array result;
    AxisMask axes;
  };

  // The rules are written with array functions, so that they can be transformed in their turn. With
  // no rules, differentiating a floating result raises TypeError.

  /// The tangent of the result, from those of the inputs, of which at least one has one. It must be
  /// linear in them.
  virtual Change tangent(const Call& /*call*/, std::span<const Change> /*tangents*/) const;

  /// The cotangent of one input (see transform/derivatives.h for complex ones). If this returns
  /// nothing, it is found by transposing `tangent`.
  virtual Change cotangent(const Call& /*call*/, int /*input*/, const Array& /*cotangent*/) const {
    return std::nullopt;
  }
};

}  // namespace plait
