/// What the transforms of packed functions share. They are in the registry as "transform.<name>".
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/host.h"
#include "transform/packed_tree.h"

namespace plait {

/// A function of any arguments that runs `body` on a list of them, under the engine lock. `body`
/// may own arrays, since it is destroyed under the lock too.
template <class Body>
ffi::Function transformed_function(const std::string& name, Body body) {
  const std::shared_ptr<Body> owned(new Body(std::move(body)), [](Body* dropped) {
    with_engine_lock([dropped] { delete dropped; });
  });
  const auto call = [owned](ffi::Arguments arguments) {
    return (*owned)(std::vector<ffi::Any>(arguments.begin(), arguments.end()));
  };
  return {name, call, {.lock = ffi::Lock::held}, {}};
}

/// As "grad(loss)".
inline std::string transformed_name(std::string_view transform, const ffi::Function& function) {
  return concat(transform, "(", function.name(), ")");
}

inline ffi::Any call_with(const ffi::Function& function, const ffi::Any& arguments) {
  return function.call(arguments.as<ffi::List>().items());
}

}  // namespace plait
