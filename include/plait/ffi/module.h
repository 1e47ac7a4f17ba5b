/// Shared libraries of functions and classes, which C, C++ and Python can load.
///
///     PLAIT_MODULE(module) { module.def("add", add); }
#pragma once

#include <plait/ffi/function.h>

#include <string>
#include <utility>
#include <vector>

namespace plait::ffi {

/// What a module gives to those who load it.
class Exports {
 public:
  template <Callable Body>
  Exports& def(const std::string& name, Body callable, const Options& options = {},
               Location where = Location::here()) {
    return set(name, Function(name, std::move(callable), options, where));
  }

  Exports& set(const std::string& name, Any value) {
    names_.emplace_back(name);
    values_.push_back(std::move(value));
    return *this;
  }

  Map map() const { return {names_, values_}; }

 private:
  std::vector<Any> names_;
  std::vector<Any> values_;
};

/// A module's functions and other values, by name. It stays loaded for as long as the process
/// lives.
inline Map load_module(const std::string& path) {
  return Any::result_of(plait_load_module, path.c_str()).as<Map>();
}

namespace detail {

template <void (*define)(Exports&)>
PlaitError* initialize_module(PlaitValue* result) noexcept {
  return capture_error([result] {
    Exports exports;
    define(exports);
    *result = Any(exports.map()).detach();
  });
}

}  // namespace detail
}  // namespace plait::ffi

/// Begins the function that fills in a module's `Exports`. It runs once, when the module is first
/// loaded, and what it throws reaches the loader.
#define PLAIT_MODULE(exports) PLAIT_MODULE_AT(plait_module, exports)

#define PLAIT_MODULE_AT(symbol, exports)                         \
  static void define_##symbol(::plait::ffi::Exports&);           \
  extern "C" PLAIT_EXPORT const PlaitModule symbol{              \
      {PLAIT_ABI_MAJOR, PLAIT_ABI_MINOR},                        \
      ::plait::ffi::detail::initialize_module<define_##symbol>}; \
  static void define_##symbol([[maybe_unused]] ::plait::ffi::Exports& exports)
