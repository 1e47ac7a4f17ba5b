/// The small functions that a loop's kernel calls to move elements and to fold them. Each is added
/// to the kernel's definitions when its name is first asked for.
#pragma once

#include <string>

#include "backend/gpu/elements/elements.h"

namespace plait::gpu {

/// Neighbouring elements in memory, which are moved `unit` bytes at a time.
struct Transfer {
  DType dtype;
  int count;
  int unit;
};

/// `void (Computed* values, GLOBAL const char* from)`
std::string load_function(ElementSource& elements, Transfer transfer);

/// `void (const Computed* values, GLOBAL char* to)`
std::string store_function(ElementSource& elements, Transfer transfer);

/// `Computed (int64_t low, int64_t high)`, for the words in which an element was passed.
std::string constant_function(ElementSource& elements, DType dtype);

/// A reduction's accumulator. That of `argmin` or `argmax` has a `key` and a `position`.
class Accumulator {
 public:
  /// Its names are made from `step`, since those of users' reductions may clash.
  Accumulator(ElementSource& elements, const Op& reduction, DType dtype, int step);

  const std::string& type() const { return type_; }

  std::string identity() const { return type_ + "_identity()"; }

  std::string merge(std::string_view a, std::string_view b) const;

  /// Of one element, in an arg-reduction.
  std::string of(std::string_view element, std::string_view position) const;

  /// `void (Accumulator* values, IN_SHARED Bits128* scratch, uint32_t step, uint32_t span)`, which
  /// all `threads` of a block must call. It merges each of `count` values among the threads that
  /// lie a multiple of `step` apart in one aligned `span`, and gives all of them the result.
  std::string join_function(const Traits& traits, int count, int threads) const;

 private:
  std::string plain_definition(const Op& reduction, DType dtype) const;
  std::string contest_definition(const Op& reduction, DType dtype) const;

  ElementSource& elements_;
  bool has_position_;
  std::string type_;
};

}  // namespace plait::gpu
