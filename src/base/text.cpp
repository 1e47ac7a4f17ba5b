#include "base/text.h"

#include <array>
#include <charconv>

namespace plait {
namespace {

template <class... Format>
std::string digits(double number, Format... format) {
  std::array<char, 48> text{};
  char* end = std::to_chars(text.data(), text.data() + text.size(), number, format...).ptr;
  return {text.data(), end};
}

}  // namespace

std::string describe(double number) { return digits(number); }

std::string describe_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return concat(digits(bytes, std::chars_format::fixed, unit == 0 ? 0 : 1), " ", units[unit]);
}

}  // namespace plait
