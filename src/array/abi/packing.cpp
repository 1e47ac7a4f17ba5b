/// The conversions of array/abi/registration.h.
#include <algorithm>

#include "array/abi/dlpack.h"
#include "array/abi/registration.h"
#include "array/evaluation/deferral.h"
#include "base/pooled.h"
#include "ffi/locking.h"

namespace plait {
namespace {

struct OwnedArray final : ArrayObject, Pooled<OwnedArray> {
  explicit OwnedArray(Array array) : ArrayObject(std::move(array), destroy) {}

  static void destroy(::PlaitObject* header) {
    with_engine_lock([header] {
      delete static_cast<OwnedArray*>(from_header(header));
      release_pinned_memory();
    });
  }
};

}  // namespace

const Array* array_in(ffi::AnyView value) {
  if (!value.holds(PLAIT_TYPE_ARRAY)) return nullptr;
  auto& object = static_cast<ArrayObject&>(*value.object());
  if (object.make_array != nullptr) {
    ffi::run_with_lock([&object] {
      if (!object.array) object.array = object.make_array(object);
    });
  }
  return &*object.array;
}

ffi::Any ffi::Convert<Array>::to(Array array) {
  return Ref<Object>::adopt(new OwnedArray(std::move(array)));
}

std::optional<OwnedOperand> ffi::Convert<OwnedOperand>::from(AnyView value) {
  if (const Array* array = array_in(value)) return {{*array}};
  switch (value.kind()) {
    case PLAIT_BOOL: return {{Number(value.as<bool>())}};
    case PLAIT_INT: return {{Number(value.as<int64_t>())}};
    case PLAIT_UINT: return {{Number(value.as<uint64_t>())}};
    case PLAIT_FLOAT: return {{Number(value.as<double>())}};
    default: return std::nullopt;
  }
}

ffi::AnyView ffi::Convert<DType>::view(plait::DType dtype) { return ffi::DType(to_dlpack(dtype)); }

std::optional<DType> ffi::Convert<DType>::from(AnyView value) {
  const std::optional<ffi::DType> dtype = value.try_as<ffi::DType>();
  if (!dtype) return std::nullopt;
  if (const std::optional<plait::DType> own = from_dlpack(*dtype)) return own;
  throw plait::TypeError("plait has no arrays of ", dtype->name());
}

ffi::Any ffi::Convert<Dims>::to(const Dims& dims) {
  return List::tuple(std::vector<Any>(dims.begin(), dims.end()));
}

std::optional<Dims> ffi::Convert<Dims>::from(AnyView value) {
  const std::optional<List> list = value.try_as<List>();
  Dims dims;
  for (size_t i = 0; i < (list ? list->size() : 1); ++i) {
    const AnyView item = list ? static_cast<const AnyView&>((*list)[i]) : value;
    const std::optional<int64_t> number = item.try_as<int64_t>();
    if (!number) return std::nullopt;
    dims.push_back(*number);
  }
  return dims;
}

OperationName::OperationName(std::string_view signature) {
  const auto next_word = [&signature] {
    const std::string_view word = signature.substr(0, signature.find_first_of("(,)"));
    signature.remove_prefix(
        std::min(signature.find_first_not_of("(,) ", word.size()), signature.size()));
    return std::string(word);
  };
  name = next_word();
  while (!signature.empty()) options.parameters.emplace_back(next_word());
}

}  // namespace plait
