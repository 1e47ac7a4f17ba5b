/// Small files, read and written whole. A failure that is thrown is a `filesystem_error`.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plait::compile {

using Path = std::filesystem::path;
using FileStatus = struct stat;
using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

[[noreturn]] void throw_file_error(const Path& path, int error_number);

/// Nothing unless it is a regular file that can be read.
std::optional<std::string> read_file(const Path& path);

/// Makes a new file that only this user can read.
void write_file(const Path& path, std::string_view contents);

/// Follows symbolic links.
std::optional<FileStatus> status_of(const Path& path);

/// Nothing unless the path itself, be it a link or not, belongs to this user.
std::optional<FileStatus> status_if_owned(const Path& path);

FileTime to_time(const timespec& time);

/// As much of the folder as can be read, which may be nothing.
std::vector<Path> list_folder(const Path& folder);

/// The pieces that are not empty.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace plait::compile
