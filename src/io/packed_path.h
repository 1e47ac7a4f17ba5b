/// A path as the argument of a packed function: text, or bytes, since it need not be UTF-8.
#pragma once

#include <plait/ffi/function.h>

#include <optional>
#include <string>

#include "base/error.h"
#include "io/file.h"

namespace plait {

template <>
struct ffi::Convert<io::Path> {
  static std::string name() { return "str | bytes"; }
  static std::optional<io::Path> from(AnyView value) {
    const std::optional<Bytes> bytes = value.try_as<Bytes>();
    const std::optional<std::string> path = bytes ? bytes->data : value.try_as<std::string>();
    if (!path) return std::nullopt;
    if (path->find('\0') != std::string::npos) {
      throw plait::ValueError("a path can't have a zero byte");
    }
    return *path;
  }
};

}  // namespace plait
