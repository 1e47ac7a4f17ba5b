/// An array: a view of a storage. Copying an `Array` makes another handle on the same elements.
/// Everything in this folder needs the engine lock (see base/host.h).
#pragma once

#include <optional>
#include <utility>

#include "array/storage.h"
#include "base/dtype.h"
#include "base/layout.h"

namespace plait {

class Array {
 public:
  Array(Ref<Storage> storage, Layout layout, DType dtype, bool writable = true)
      : storage_(std::move(storage)),
        layout_(std::move(layout)),
        dtype_(dtype),
        writable_(writable) {}

  /// An array with a storage of its own. `value` must cover its node.
  explicit Array(Value value)
      : Array(make_ref<Storage>(std::move(value.node)), std::move(value.layout), value.dtype) {}

  /// Computed, with undefined contents. `layout` must be packed.
  static Array allocated(Layout layout, DType dtype) {
    Ref<Node> node = Node::allocated(layout.size() * itemsize(dtype));
    return {make_ref<Storage>(std::move(node)), std::move(layout), dtype};
  }

  /// A scalar with a copy of the element at `bytes`.
  static Array scalar(const std::byte* bytes, DType dtype) {
    Ref<Node> node = Node::allocated(itemsize(dtype));
    copy_element(node->data(), bytes, dtype);
    return {make_ref<Storage>(std::move(node)), dtype};
  }

  Storage& storage() const { return *storage_; }
  const Layout& layout() const { return layout_; }
  const Dims& shape() const { return layout_.shape; }
  const Dims& strides() const { return layout_.strides; }
  int ndim() const { return layout_.ndim(); }
  int64_t size() const { return layout_.size(); }
  DType dtype() const { return dtype_; }

  bool is_writable() const { return writable_; }
  void set_writable(bool writable) { writable_ = writable; }

  /// Whether it is a 0-d array that stands for one of NumPy's scalars. Views never are.
  bool is_scalar() const { return scalar_; }
  void set_scalar(bool scalar) { scalar_ = scalar; }

  /// Whether it stands for a Python float that a transform was given, and so promotes as one does.
  bool is_weak() const { return weak_; }
  void set_weak(bool weak) { weak_ = weak; }

  /// Whether a transform is recording what is done with it (see array/tracing/tracing.h).
  bool is_traced() const { return storage_->is_traced(); }

  /// Other elements of the same storage. The caller has checked that they lie inside it.
  Array view(Layout layout) const { return view(std::move(layout), dtype_); }
  Array view(Layout layout, DType dtype) const {
    Array result(storage_, std::move(layout), dtype, writable_);
    result.borrowed_ = borrowed_;
    result.tag_ = tag_;
    return result;
  }

  /// Whether foreign code could change the elements, so that reading them can't be put off.
  bool is_shared() const { return !borrowed_ && storage_->is_shared(); }

  /// A borrowed handle doesn't count as shared, so that the steps of one statement can fuse. That
  /// statement must compute whatever it makes from the handle before it returns.
  void set_borrowed(bool borrowed) { borrowed_ = borrowed; }

  /// A mark that views inherit. By it `jit` tells an argument from the same array captured.
  uint16_t tag() const { return tag_; }
  void set_tag(uint16_t tag) { tag_ = tag; }

  /// The elements as they are now, whatever is written later. A write has to copy the storage while
  /// such a value lives, so drop it soon. Don't let a value of a shared storage outlive a
  /// statement.
  Value value() const { return {storage_->node(), layout_, dtype_}; }

  bool is_computed() const { return !storage_->node()->is_pending(); }

  /// The accelerator that it lives on, or null for the host (see array/placement.h).
  Device* device() const { return storage_->node()->device(); }

  /// Whether a short cut may read its elements this moment, with nothing to compute or to record.
  bool is_at_hand() const { return storage_->node()->is_in_main_memory() && !is_traced(); }

  /// Computes the array if need be, and returns its first element's address. That is for reading,
  /// until the next call into the engine; only a newly allocated array may be written through it.
  /// Raises TypeError if the array is traced, or on an accelerator.
  std::byte* data() const {
    if (!is_at_hand()) [[unlikely]] {
      compute();
    }
    return storage_->node()->data() + layout_.offset;
  }

 private:
  Array(Ref<Storage> storage, DType dtype)
      : storage_(std::move(storage)), dtype_(dtype), writable_(true), scalar_(true) {}

  void compute() const;

  Ref<Storage> storage_;
  Layout layout_;
  DType dtype_;
  bool writable_;
  bool scalar_ = false;
  bool borrowed_ = false;
  bool weak_ = false;
  uint16_t tag_ = 0;
};

/// NumPy's `order=`: C, Fortran, Fortran if the source is, or as near the source as possible.
enum class Order : uint8_t { c, fortran, any, keep };

/// The packed layout that a copy of `like` has in the given order.
Layout layout_like(const Array& like, DType dtype, Order order);

}  // namespace plait
