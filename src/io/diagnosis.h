/// Helps the readers of formats to say which file is wrong, and what it may be instead.
#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "io/file.h"
#include "io/json.h"

namespace plait::io {

/// Enough of a file's start for `guess_kind_of_file`.
inline constexpr int64_t telling_bytes = 64;

/// As "a pickle", for the kinds of file that are often found under the name of a model.
std::optional<std::string_view> guess_kind_of_file(std::string_view start);

/// Puts the file's name in front of the ValueErrors that `work` raises.
auto about_file(std::string_view verb, const Path& path, auto work) {
  try {
    return work();
  } catch (const ValueError& error) {
    throw ValueError("cannot ", verb, " ", quote(path.native(), PATH_MAX), ": ", error.what());
  }
}

}  // namespace plait::io
