/// Arrays as values of packed functions. Every array function is in the registry as "op.<name>".
/// Calling one, or releasing an `Any` that holds an array, needs the engine lock.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "array/array.h"
#include "ffi/any.h"

namespace plait {

struct ArrayObject final : Object {
  static const ObjectType type;
  explicit ArrayObject(Array array) : Object(type), array(std::move(array)) {}
  const Array array;
};

template <>
struct Convert<Array> {
  static std::string name() { return std::string(ArrayObject::type.key); }
  static Any to_any(Array array) { return make_ref<ArrayObject>(std::move(array)); }
  static std::optional<Array> from_any(const Any& value) {
    const auto* object = value.object<ArrayObject>();
    return object != nullptr ? std::optional(object->array) : std::nullopt;
  }
};

}  // namespace plait
