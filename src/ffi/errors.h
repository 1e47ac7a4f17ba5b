/// How the core's exceptions cross the C ABI and come out as themselves.
#pragma once

#include <plait/ffi/object.h>

#include <exception>

namespace plait::ffi {

/// As `plait_error_new`, for an error that stands for `origin`.
PlaitError* new_error(const char* kind, const char* message, Location where,
                      Ref<Object> origin) noexcept;

/// The error for the exception that is being handled, which it keeps as its origin. It is the
/// `detail::translator` of plait's own libraries.
PlaitError* translate_exception(const std::exception& thrown, Location where) noexcept;

/// What `translate_exception` made this error from, or null.
std::exception_ptr original_exception(const PlaitError& error);

}  // namespace plait::ffi
