#include "ffi/errors.h"

#include <filesystem>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "ffi/builtin.h"

namespace plait::ffi {
namespace {

struct ErrorObject : PlaitError {
  ErrorObject(const char* name, const char* text, Location where, Ref<Object> cause)
      : own_kind(name != nullptr ? name : "RuntimeError"),
        own_message(text != nullptr ? text : ""),
        own_file(where.file != nullptr ? where.file : ""),
        own_origin(std::move(cause)) {
    static_cast<PlaitError&>(*this) = {new_header<ErrorObject, PlaitError>(PLAIT_TYPE_ERROR),
                                       own_kind.c_str(),
                                       own_message.c_str(),
                                       where.file != nullptr ? own_file.c_str() : nullptr,
                                       where.line,
                                       own_origin ? own_origin->header() : nullptr};
  }

  std::string own_kind;
  std::string own_message;
  std::string own_file;
  Ref<Object> own_origin;
};

/// It is made without allocating, and the first reference is never released.
PlaitError* out_of_memory() {
  static PlaitError error{
      {1, builtin_type(PLAIT_TYPE_ERROR), nullptr}, "MemoryError", "", nullptr, 0, nullptr};
  plait_retain(&error.header);
  return &error;
}

struct Thrown : Derive<Thrown, "plait.Thrown"> {
  /// The exception may hold objects of the host's, and is left alone if that has shut down.
  ~Thrown() {
    with_engine_lock([this] { delete exception; });
  }

  std::exception_ptr* const exception = new std::exception_ptr(std::current_exception());
};

const char* name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::value: return "ValueError";
    case ErrorKind::type: return "TypeError";
    case ErrorKind::index: return "IndexError";
    case ErrorKind::axis: return "AxisError";
    case ErrorKind::overflow: return "OverflowError";
    case ErrorKind::zero_division: return "ZeroDivisionError";
    case ErrorKind::memory: return "MemoryError";
    default: return "RuntimeError";
  }
}

[[maybe_unused]] const bool installed = (detail::translator = translate_exception, true);

}  // namespace

PlaitError* new_error(const char* kind, const char* message, Location where,
                      Ref<Object> origin) noexcept {
  try {
    return new ErrorObject(kind, message, where, std::move(origin));
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
}

PlaitError* translate_exception(const std::exception& thrown, Location where) noexcept {
  try {
    if (const auto* file = dynamic_cast<const std::filesystem::filesystem_error*>(&thrown)) {
      const std::string message = concat(file->path1().native(), ": ", file->code().message());
      return new_error("OSError", message.c_str(), where, make_object<Thrown>());
    }
    const auto* own = dynamic_cast<const plait::Error*>(&thrown);
    return new_error(own != nullptr ? name_of(own->kind()) : detail::kind_of(thrown), thrown.what(),
                     where, make_object<Thrown>());
  } catch (const std::exception&) {
    return out_of_memory();
  }
}

std::exception_ptr original_exception(const PlaitError& error) {
  if (error.origin == nullptr) return nullptr;
  const Thrown* const thrown = Object::from_header(error.origin)->downcast<Thrown>();
  return thrown != nullptr ? *thrown->exception : nullptr;
}

extern "C" PlaitError* plait_error_new(const char* kind, const char* message, const char* file,
                                       int64_t line) {
  return new_error(kind, message, {file, static_cast<int>(line)}, nullptr);
}

}  // namespace plait::ffi
