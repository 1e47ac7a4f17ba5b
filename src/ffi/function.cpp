#include "ffi/function.h"

namespace plait {

const ObjectType FunctionObject::type{"function", &Object::type};

void FunctionObject::refuse_count(size_t given, size_t most) const {
  throw TypeError(name_, ": too many arguments: expected at most ", most, ", but got ", given);
}

void FunctionObject::refuse_argument(std::span<const Any> arguments, size_t index,
                                     const std::string& expected) const {
  throw TypeError(name_, ": argument ", index + 1, ": expected ", expected, ", but got ",
                  index < arguments.size() ? arguments[index].description() : "nothing");
}

}  // namespace plait
