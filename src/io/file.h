/// Reading files, and replacing them atomically. A failure of the operating system is thrown as a
/// `std::filesystem::filesystem_error` with the path that the user gave. Nothing here needs the
/// engine lock, and long transfers poll for interrupts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <utility>

namespace plait::io {

using Path = std::filesystem::path;

/// Owns a file descriptor. A negative one stands for none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// The errors of its own are ValueErrors that leave it to the caller to name the file.
class InputFile {
 public:
  /// Refuses a pipe or a device, whose size can't be checked against what a header claims.
  explicit InputFile(Path path);

  /// As it was when the file was opened.
  int64_t size() const { return size_; }

  /// Fills `bytes`, or raises if the file has shrunk.
  void read(int64_t offset, std::span<std::byte> bytes) const;

 private:
  Path path_;
  Descriptor descriptor_;
  int64_t size_;
};

/// The next contents of a file, which gather in a temporary file beside it. Unless `commit`
/// succeeds, the folder is left as it was.
///
/// As with writing in place, a symbolic link is followed, a read-only file is refused, and the file
/// keeps its permissions and, where the system allows, its owner.
class Replacement {
 public:
  /// Raises ValueError for a pipe or a device, which renaming would destroy.
  explicit Replacement(Path path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void append(std::span<const std::byte> bytes);

  /// For code that does its own writing. It stays open, and this object's to close.
  int descriptor() const { return descriptor_.get(); }

  /// Waiting for the disk takes far longer than writing a small file.
  enum class Flush : uint8_t { always, if_replacing };

  /// Puts the contents on disk, and then under the file's name.
  void commit(Flush flush = Flush::always);

 private:
  Path path_;
  Path target_;     ///< Where the links lead.
  Path temporary_;  ///< Empty once it has been renamed.
  Descriptor descriptor_;
  bool is_replacing_ = false;
};

}  // namespace plait::io
