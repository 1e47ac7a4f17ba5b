#include "symbol/names.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "base/error.h"
#include "io/json.h"
#include "symbol/limits.h"

namespace plait::sym {
namespace {

int64_t& next_number(const std::string& stem) {
  static auto& numbers = *new std::unordered_map<std::string, int64_t>;
  return numbers[stem];
}

}  // namespace

void check_name(std::string_view role, std::string_view name) {
  if (name.empty()) throw ValueError(role, " can't be empty");
  if (name.size() > max_name_bytes) {
    throw ValueError(role, " is too long: the limit is ", max_name_bytes, " bytes");
  }
  if (std::ranges::any_of(name, [](unsigned char byte) { return byte > 0x7f; })) io::to_json(name);
}

std::string automatic_name(const std::string& stem) { return concat(stem, next_number(stem)++); }

void reserve_name(std::string_view operation, std::string_view name) {
  constexpr size_t most_digits = 12;  // No process will count that far.
  const size_t start = name.rfind(operation);
  if (start == std::string_view::npos) return;
  const std::string digits(name.substr(start + operation.size()));
  if (digits.empty() || digits.size() > most_digits ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    return;
  }
  int64_t& next = next_number(std::string(name.substr(0, start + operation.size())));
  next = std::max<int64_t>(next, std::stoll(digits) + 1);
}

}  // namespace plait::sym
