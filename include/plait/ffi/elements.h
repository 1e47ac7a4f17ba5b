/// The elements of an array, for a routine that reads or writes them itself.
#pragma once

#include <plait/ffi/binding.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace plait::ffi {

/// As a parameter, `Elements<const float>` takes a float32 array of any library, and
/// `Elements<float>` a writable one. Neither copies it. `void` stands for any dtype.
///
/// The array is computed, and its memory stays in place for as long as this lives. Transforms can't
/// see what is done with the elements, so they refuse to lend an array that they are tracing.
template <class T>
class Elements {
  using Plain = std::remove_const_t<T>;
  static constexpr bool is_typed = !std::is_void_v<T>;

 public:
  /// A new array in C order, with undefined contents.
  static Elements empty(std::span<const int64_t> shape, DType dtype = DType::of<Plain>()) {
    const auto ndim = static_cast<int32_t>(shape.size());
    return Any::result_of(plait_array_new, dtype, shape.data(), ndim, nullptr).as<Elements>();
  }
  static Elements empty(std::initializer_list<int64_t> shape, DType dtype = DType::of<Plain>()) {
    return empty(std::span(shape.begin(), shape.size()), dtype);
  }

  Elements(Elements&& other) noexcept
      : array_(std::move(other.array_)),
        tensor_(other.tensor_),
        loan_(std::exchange(other.loan_, nullptr)) {}
  Elements& operator=(Elements other) noexcept {
    std::swap(array_, other.array_);
    std::swap(tensor_, other.tensor_);
    std::swap(loan_, other.loan_);
    return *this;
  }
  ~Elements() {
    if (loan_ != nullptr) loan_->deleter(loan_);
  }

  const PlaitDLTensor& tensor() const { return *tensor_; }
  DType dtype() const { return tensor().dtype; }
  int ndim() const { return tensor().ndim; }
  std::span<const int64_t> shape() const { return {tensor().shape, static_cast<size_t>(ndim())}; }

  /// In elements, of either sign.
  std::span<const int64_t> strides() const {
    return {tensor().strides, static_cast<size_t>(ndim())};
  }

  int64_t size() const {
    int64_t product = 1;
    for (const int64_t length : shape()) product *= length;
    return product;
  }

  /// Whether the elements lie in C order with no gaps.
  bool is_contiguous() const {
    int64_t stride = 1;
    for (int axis = ndim(); axis-- > 0; stride *= shape()[axis]) {
      if (shape()[axis] > 1 && strides()[axis] != stride) return size() == 0;
    }
    return true;
  }

  /// The first element.
  T* data() const {
    return static_cast<T*>(
        static_cast<void*>(static_cast<char*>(tensor().data) + tensor().byte_offset));
  }

  /// One index for each axis. They are not checked.
  template <std::integral... Indices>
  auto& operator()(Indices... indices) const {
    [[maybe_unused]] const int64_t* stride = tensor().strides;
    int64_t offset = 0;
    ((offset += static_cast<int64_t>(indices) * *stride++), ...);
    return data()[offset];
  }

  /// Throws ValueError unless the array is contiguous.
  T* begin() const {
    if (!is_contiguous()) throw ValueError("the array must be contiguous, in C order");
    return data();
  }
  T* end() const { return data() + size(); }

 protected:
  friend struct Convert<Elements>;

  /// Takes over a reference to the array.
  explicit Elements(const PlaitArray& array)
      : array_(Ref<Object>::adopt(Object::from_header(&array.header))), tensor_(array.elements) {}

  static bool fits(DType dtype, PlaitDLDevice device) {
    if constexpr (is_typed) {
      if (dtype != DType::of<Plain>()) return false;
    }
    return device.device_type == PLAIT_DL_CPU;
  }

  /// Null unless the elements are of this type.
  [[gnu::noinline]] static PlaitDLManagedTensorVersioned* borrow(AnyView array) {
    PlaitArrayInfo info;
    check(plait_array_info(&array.raw(), &info));
    PlaitDLManagedTensorVersioned* loan = nullptr;
    if (!fits(info.dtype, info.device)) return loan;
    check(plait_array_to_dlpack(&array.raw(), std::is_const_v<T> ? 0 : PLAIT_WRITABLE, &loan));
    return loan;
  }

  /// Gets the elements, unless the caller has lent them already. False if they are of another type.
  bool open() {
    if (tensor_ != nullptr) return fits(tensor_->dtype, tensor_->device);
    loan_ = borrow(array_);
    if (loan_ != nullptr) tensor_ = &loan_->dl_tensor;
    return loan_ != nullptr;
  }

  static bool is_aligned(const PlaitDLTensor& tensor) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
    return address % alignof(std::conditional_t<is_typed, T, char>) == 0;
  }

  static bool permits(const PlaitArray& array) {
    return std::is_const_v<T> || (array.flags & PLAIT_WRITABLE) != 0;
  }

  Ref<Object> array_;
  const PlaitDLTensor* tensor_;
  PlaitDLManagedTensorVersioned* loan_ = nullptr;
};

namespace detail {

/// Serves a parameter that is a const reference. That can't outlive the call, so it need not count.
template <class T>
struct UncountedElements : Elements<T> {
  explicit UncountedElements(const PlaitArray& array) : Elements<T>(array) {}
  UncountedElements(UncountedElements&&) noexcept = default;
  ~UncountedElements() { static_cast<void>(this->array_.detach()); }

  /// Whether the caller has lent just what is wanted, so that there is nothing to convert.
  static bool is_lent(AnyView value) {
    if (!value.holds(PLAIT_TYPE_ARRAY)) return false;
    const auto& array = *reinterpret_cast<const PlaitArray*>(value.raw().as.object);
    const PlaitDLTensor* const tensor = array.elements;
    return tensor != nullptr && Elements<T>::permits(array) &&
           Elements<T>::fits(tensor->dtype, tensor->device) && Elements<T>::is_aligned(*tensor);
  }
};

template <class T>
struct Passing<const Elements<T>&> {
  using Type = UncountedElements<T>;
};

template <class T>
inline constexpr uint64_t parameter_flags<Elements<T>> = PLAIT_WANTS_ELEMENTS;
template <class T>
inline constexpr uint64_t parameter_flags<UncountedElements<T>> = PLAIT_WANTS_ELEMENTS;

}  // namespace detail

/// It leaves as its array.
template <class T>
struct Convert<Elements<T>> {
  static std::string name() {
    std::string text = std::is_const_v<T> ? "Array" : "WritableArray";
    if constexpr (!std::is_void_v<T>)
      text += "[" + DType::of<std::remove_const_t<T>>().name() + "]";
    return text;
  }
  static AnyView view(const Elements<T>& elements) { return elements.array_; }

  template <class Result = Elements<T>>
  static std::optional<Result> from(AnyView value) {
    if (!value.holds(PLAIT_TYPE_ARRAY)) return std::nullopt;
    const auto& array = *reinterpret_cast<const PlaitArray*>(value.raw().as.object);
    if (!Elements<T>::permits(array)) return std::nullopt;
    if constexpr (std::is_same_v<Result, Elements<T>>) value.object()->retain();
    Result elements(array);
    if (!elements.open()) return std::nullopt;
    if (!Elements<T>::is_aligned(elements.tensor())) refuse_alignment(value);
    return elements;
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void refuse_alignment(AnyView value) {
    throw ValueError("the elements of " + value.description() + " are not aligned", {});
  }
};

template <class T>
struct Convert<detail::UncountedElements<T>> {
  static std::string name() { return Convert<Elements<T>>::name(); }
  static auto from(AnyView value) {
    return Convert<Elements<T>>::template from<detail::UncountedElements<T>>(value);
  }
};

}  // namespace plait::ffi
