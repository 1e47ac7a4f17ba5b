#include "compile/cache.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "base/text.h"
#include "compile/digest.h"
#include "compile/workspace.h"

namespace plait::compile {
namespace {

constexpr std::string_view prefix = "plait-";
constexpr std::string_view library_suffix = ".so";
constexpr std::string_view record_suffix = ".record";

std::string name_of(const std::string& digest, std::string_view suffix) {
  return concat(prefix, digest, suffix);
}

bool is_cache_name(std::string_view name) {
  if (!name.starts_with(prefix) || !is_digest(name.substr(prefix.size(), digest_length)))
    return false;
  name.remove_prefix(prefix.size() + digest_length);
  return name == library_suffix || name == record_suffix;
}

/// The folder is private now, but a file may date from a time when it was not.
std::optional<std::string> read_private_file(const Path& path) {
  const auto status = status_if_owned(path);
  if (!status || !S_ISREG(status->st_mode) || (status->st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return std::nullopt;
  }
  return read_file(path);
}

/// Nothing if an input can't be read.
std::optional<std::string> seal_of(const std::string& key, const std::string& library_digest,
                                   std::span<const std::string> inputs) {
  std::vector<std::string> facts{key, library_digest};
  for (const std::string& input : inputs) {
    auto contents = read_file(input);
    if (!contents) return std::nullopt;
    facts.push_back(input);
    facts.push_back(std::move(*contents));
  }
  return digest_of_list(facts);
}

/// Times of access are often not kept, so the time of modification stands for the last use.
void mark_used(const Path& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

struct CacheFile {
  Path path;
  int64_t bytes;
  FileTime last_use;
};

std::vector<CacheFile> cache_files_in(const Path& folder) {
  std::vector<CacheFile> files;
  for (Path& path : list_folder(folder)) {
    if (!is_cache_name(path.filename().native())) continue;
    if (const auto status = status_if_owned(path); status && S_ISREG(status->st_mode)) {
      files.push_back({std::move(path), status->st_size, to_time(status->st_mtim)});
    }
  }
  return files;
}

}  // namespace

std::optional<Path> Cache::find(const std::string& key) const {
  const Path record = folder_ / name_of(key, record_suffix);
  const std::vector<std::string> lines = split(read_private_file(record).value_or(""), '\n');
  if (lines.size() < 2) return std::nullopt;
  const std::string& seal = lines[0];
  const std::string& digest = lines[1];
  if (seal_of(key, digest, std::span(lines).subspan(2)) != seal) return std::nullopt;

  Path library = folder_ / name_of(digest, library_suffix);
  const auto contents = read_private_file(library);
  if (!contents || digest_of(*contents) != digest) return std::nullopt;
  mark_used(library);
  mark_used(record);
  return library;
}

int64_t Cache::store(const std::string& key, const Path& library,
                     const std::vector<std::string>& inputs) const {
  const auto contents = read_file(library);
  if (!contents) throw_file_error(library, ENOENT);
  const std::string digest = digest_of(*contents);
  const auto seal = seal_of(key, digest, inputs);
  if (!seal) return 0;

  std::string record = concat(*seal, "\n", digest, "\n");
  for (const std::string& input : inputs) record += concat(input, "\n");
  const Path draft = concat(library.native(), record_suffix);
  write_file(draft, record);

  std::filesystem::permissions(library, std::filesystem::perms::owner_all);
  std::filesystem::rename(library, folder_ / name_of(digest, library_suffix));
  std::filesystem::rename(draft, folder_ / name_of(key, record_suffix));
  return std::ssize(*contents) + std::ssize(record);
}

void Cache::trim(int64_t bytes) const {
  remove_workspaces(folder_, abandoned_age);
  std::vector<CacheFile> files = cache_files_in(folder_);
  std::sort(files.begin(), files.end(),
            [](const auto& a, const auto& b) { return a.last_use > b.last_use; });
  for (const CacheFile& file : files) {
    bytes -= file.bytes;
    if (bytes < 0) unlink(file.path.c_str());
  }
}

void Cache::clear() const {
  remove_workspaces(folder_, std::chrono::seconds(0));
  for (const CacheFile& file : cache_files_in(folder_)) std::filesystem::remove(file.path);
}

CacheUse Cache::use() const {
  CacheUse total;
  for (const CacheFile& file : cache_files_in(folder_)) {
    if (file.path.native().ends_with(library_suffix)) ++total.libraries;
    total.bytes += file.bytes;
  }
  return total;
}

}  // namespace plait::compile
