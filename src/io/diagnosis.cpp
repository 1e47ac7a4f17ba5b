#include "io/diagnosis.h"

#include <array>

namespace plait::io {
namespace {

struct Impostor {
  std::string_view start;
  std::string_view kind;
};

constexpr std::array<Impostor, 10> impostors{{
    {"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the file itself"},
    {"\x93NUMPY", "a NumPy .npy file"},
    {"PK\x03\x04", "a zip archive, such as a NumPy .npz file or a PyTorch checkpoint"},
    {"\x80\x02", "a pickle, such as an old PyTorch checkpoint"},
    {"\x80\x04", "a pickle"},
    {"\x89HDF", "an HDF5 file"},
    {"\x1f\x8b", "compressed with gzip"},
    {"GGUF", "a GGUF file"},
    {"<", "HTML or XML, such as the error page of a failed download"},
    {"{", "JSON, such as the index of a model in several files"},
}};

}  // namespace

std::optional<std::string_view> guess_kind_of_file(std::string_view start) {
  for (const Impostor& impostor : impostors) {
    if (start.starts_with(impostor.start)) return impostor.kind;
  }
  return std::nullopt;
}

}  // namespace plait::io
