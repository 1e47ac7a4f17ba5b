#include "compile/cache_folder.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>

#include "base/error.h"

namespace plait::compile {
namespace {

constexpr int64_t default_limit = int64_t{256} << 20;
constexpr uid_t root = 0;

Path configured_folder(const Environment& environment) {
  if (Path chosen = environment.get("PLAIT_CACHE_DIR"); !chosen.empty()) return chosen;
  // The XDG specification has a relative path ignored.
  if (const Path base = environment.get("XDG_CACHE_HOME"); base.is_absolute())
    return base / "plait";
  if (const Path home = environment.get("HOME"); home.is_absolute()) return home / ".cache/plait";
  return {};
}

std::optional<int64_t> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "B") return 1;
  int64_t bytes = 1;
  for (const char* letter : {"K", "M", "G", "T"}) {
    bytes *= 1024;
    if (unit == letter || unit == concat(letter, "B") || unit == concat(letter, "iB")) return bytes;
  }
  return std::nullopt;
}

/// Whether another user could swap something in this folder for their own. Many systems give each
/// user a group, and let that group write.
bool lets_others_replace(const FileStatus& folder) {
  if (folder.st_uid != geteuid() && folder.st_uid != root) return true;
  if ((folder.st_mode & S_ISVTX) != 0) return false;
  return (folder.st_mode & S_IWOTH) != 0 ||
         ((folder.st_mode & S_IWGRP) != 0 && folder.st_gid != getegid());
}

bool forbids_running(const Path& folder) {
  struct statvfs system{};
  return statvfs(folder.c_str(), &system) == 0 && (system.f_flag & ST_NOEXEC) != 0;
}

}  // namespace

Path cache_folder(const Environment& environment) {
  const Path folder = configured_folder(environment);
  std::error_code error;
  const Path resolved =
      std::filesystem::weakly_canonical(std::filesystem::absolute(folder, error), error);
  return error || resolved.empty() ? folder : resolved;
}

int64_t cache_limit(const Environment& environment) {
  const std::string text = environment.get("PLAIT_CACHE_SIZE");
  if (text.empty()) return default_limit;

  int64_t count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const auto unit = bytes_in(rest);
  int64_t bytes = 0;
  if (error != std::errc() || count < 0 || !unit || __builtin_mul_overflow(count, *unit, &bytes)) {
    throw ValueError("PLAIT_CACHE_SIZE must be a size such as 1000000, 500M or 2G, not '", text,
                     "'");
  }
  return bytes;
}

void make_private_folders(const Path& folder) {
  Path made;
  for (const Path& part : folder) {
    made /= part;
    if (status_of(made)) continue;
    if (mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_file_error(made, errno);
  }
}

std::string objection_to(const Path& folder) {
  if (folder.empty()) return "neither PLAIT_CACHE_DIR nor HOME is set";
  for (Path above = folder; above.has_relative_path();) {
    above = above.parent_path();
    const auto status = status_of(above);
    if (status && lets_others_replace(*status))
      return concat("other users can write to ", above.native());
  }

  const auto status = status_of(folder);
  if (!status) return {};
  if (!S_ISDIR(status->st_mode)) return "it is not a folder";
  if (status->st_uid != geteuid()) return "another user owns it";
  if ((status->st_mode & (S_IWGRP | S_IWOTH)) != 0) return "other users can write to it";
  if ((status->st_mode & S_IWUSR) == 0 || access(folder.c_str(), W_OK) != 0)
    return "it is read-only";
  if (forbids_running(folder)) return "its file system forbids running code";
  return {};
}

}  // namespace plait::compile
