/// Users' errors, named after the Python exceptions that they become, and checks of our own
/// invariants.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "base/text.h"

namespace plait {

enum class ErrorKind : uint8_t {
  value,
  type,
  index,
  axis,
  overflow,
  zero_division,
  memory,
  runtime
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// An error whose message is its arguments, joined.
template <ErrorKind kind_of_error>
struct ErrorOf : Error {
  template <class... Parts>
  [[gnu::cold, gnu::noinline]] explicit ErrorOf(const Parts&... parts)
      : Error(kind_of_error, concat(parts...)) {}
};

using ValueError = ErrorOf<ErrorKind::value>;
using TypeError = ErrorOf<ErrorKind::type>;
using IndexError = ErrorOf<ErrorKind::index>;
using AxisError = ErrorOf<ErrorKind::axis>;
using OverflowError = ErrorOf<ErrorKind::overflow>;
using ZeroDivisionError = ErrorOf<ErrorKind::zero_division>;
using MemoryError = ErrorOf<ErrorKind::memory>;
using RuntimeError = ErrorOf<ErrorKind::runtime>;

[[noreturn]] void invariant_failed(const char* condition, const char* file, int line);

}  // namespace plait

/// Guards against a fault in plait, never against bad input. It stays on in release builds.
#define PLAIT_INVARIANT(condition) \
  ((condition) ? void() : ::plait::invariant_failed(#condition, __FILE__, __LINE__))
