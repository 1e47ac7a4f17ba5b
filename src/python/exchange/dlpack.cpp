#include "python/exchange/dlpack.h"

#include <array>

#include "array/abi/dlpack.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "python/calls/definitions.h"
#include "python/exchange/exports.h"
#include "python/exchange/foreign.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

using Versioned = PlaitDLManagedTensorVersioned;
using Legacy = PlaitDLManagedTensor;

/// A capsule owns its tensor until a borrower renames it.
struct CapsuleNames {
  const char* offered;
  const char* taken;
};

template <class Tensor>
constexpr CapsuleNames names{"dltensor_versioned", "used_dltensor_versioned"};
template <>
constexpr CapsuleNames names<Legacy>{"dltensor", "used_dltensor"};

/// Of the capsule that is a borrowed array's `base`, which no other library may take.
constexpr const char* holder_name = "plait.dltensor";

/// Objects that every exchange needs. They live for ever.
struct Constants {
  nb::object method = checked(PyUnicode_InternFromString("__dlpack__"));
  nb::object device_method = checked(PyUnicode_InternFromString("__dlpack_device__"));
  nb::object version = nb::make_tuple(int{PLAIT_DL_MAJOR_VERSION}, int{PLAIT_DL_MINOR_VERSION});
  nb::object cpu = nb::make_tuple(int{PLAIT_DL_CPU}, 0);
  nb::object old_keywords = nb::make_tuple(checked(PyUnicode_InternFromString("stream")));
  nb::object keywords =
      nb::make_tuple(old_keywords[0], checked(PyUnicode_InternFromString("dl_device")),
                     checked(PyUnicode_InternFromString("copy")),
                     checked(PyUnicode_InternFromString("max_version")));
};

const Constants* constants = nullptr;

template <class Tensor>
void end_loan(Tensor* tensor) {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

/// The deleter of a tensor that stands in for one of the other kind.
template <class Outer, class Inner>
void end_both(Outer* tensor) {
  end_loan(static_cast<Inner*>(tensor->manager_ctx));
  delete tensor;
}

template <class Tensor>
void destroy_capsule(PyObject* capsule) {
  const char* name = PyCapsule_GetName(capsule);
  if (name != holder_name && PyCapsule_IsValid(capsule, names<Tensor>.offered) == 0) return;
  const nb::error_scope keep_error;
  park_if_ended([&] {
    end_loan(static_cast<Tensor*>(PyCapsule_GetPointer(capsule, name)));
    return capsule;
  });
}

template <class Tensor>
nb::object make_capsule(Tensor* tensor, const char* name = names<Tensor>.offered) {
  PyObject* capsule = PyCapsule_New(tensor, name, destroy_capsule<Tensor>);
  if (capsule == nullptr) end_loan(tensor);
  return checked(capsule);
}

/// Null if the capsule doesn't offer that kind of tensor.
template <class Tensor>
Tensor* take_from(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), names<Tensor>.offered) == 0) return nullptr;
  void* tensor = PyCapsule_GetPointer(capsule.ptr(), names<Tensor>.offered);
  checked(PyCapsule_SetName(capsule.ptr(), names<Tensor>.taken));
  return static_cast<Tensor*>(tensor);
}

/// A legacy tensor doesn't say whether it may be written, so, as in NumPy, it may not.
ManagedTensor take_tensor(nb::handle capsule) {
  if (auto* tensor = take_from<Versioned>(capsule)) return ManagedTensor(tensor);
  auto* legacy = take_from<Legacy>(capsule);
  if (legacy == nullptr) {
    throw ValueError("__dlpack__ must return an unused DLPack capsule, not ", repr_of(capsule));
  }
  return ManagedTensor(new Versioned{{PLAIT_DL_MAJOR_VERSION, PLAIT_DL_MINOR_VERSION},
                                     legacy,
                                     end_both<Versioned, Legacy>,
                                     PLAIT_DL_READ_ONLY,
                                     legacy->dl_tensor});
}

nb::object make_legacy_capsule(ManagedTensor tensor) {
  if ((tensor->flags & PLAIT_DL_READ_ONLY) != 0) {
    throw ExchangeError("a read-only array needs DLPack 1.0; ask with max_version=(1, 0)");
  }
  return make_capsule(new Legacy{tensor->dl_tensor, tensor.release(), end_both<Legacy, Versioned>});
}

std::array<int64_t, 2> to_pair(std::string_view parameter, nb::handle object) {
  if (!PyTuple_Check(object.ptr()) || PyTuple_GET_SIZE(object.ptr()) != 2) {
    throw TypeError(parameter, " must be a tuple of two ints, not ", repr_of(object));
  }
  return {to_integer(PyTuple_GET_ITEM(object.ptr(), 0)),
          to_integer(PyTuple_GET_ITEM(object.ptr(), 1))};
}

nb::object dlpack_device_of(const Array& array) {
  if (array.device() == nullptr) return constants->cpu;
  const PlaitDLDevice device = to_dlpack(array.device());
  return nb::make_tuple(device.device_type, device.device_id);
}

/// Nothing, if the borrower will see to the order itself.
std::optional<StreamNumber> borrowers_stream(const Array& array, nb::handle stream) {
  if (stream.is_none()) return legacy_default_stream;
  if (!is_cuda(array.device())) {
    throw ValueError(name_of(array.device()), " has no stream ", repr_of(stream));
  }
  if (to_integer(stream) == -1) return std::nullopt;
  return to_stream_number(stream);
}

ManagedTensor lend_to(nb::handle device, const Array& array, nb::handle stream, CopyMode mode) {
  const std::optional<StreamNumber> number = borrowers_stream(array, stream);
  const Array lent = exportable(array, "__dlpack__()");
  const auto is = [&](nb::handle candidate) {
    return to_pair("dl_device", device) == to_pair("dl_device", candidate);
  };
  if (device.is_none() || is(dlpack_device_of(array))) return to_dlpack(lent, mode, number);
  if (!is(constants->cpu) || mode == CopyMode::never) {
    throw ExchangeError("cannot lend an array on ", name_of(array.device()), " to DLPack device ",
                        repr_of(device), is(constants->cpu) ? " without a copy" : "");
  }
  ManagedTensor tensor = to_dlpack(to_device(lent, nullptr));
  tensor->flags |= PLAIT_DL_IS_COPIED;
  return tensor;
}

nb::object lend(const Array& array, nb::handle stream, nb::handle max_version, nb::handle device,
                CopyMode mode) {
  const bool is_legacy = max_version.is_none() || to_pair("max_version", max_version)[0] < 1;
  ManagedTensor tensor = lend_to(device, array, stream, mode);
  return is_legacy ? make_legacy_capsule(std::move(tensor)) : make_capsule(tensor.release());
}

/// The stream on which plait will use an object's memory, if that is a card's.
std::optional<StreamNumber> stream_for(nb::handle object) {
  if (!nb::hasattr(object, constants->device_method)) return std::nullopt;
  const nb::object place = checked(park_if_ended(
      [&] { return PyObject_CallMethodNoArgs(object.ptr(), constants->device_method.ptr()); }));
  const auto [type, ordinal] = to_pair("the result of __dlpack_device__", place);
  Device* const card = card_for({static_cast<int32_t>(type), static_cast<int32_t>(ordinal)});
  return card != nullptr ? std::optional(stream_number(*card)) : std::nullopt;
}

/// A library from before DLPack 1.0 takes no keyword but `stream`.
nb::object ask_for_capsule(nb::handle object, nb::handle stream, nb::handle device,
                           nb::handle copy) {
  const std::array arguments{object.ptr(), stream.ptr(), device.ptr(), copy.ptr(),
                             constants->version.ptr()};
  const auto ask = [&](PyObject* keywords) {
    return park_if_ended([&] {
      return PyObject_VectorcallMethod(constants->method.ptr(), arguments.data(), 1, keywords);
    });
  };
  PyObject* capsule = ask(constants->keywords.ptr());
  if (capsule == nullptr && PyErr_ExceptionMatches(PyExc_TypeError) != 0) {
    PyErr_Clear();
    capsule = ask(stream.is_none() ? nullptr : constants->old_keywords.ptr());
  }
  return checked(capsule);
}

/// Held as itself, a NumPy array's memory can become private. Through a capsule it never would.
bool is_plain_numpy(nb::handle object) {
  return PyArray_CheckExact(object.ptr()) && PyArray_ISNOTSWAPPED(as_numpy(object.ptr())) &&
         matching_dtype(PyArray_DESCR(as_numpy(object.ptr())));
}

/// The object's library is asked to bring the elements to the CPU if they are wanted `on_host`.
Array borrow(nb::handle object, bool on_host, nb::handle copy) {
  if (is_array(object)) return array_of(object);
  if (is_plain_numpy(object)) return from_numpy(object);
  return with_buffer_errors([&] {
    const std::optional<StreamNumber> stream = on_host ? std::nullopt : stream_for(object);
    const nb::object capsule = ask_for_capsule(object, stream ? nb::cast(*stream) : nb::none(),
                                               on_host ? constants->cpu.ptr() : Py_None, copy);
    return from_dlpack(take_tensor(capsule), stream.value_or(legacy_default_stream));
  });
}

Array borrow_onto(DeviceArgument device, nb::handle object, CopyMode mode) {
  const Array array = borrow(object, device.is_given && default_device() == nullptr,
                             mode == CopyMode::never ? Py_False : Py_None);
  if (!device.is_given || array.device() == default_device()) {
    return mode == CopyMode::always ? copy(array)
                                    : view_of(array, Layout(array.layout()), array.dtype());
  }
  if (mode == CopyMode::never) {
    throw ValueError("from_dlpack: an array on ", name_of(array.device()), " cannot get to ",
                     name_of(default_device()), " without a copy");
  }
  Array moved = to_device(array, default_device());
  moved.set_scalar(false);
  return moved;
}

Ref<Buffer> hold_in_capsule(std::byte* data, int64_t size, ManagedTensor tensor) {
  const bool writable = (tensor->flags & PLAIT_DL_READ_ONLY) == 0;
  return buffer_owned_by(make_capsule(tensor.release(), holder_name), data, size, writable);
}

}  // namespace

bool has_dlpack(nb::handle object) { return nb::hasattr(object.type(), constants->method); }

Array import_dlpack(nb::handle object) { return borrow(object, false, Py_None); }

StreamNumber to_stream_number(nb::handle object) {
  const int64_t number = to_integer(object);
  if (number > 0) return number;
  throw ValueError("a CUDA stream is 1 for the legacy default stream, 2 for the per-thread one, ",
                   "or a handle, not ", number);
}

void define_dlpack(nb::module_& module) {
  constants = new Constants;
  set_tensor_holder(hold_in_capsule);

  define_method(
      array_type, "__dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None)",
      "A capsule that lends the array's memory to another library's `from_dlpack`.",
      [](const Array& array, nb::handle stream, nb::handle max_version, nb::handle device,
         CopyMode mode) {
        return with_buffer_errors([&] { return lend(array, stream, max_version, device, mode); });
      });
  define_method(array_type, "__dlpack_device__(self)", "DLPack's type and number of the device.",
                [](const Array& array) { return dlpack_device_of(array); });
  define_function(module, "from_dlpack(x, /, *, device=None, copy=None)",
                  "An array that shares the memory of another library's.",
                  [](nb::handle object, DeviceArgument device, CopyMode mode) {
                    return borrow_onto(device, object, mode);
                  });
}

}  // namespace plait::python
