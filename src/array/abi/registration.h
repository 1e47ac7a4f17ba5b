/// The engine's types as values of packed functions. Every array function is in the registry as
/// "op.<name>", and any thread may call those, or release an array's object.
///
/// The conversions here need the engine lock, as an `Array` itself does. A function that uses them
/// is made with `ffi::Lock::held`, which `register_operation` sees to. What a packed function
/// throws reaches its caller as an `ffi::Error`, and reaches Python as what it was.
#pragma once

#include <plait/ffi/function.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "array/array.h"
#include "array/number.h"
#include "base/error.h"
#include "ffi/builtin.h"

namespace plait {

/// A scalar is lent as a copy, to which a write would be lost.
inline bool takes_writes(const Array& array) { return array.is_writable() && !array.is_scalar(); }

/// It begins as a `PlaitArray` does. Its subclass destroys it, under the engine lock.
struct ArrayObject : ffi::Object {
  template <class Source>
  ArrayObject(Source&& source, void (*destroy)(::PlaitObject*))
      : flags(takes_writes(source) ? PLAIT_WRITABLE : 0), array(std::forward<Source>(source)) {
    *header() = {1, ffi::builtin_type(PLAIT_TYPE_ARRAY), destroy};
  }

  /// For one that lends its elements. Its callee seldom wants more, so the array is made on demand.
  ArrayObject(const PlaitDLTensor* elements, bool writable, Array (*make)(const ArrayObject&),
              void (*destroy)(::PlaitObject*))
      : flags(writable ? PLAIT_WRITABLE : 0), elements(elements), make_array(make) {
    *header() = {1, ffi::builtin_type(PLAIT_TYPE_ARRAY), destroy};
  }

  const uint64_t flags;
  const PlaitDLTensor* const elements = nullptr;
  Array (*const make_array)(const ArrayObject&) = nullptr;
  std::optional<Array> array;
};

/// Borrowed from the value. Null unless that is an array. This one needs no lock.
const Array* array_in(ffi::AnyView value);

/// An `Operand` that owns what it refers to.
struct OwnedOperand {
  std::variant<Array, Number> value;

  operator Operand() const {  // NOLINT(google-explicit-constructor)
    return std::visit([](const auto& held) { return Operand(held); }, value);
  }
};

template <>
struct ffi::Convert<Array> {
  static std::string name() { return "Array"; }
  static Any to(Array array);
  static std::optional<Array> from(AnyView value) {
    const Array* const array = array_in(value);
    return array != nullptr ? std::optional(*array) : std::nullopt;
  }
};

template <>
struct ffi::Convert<OwnedOperand> {
  static std::string name() { return "Array | number"; }
  static std::optional<OwnedOperand> from(AnyView value);
};

template <>
struct ffi::Convert<plait::DType> {
  static std::string name() { return "dtype"; }
  static AnyView view(plait::DType dtype);
  static std::optional<plait::DType> from(AnyView value);
};

/// As in NumPy, one int will do for a shape or for axes.
template <>
struct ffi::Convert<Dims> {
  static std::string name() { return "list[int64] | int64"; }
  static Any to(const Dims& dims);
  static std::optional<Dims> from(AnyView value);
};

/// What a signature such as "sum(a, axis, keepdims)" says. It may be a bare name.
struct OperationName {
  explicit OperationName(std::string_view signature);

  std::string name;
  ffi::Options options{.lock = ffi::Lock::held};
};

/// The name is registered as it stands.
template <class Callable>
void register_engine_function(std::string_view signature, Callable callable) {
  const OperationName operation(signature);
  ffi::register_function(operation.name, std::move(callable), operation.options, {});
}

/// Registers a function that is to run on the device of its arrays (see array/placement.h).
void register_placed(const ffi::Function& function);

template <class Callable>
void register_operation(std::string_view signature, Callable callable) {
  const OperationName operation(concat("op.", signature));
  register_placed(ffi::Function(operation.name, std::move(callable), operation.options, {}));
}

}  // namespace plait
