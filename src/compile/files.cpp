#include "compile/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

namespace plait::compile {

void throw_file_error(const Path& path, int error_number) {
  throw std::filesystem::filesystem_error("plait", path, {error_number, std::generic_category()});
}

std::optional<std::string> read_file(const Path& path) {
  const auto status = status_of(path);
  if (!status || !S_ISREG(status->st_mode)) return std::nullopt;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return std::nullopt;

  // Files under /proc claim to be empty, so the size is no guide.
  std::string contents;
  std::array<char, BUFSIZ> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    contents.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) return std::nullopt;
  return contents;
}

void write_file(const Path& path, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) throw_file_error(path, errno);
  int error = 0;
  while (!contents.empty() && error == 0) {
    const ssize_t count = write(file, contents.data(), contents.size());
    if (count >= 0) {
      contents.remove_prefix(count);
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  if (close(file) != 0 && error == 0) error = errno;
  if (error != 0) throw_file_error(path, error);
}

std::optional<FileStatus> status_of(const Path& path) {
  FileStatus status;
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

std::optional<FileStatus> status_if_owned(const Path& path) {
  FileStatus status;
  if (lstat(path.c_str(), &status) != 0 || status.st_uid != geteuid()) return std::nullopt;
  return status;
}

FileTime to_time(const timespec& time) {
  return FileTime(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

std::vector<Path> list_folder(const Path& folder) {
  std::vector<Path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator item(folder, error), end; !error && item != end;
       item.increment(error)) {
    paths.push_back(item->path());
  }
  return paths;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

}  // namespace plait::compile
