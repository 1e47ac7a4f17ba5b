#include "python/exchange/cuda_interface.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "array/abi/dlpack.h"
#include "array/creation.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/sharing.h"
#include "python/calls/dtypes.h"
#include "python/calls/parameters.h"
#include "python/exchange/dlpack.h"
#include "python/exchange/exports.h"
#include "python/exchange/foreign.h"
#include "python/ndarray/array_object.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

constexpr const char* attribute = "__cuda_array_interface__";
constexpr int version = 3;

/// A consumer keeps the exporting object alive, and says nothing when it has finished. So the loans
/// of an object end when it dies.
class Loans {
 public:
  static void add(nb::handle object, ManagedTensor loan) {
    Loans& loans = all()[object.ptr()];
    if (!loans.watcher_.is_valid()) {
      const auto end = [key = object.ptr()](nb::handle /*watcher*/) { all().erase(key); };
      loans.watcher_ = nb::weakref(object, nb::cpp_function(end));
    }
    const auto is_same = [&](const ManagedTensor& held) {
      return held->dl_tensor.data == loan->dl_tensor.data;
    };
    if (std::ranges::none_of(loans.tensors_, is_same)) loans.tensors_.push_back(std::move(loan));
  }

 private:
  /// It is never destroyed, since that would need the GIL at exit.
  static std::unordered_map<PyObject*, Loans>& all() {
    static auto* const loans = new std::unordered_map<PyObject*, Loans>;
    return *loans;
  }

  nb::object watcher_;
  std::vector<ManagedTensor> tensors_;
};

nb::dict describe_for_consumer(nb::handle object) {
  if (!is_cuda(array_of(object).device())) {
    throw_python_error(
        PyExc_AttributeError,
        concat("an array on ", name_of(array_of(object).device()), " has no ", attribute));
  }
  Array array = exportable(array_of(object), attribute);
  if (array.is_scalar()) array = copy(array);
  array.set_scalar(false);
  Export(array).make_permanent();

  // A byte stands for the array, whose strides DLPack may be unable to count.
  Layout first_byte = c_layout({1}, 1);
  first_byte.offset = array.layout().offset;
  ManagedTensor loan = to_dlpack(array.view(std::move(first_byte), DType::uint8), CopyMode::never,
                                 legacy_default_stream);
  const uintptr_t address =
      array.size() > 0 ? reinterpret_cast<uintptr_t>(loan->dl_tensor.data) : 0;
  Loans::add(object, std::move(loan));

  const bool is_in_c_order = is_c_contiguous(array.layout(), itemsize(array.dtype()));
  nb::dict interface;
  interface["shape"] = to_tuple(array.shape());
  interface["typestr"] = numpy_dtype(array.dtype()).attr("str");
  interface["descr"] = numpy_dtype(array.dtype()).attr("descr");
  interface["data"] = nb::make_tuple(address, !array.is_writable());
  interface["strides"] = is_in_c_order ? nb::none() : to_tuple(array.strides());
  interface["stream"] = legacy_default_stream;  // Any other might not outlive the array.
  interface["version"] = version;
  return interface;
}

/// What a producer says of its array.
class Description {
 public:
  explicit Description(nb::object entries) : entries_(std::move(entries)) {
    if (!PyDict_Check(entries_.ptr())) {
      throw TypeError(attribute, " must be a dict, not ", repr_of(entries_));
    }
    if (!optional("mask").is_none()) throw ExchangeError("plait has no masked arrays");
  }

  DType dtype() const {
    const nb::object type = import_from("numpy", "dtype")(required("typestr"));
    const auto* descriptor = reinterpret_cast<const PyArray_Descr*>(type.ptr());
    const std::optional<DType> own = matching_dtype(descriptor);
    if (own && PyArray_ISNBO(descriptor->byteorder)) return *own;
    throw ExchangeError("plait has no ", repr_of(type));
  }

  Layout layout(DType dtype) const {
    const Dims shape = to_dims(required("shape"));
    check_shape(shape, itemsize(dtype));
    if (optional("strides").is_none()) return c_layout(shape, itemsize(dtype));
    const Dims strides = to_dims(optional("strides"));
    if (strides.size() == shape.size()) return {shape, strides};
    throw ValueError(attribute, ": the strides ", strides, " don't fit the shape ", shape);
  }

  std::byte* address() const { return reinterpret_cast<std::byte*>(to_integer(data()[0])); }
  bool is_writable() const { return !to_bool(data()[1]); }

  /// A producer that names none may predate version 3, as PyTorch does, and have work on any.
  StreamNumber stream() const {
    return optional("stream").is_none() ? cuda::every_stream : to_stream_number(optional("stream"));
  }

 private:
  nb::object optional(const char* key) const { return entries_.attr("get")(key); }

  nb::object required(const char* key) const {
    nb::object value = optional(key);
    if (value.is_none()) throw ValueError(attribute, " has no '", key, "'");
    return value;
  }

  nb::object data() const { return required("data"); }

  nb::object entries_;
};

Array borrow(nb::handle owner, const Description& description) {
  const DType dtype = description.dtype();
  Layout layout = description.layout(dtype);
  const bool writable = description.is_writable();
  if (layout.size() == 0) {
    // With no address, nothing says which card it is on.
    const OnDevice there(is_cuda(default_device()) ? default_device() : &first_card());
    Array nothing = empty(layout.shape, dtype);
    nothing.set_writable(writable);
    return nothing;
  }
  const ByteRange range = byte_range(layout, itemsize(dtype));
  layout.offset = -range.begin;
  std::byte* const first = description.address() + range.begin;
  const StreamNumber stream = description.stream();
  Ref<Buffer> memory = buffer_owned_by(nb::borrow(owner), first, range.size(), writable);
  return take_over(card_holding(first), std::move(memory), std::move(layout), dtype, writable,
                   stream);
}

}  // namespace

PyObject* get_cuda_interface(PyObject* self, void* /*closure*/) {
  return guarded([self] { return describe_for_consumer(self); });
}

std::optional<Array> import_cuda_interface(nb::handle object) {
  static const nb::handle name = PyUnicode_InternFromString(attribute);
  PyObject* const entries =
      park_if_ended([&] { return PyObject_GetAttr(object.ptr(), name.ptr()); });
  if (entries == nullptr && PyErr_ExceptionMatches(PyExc_AttributeError) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  return with_buffer_errors([&] { return borrow(object, Description(checked(entries))); });
}

}  // namespace plait::python
