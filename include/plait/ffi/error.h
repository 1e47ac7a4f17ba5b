/// Errors as C++ exceptions. They are thrown and caught on one side of the C ABI, and cross it as
/// `PlaitError`s.
#pragma once

#include <plait/c_api.h>

#include <cstddef>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

/// Each shared library gets a copy of its own.
#define PLAIT_LOCAL [[gnu::visibility("hidden")]]

namespace plait::ffi {

/// As a default argument, it is the caller's place in the source.
struct Location {
  static constexpr Location here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file = nullptr;
  int line = 0;
};

/// A string literal as a template argument.
template <size_t size>
struct Literal {
  constexpr Literal(const char (&literal)[size]) {  // NOLINT(google-explicit-constructor)
    for (size_t i = 0; i < size; ++i) text[i] = literal[i];
  }

  char text[size]{};
};

class Error : public std::exception {
 public:
  /// `kind` names the Python exception that it becomes.
  Error(const char* kind, const std::string& message, Location where = Location::here())
      : Error(plait_error_new(kind, message.c_str(), where.file, where.line)) {}

  /// Takes over the caller's reference.
  explicit Error(PlaitError* error) : error_(error) {}

  Error(const Error& other) noexcept : std::exception(other), error_(other.share()) {}
  Error& operator=(const Error&) = delete;
  ~Error() override { plait_release(&error_->header); }

  const char* what() const noexcept override { return error_->message; }
  std::string_view kind() const { return error_->kind; }
  Location where() const { return {error_->file, static_cast<int>(error_->line)}; }

  const PlaitError& raw() const { return *error_; }

  /// A new reference, for the C ABI.
  PlaitError* share() const noexcept {
    plait_retain(&error_->header);
    return error_;
  }

 private:
  PlaitError* error_;
};

template <Literal name>
struct ErrorOf : Error {
  explicit ErrorOf(const std::string& message, Location where = Location::here())
      : Error(name.text, message, where) {}
  explicit ErrorOf(PlaitError* error) : Error(error) {}
};

using ValueError = ErrorOf<"ValueError">;
using TypeError = ErrorOf<"TypeError">;
using IndexError = ErrorOf<"IndexError">;
using KeyError = ErrorOf<"KeyError">;
using OverflowError = ErrorOf<"OverflowError">;
using RuntimeError = ErrorOf<"RuntimeError">;

/// Takes over the reference, and throws the class for its kind, or else a plain `Error`.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(PlaitError* error) {
  const std::string_view kind = error->kind;
  if (kind == "ValueError" || kind == "AxisError") throw ValueError(error);
  if (kind == "TypeError") throw TypeError(error);
  if (kind == "IndexError") throw IndexError(error);
  if (kind == "KeyError") throw KeyError(error);
  if (kind == "OverflowError") throw OverflowError(error);
  if (kind == "RuntimeError") throw RuntimeError(error);
  throw Error(error);
}

/// Throws what a function of the C ABI returned, unless that is null.
inline void check(PlaitError* error) {
  if (error != nullptr) [[unlikely]] {
    throw_error(error);
  }
}

namespace detail {

/// If it is set, it makes the errors for the standard exceptions that leave this library's
/// functions. It is called inside the handler.
PLAIT_LOCAL inline PlaitError* (*translator)(const std::exception& thrown, Location) = nullptr;

inline const char* kind_of(const std::exception& thrown) {
  if (dynamic_cast<const std::bad_alloc*>(&thrown)) return "MemoryError";
  if (dynamic_cast<const std::out_of_range*>(&thrown)) return "IndexError";
  if (dynamic_cast<const std::overflow_error*>(&thrown)) return "OverflowError";
  const bool is_about_a_value = dynamic_cast<const std::invalid_argument*>(&thrown) ||
                                dynamic_cast<const std::domain_error*>(&thrown) ||
                                dynamic_cast<const std::length_error*>(&thrown) ||
                                dynamic_cast<const std::range_error*>(&thrown);
  return is_about_a_value ? "ValueError" : "RuntimeError";
}

}  // namespace detail

/// The exception that is being handled, for the C ABI. It is placed at `file` and `line` unless it
/// knows where it was thrown.
PLAIT_LOCAL [[gnu::cold, gnu::noinline]] inline PlaitError* current_error(
    const char* file = nullptr, int64_t line = 0) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return error.share();
  } catch (const std::exception& thrown) {
    if (detail::translator != nullptr)
      return detail::translator(thrown, {file, static_cast<int>(line)});
    return plait_error_new(detail::kind_of(thrown), thrown.what(), file, line);
  } catch (...) {
    return plait_error_new("RuntimeError", "an exception that is no std::exception", file, line);
  }
}

/// Runs the body of a C function, and returns what it throws.
template <class Body>
PLAIT_LOCAL PlaitError* capture_error(Body&& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

}  // namespace plait::ffi
