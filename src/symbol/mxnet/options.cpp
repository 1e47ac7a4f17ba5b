#include "symbol/mxnet/options.h"

#include <algorithm>
#include <charconv>

#include "io/json.h"

namespace plait::sym::mxnet {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.ends_with('L')) text.remove_suffix(1);  // Python 2 marks its long integers.
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

std::string_view without_brackets(std::string_view text) {
  const bool has_brackets = (text.starts_with('(') && text.ends_with(')')) ||
                            (text.starts_with('[') && text.ends_with(']'));
  return has_brackets ? trimmed(text.substr(1, text.size() - 2)) : text;
}

}  // namespace

std::optional<std::string_view> Options::find(std::string_view name) const {
  const auto entry = attributes_.find(std::string(name));
  if (entry == attributes_.end() || trimmed(entry->second) == "None") return std::nullopt;
  return trimmed(entry->second);
}

void Options::malformed(std::string_view name, std::string_view expected) const {
  throw ValueError(name, " must be ", expected, ", not ", io::quote(text(name)));
}

void Options::unsupported(std::string_view name) const {
  throw Unsupported(concat(name, "=", io::quote(text(name, "None"))));
}

std::string_view Options::text(std::string_view name, std::optional<std::string_view> usual) const {
  if (const std::optional<std::string_view> found = find(name)) return *found;
  if (!usual) throw ValueError("it lacks the option ", name);
  return *usual;
}

bool Options::flag(std::string_view name, bool usual) const {
  if (!has(name)) return usual;
  const std::string_view word = text(name);
  if (word == "True" || word == "true" || word == "TRUE" || word == "1") return true;
  if (word == "False" || word == "false" || word == "FALSE" || word == "0") return false;
  malformed(name, "True or False");
}

int64_t Options::integer(std::string_view name, std::optional<int64_t> usual) const {
  if (usual && !has(name)) return *usual;
  if (const std::optional<int64_t> number = parse_number<int64_t>(text(name))) return *number;
  malformed(name, "an integer");
}

double Options::real(std::string_view name, std::optional<double> usual) const {
  if (usual && !has(name)) return *usual;
  if (const std::optional<double> number = parse_number<double>(text(name))) return *number;
  malformed(name, "a number");
}

std::vector<std::optional<int64_t>> Options::bounds(std::string_view name) const {
  std::vector<std::optional<int64_t>> items;
  for (std::string_view rest = without_brackets(text(name, "")); !rest.empty();) {
    const std::string_view item = trimmed(rest.substr(0, rest.find(',')));
    rest = rest.find(',') != std::string_view::npos ? trimmed(rest.substr(rest.find(',') + 1)) : "";
    items.push_back(parse_number<int64_t>(item));
    // A shape of Reshape's may have three codes for each axis.
    if ((!items.back() && item != "None") || std::ssize(items) > 3 * max_ndim) {
      malformed(name, "a tuple of integers");
    }
  }
  return items;
}

Dims Options::sizes(std::string_view name, const Dims& usual) const {
  Dims sizes;
  for (const std::optional<int64_t> size : bounds(name)) {
    if (!size) malformed(name, "a tuple of integers");
    sizes.push_back(*size);
  }
  return sizes.empty() ? usual : sizes;
}

}  // namespace plait::sym::mxnet
