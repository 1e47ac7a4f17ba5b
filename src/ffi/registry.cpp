/// The process's functions by name. Any thread may use it, during static initialisation too.
#include <plait/ffi/function.h>

#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "base/text.h"

namespace plait::ffi {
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

void add(const char* name, Function function, bool replace) {
  const std::scoped_lock lock(registry().mutex);
  const auto [entry, is_new] = registry().functions.try_emplace(name, function);
  if (is_new) return;
  if (!replace) throw ValueError(concat("a function named '", name, "' is already registered"), {});
  // The old function leaves with the parameter, after the lock: releasing it may run any code.
  std::swap(entry->second, function);
}

}  // namespace

extern "C" {

PlaitError* plait_register_function(const char* name, const PlaitFunction* function, int replace) {
  return capture_error([&] { add(name, Function(function), replace != 0); });
}

PlaitError* plait_find_function(const char* name, PlaitValue* result) {
  const std::scoped_lock lock(registry().mutex);
  const auto entry = registry().functions.find(std::string_view(name));
  *result = entry != registry().functions.end() ? Any(entry->second).detach() : PlaitValue{};
  return nullptr;
}

PlaitError* plait_list_functions(PlaitValue* result) {
  return capture_error([&] {
    std::vector<Any> names;
    const std::scoped_lock lock(registry().mutex);
    for (const auto& [name, function] : registry().functions) names.emplace_back(name);
    *result = Any(List(names)).detach();
  });
}

PlaitError* plait_call_registered(const char* name, const PlaitValue* arguments, int32_t count,
                                  PlaitValue* result) {
  return capture_error(
      [&] { check(plait_call(&get_function(name).raw(), arguments, count, result)); });
}

}  // extern "C"
}  // namespace plait::ffi
