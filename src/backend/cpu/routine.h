/// An opaque operation that brings its own kernel, and so needs no place in the operation table.
/// Sorting, LAPACK and FFT are such. See array/routine.h, which adds derivatives.
#pragma once

#include <span>

#include "backend/cpu/opaque.h"

namespace plait::cpu {

class Routine : public Op {
 public:
  /// Whether `run` may throw because of what the inputs hold. Such a routine is never deferred.
  enum class Errors : uint8_t { none, from_data };

  /// Graphs refer to a routine by address, so it and its name must last as long as the process.
  Routine(std::string_view name, int arity, Errors errors = Errors::none)
      : Op{{.name = name}, Family::opaque, arity, unlisted, {}}, errors_(errors) {}
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;
  virtual ~Routine() = default;

  /// The routine that an operation is, if it is one.
  static const Routine* of(const Op& op) {
    const bool is_routine = op.family == Family::opaque && op.index == unlisted;
    return is_routine ? static_cast<const Routine*>(&op) : nullptr;
  }

  /// As `run_opaque`. It runs without the engine lock unless its estimate is very short, and not at
  /// all for an empty result.
  virtual void run(Elements result, std::span<const Elements> inputs, AxisMask axes) const = 0;

  /// Roughly what one thread would take. No element is read.
  virtual double microseconds(Elements result, std::span<const Elements> inputs) const = 0;

  Errors errors() const { return errors_; }

 private:
  Errors errors_;
};

/// Whether running an operation may raise an error that depends on the data.
inline bool may_fail(const Op& operation) {
  const Routine* const routine = Routine::of(operation);
  return routine != nullptr ? routine->errors() == Routine::Errors::from_data
                            : &operation == &op<"check_positions">();
}

}  // namespace plait::cpu
