#include "ffi/registry.h"

#include <functional>
#include <map>
#include <mutex>
#include <utility>

namespace plait {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, Function, std::less<>> functions;
};

/// Never destroyed, since a function may belong to a host that has shut down by then.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

void register_function(Function function, bool override) {
  const std::scoped_lock lock(registry().mutex);
  const auto [entry, is_new] = registry().functions.try_emplace(function.name(), function);
  if (is_new) return;
  if (!override) throw ValueError("a function named '", function.name(), "' is already registered");
  // The old function leaves with the parameter, after the lock: releasing it may run any code.
  std::swap(entry->second, function);
}

std::optional<Function> find_function(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  const auto entry = registry().functions.find(name);
  return entry != registry().functions.end() ? std::optional(entry->second) : std::nullopt;
}

Function get_function(std::string_view name) {
  if (std::optional<Function> function = find_function(name)) return *std::move(function);
  throw ValueError("no function named '", name, "' is registered");
}

std::vector<std::string> list_functions() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::string> names;
  names.reserve(registry().functions.size());
  for (const auto& [name, function] : registry().functions) names.push_back(name);
  return names;
}

}  // namespace plait
