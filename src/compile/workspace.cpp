#include "compile/workspace.h"

#include <cerrno>
#include <cstdlib>

#include "base/text.h"

namespace plait::compile {
namespace {

constexpr std::string_view workspace_prefix = "plait-workspace-";
constexpr std::string_view random_part = "XXXXXX";

Path make_private_folder(const Path& parent) {
  std::string name = parent / concat(workspace_prefix, random_part);
  if (mkdtemp(name.data()) == nullptr) throw_file_error(parent, errno);
  return name;
}

void remove_folder(const Path& path) {
  std::error_code ignored;  // What stays is removed once it counts as abandoned.
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

Workspace::Workspace(const Path& parent)
    : path_(make_private_folder(parent)), removal_([this] { remove_folder(path_); }) {}

void remove_workspaces(const Path& parent, std::chrono::seconds age) {
  const auto latest = std::chrono::system_clock::now() - age;
  for (const Path& path : list_folder(parent)) {
    const std::string name = path.filename();
    const size_t length = workspace_prefix.size() + random_part.size();
    if (!name.starts_with(workspace_prefix) || name.size() != length) continue;
    const auto status = status_if_owned(path);
    if (status && S_ISDIR(status->st_mode) && to_time(status->st_mtim) <= latest)
      remove_folder(path);
  }
}

}  // namespace plait::compile
