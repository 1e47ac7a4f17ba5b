/// Joins values into a message. A type takes part by overloading `describe`.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace plait {

inline std::string_view describe(std::string_view text) { return text; }
inline std::string_view describe(const char* text) { return text; }

std::string describe(std::integral auto number) { return std::to_string(number); }

/// The shortest digits that read back as `number`.
std::string describe(double number);

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (text.append(describe(parts)), ...);
  return text;
}

/// As "512 B" or "1.5 MiB".
std::string describe_bytes(double bytes);

}  // namespace plait
