#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <random>
#include <tuple>

#include "base/error.h"
#include "base/host.h"

namespace plait::io {
namespace {

using Status = struct stat;

/// Even a slow disk moves this much soon enough for an interrupt to seem prompt.
constexpr size_t transfer_bytes = size_t{4} << 20;

constexpr mode_t owner_only = 0600;
constexpr mode_t left_to_umask = 0666;
constexpr mode_t permission_bits = 0777;

[[noreturn]] void fail(const Path& path, int code) {
  throw std::filesystem::filesystem_error("plait", path, {code, std::generic_category()});
}

/// Makes a system call, again if a signal cuts it short, and throws if it fails.
auto checked(const Path& path, auto call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) fail(path, errno);
    poll_interrupt();
  }
}

void expect_regular(const Path& path, const Status& status) {
  if (S_ISDIR(status.st_mode)) fail(path, EISDIR);
  if (!S_ISREG(status.st_mode)) throw ValueError("it is not a regular file");
}

/// The status of the file that is to be replaced, if there is one.
std::optional<Status> replaceable_status(const Path& path) {
  Status status;
  if (::stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || path.empty()) fail(path, errno);
    return std::nullopt;
  }
  expect_regular(path, status);
  checked(path, [&] { return ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS); });
  return status;
}

/// Unlike `canonical`, it follows a link to a file that doesn't exist yet. The result is absolute,
/// since another thread may change the working directory.
Path follow_links(const Path& path) {
  constexpr int max_links = 40;  // As in Linux.
  Path target = std::filesystem::absolute(path);
  for (int links = 0; std::filesystem::is_symlink(target); ++links) {
    if (links == max_links) fail(path, ELOOP);
    target = target.parent_path() / std::filesystem::read_symlink(target);
  }
  return target;
}

/// It leaves out the target's own name, which may already be as long as a name can be.
Path temporary_beside(const Path& target) {
  std::random_device random;
  return target.parent_path() / concat(".plait-", random(), "-", random(), ".tmp");
}

/// As far as it can: only root may give a file away, and some file systems have no permissions.
void copy_access(const Status& from, int to) {
  constexpr auto unchanged = static_cast<uid_t>(-1);
  if (::fchown(to, from.st_uid, from.st_gid) != 0) {
    std::ignore = ::fchown(to, unchanged, from.st_gid);
  }
  std::ignore = ::fchmod(to, from.st_mode & permission_bits);
}

/// Makes a rename outlast a power cut. It has already happened, so a failure can't be reported.
void sync_folder(const Path& folder) {
  const Descriptor descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (descriptor.get() >= 0) std::ignore = ::fsync(descriptor.get());
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

InputFile::InputFile(Path path) : path_(std::move(path)) {
  // Opening a pipe would otherwise wait for a writer.
  constexpr int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
  descriptor_ = Descriptor(checked(path_, [&] { return ::open(path_.c_str(), flags); }));
  Status status;
  checked(path_, [&] { return ::fstat(descriptor_.get(), &status); });
  expect_regular(path_, status);
  size_ = status.st_size;
}

void InputFile::read(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    poll_interrupt();
    const size_t wanted = std::min(bytes.size(), transfer_bytes);
    const ssize_t count =
        checked(path_, [&] { return ::pread(descriptor_.get(), bytes.data(), wanted, offset); });
    if (count == 0) throw ValueError("it was cut short while it was being read");
    offset += count;
    bytes = bytes.subspan(count);
  }
}

Replacement::Replacement(Path path) : path_(std::move(path)) {
  const std::optional<Status> old = replaceable_status(path_);
  target_ = follow_links(path_);
  temporary_ = temporary_beside(target_);
  constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  const mode_t mode = old ? owner_only : left_to_umask;
  descriptor_ = Descriptor(checked(path_, [&] { return ::open(temporary_.c_str(), flags, mode); }));
  if (old) copy_access(*old, descriptor_.get());
  is_replacing_ = old.has_value();
}

Replacement::~Replacement() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void Replacement::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    poll_interrupt();
    const size_t offered = std::min(bytes.size(), transfer_bytes);
    bytes = bytes.subspan(
        checked(path_, [&] { return ::write(descriptor_.get(), bytes.data(), offered); }));
  }
}

void Replacement::commit(Flush flush) {
  const bool flushes = flush == Flush::always || is_replacing_;
  if (flushes) checked(path_, [&] { return ::fsync(descriptor_.get()); });
  poll_interrupt();
  checked(path_, [&] { return ::rename(temporary_.c_str(), target_.c_str()); });
  temporary_.clear();
  if (flushes) sync_folder(target_.parent_path());
}

}  // namespace plait::io
