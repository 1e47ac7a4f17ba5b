/// A vector of plain values that holds its first few inline, so that shapes and most plans never
/// touch the heap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace plait {

template <class T, int inline_capacity>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): `SmallVector{}` must not zero `inline_`
  explicit SmallVector(int count, T value = T()) { resize(count, value); }
  explicit SmallVector(std::span<const T> values) { append(values); }
  SmallVector(std::initializer_list<T> values) { append({values.begin(), values.size()}); }
  SmallVector(const SmallVector& other) { copy(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { free(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) copy(other);
    return *this;
  }

  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) take(other);
    return *this;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](int64_t index) { return data_[index]; }
  const T& operator[](int64_t index) const { return data_[index]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }
  bool contains(const T& value) const { return std::find(begin(), end(), value) != end(); }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }

  void push_back(T value) {
    reserve(size_ + 1);
    data_[size_++] = value;
  }

  void append(std::span<const T> values) {
    reserve(size_ + static_cast<int>(values.size()));
    for (const T& value : values) data_[size_++] = value;
  }

  void resize(int count, T value = T()) {
    reserve(count);
    for (int i = size_; i < count; ++i) data_[i] = value;
    size_ = count;
  }

  void insert(int position, T value) {
    push_back(value);
    std::rotate(begin() + position, end() - 1, end());
  }

  void erase(int position) {
    std::copy(begin() + position + 1, end(), begin() + position);
    --size_;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size_ != b.size_) return false;
    for (int i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  T* inline_data() { return reinterpret_cast<T*>(inline_); }
  bool on_heap() const { return capacity_ > inline_capacity; }

  void reserve(int count) {
    if (count > capacity_) [[unlikely]] {
      grow(std::max(count, 2 * capacity_));
    }
  }

  [[gnu::noinline]] void grow(int capacity) {
    T* data = std::allocator<T>().allocate(capacity);
    std::copy(begin(), end(), data);
    free();
    data_ = data;
    capacity_ = capacity;
  }

  void free() {
    if (on_heap()) std::allocator<T>().deallocate(data_, capacity_);
  }

  void copy(const SmallVector& other) {
    // A copy of fixed length is a few moves; one of variable length is a call.
    if (sizeof inline_ <= 64 && !on_heap() && !other.on_heap()) {
      std::memcpy(inline_, other.inline_, sizeof inline_);
      size_ = other.size_;
    } else {
      clear();
      append(other);
    }
  }

  void take(SmallVector& other) {
    if (!other.on_heap()) return copy(other);
    free();
    data_ = std::exchange(other.data_, other.inline_data());
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, inline_capacity);
  }

  T* data_ = inline_data();
  int size_ = 0;
  int capacity_ = inline_capacity;
  alignas(T) std::byte inline_[inline_capacity * sizeof(T)];  // NOLINT(bugprone-sizeof-expression)
};

}  // namespace plait
