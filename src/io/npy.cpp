#include "io/npy.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "array/abi/registration.h"
#include "array/elementwise.h"
#include "array/tracing/tracing.h"
#include "base/host.h"
#include "io/diagnosis.h"
#include "io/npy_header.h"
#include "io/packed_path.h"

namespace plait::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr int64_t length_offset = magic.size() + 2;  ///< The version takes two bytes.
constexpr int newest_version = 3;

/// NumPy aligns the elements to this.
constexpr size_t header_alignment = 64;

/// The header of an array of numbers has under two thousand.
constexpr int64_t longest_header = int64_t{1} << 20;

/// Raises ValueError unless the file reaches that far.
std::string read_part(const InputFile& file, int64_t offset, int64_t length) {
  if (offset + length > file.size()) throw ValueError("it is cut short, inside its header");
  std::string text(length, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

int read_version(const InputFile& file) {
  if (file.size() == 0) throw ValueError("it is empty");
  const std::string start = read_part(file, 0, std::min(file.size(), telling_bytes));
  if (!start.starts_with(magic) && !magic.starts_with(start)) {
    const std::optional<std::string_view> kind = guess_kind_of_file(start);
    throw ValueError("it is not a .npy file", kind ? concat(", but seems to be ", *kind) : "",
                     "; write the array with numpy.save");
  }
  const std::string version = read_part(file, magic.size(), 2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > newest_version || minor != 0) {
    throw ValueError("it is in version ", major, ".", minor, " of the .npy format; plait reads 1.0",
                     " to ", newest_version, ".0");
  }
  return major;
}

/// The elements are the rest of the file.
NpyHeader read_header(const InputFile& file) {
  const int64_t width = read_version(file) == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  int64_t length = 0;
  std::memcpy(&length, read_part(file, length_offset, width).data(), width);
  if (length > longest_header) {
    throw ValueError("its header claims ", length, " bytes, and the limit is ", longest_header);
  }
  NpyHeader header = parse_npy_header(read_part(file, length_offset + width, length));
  const int64_t needed = element_count(header.shape) * itemsize(header.dtype);
  const int64_t found = file.size() - length_offset - width - length;
  if (found != needed) {
    throw ValueError(found < needed ? "it is cut short" : "it is too long", ": a ", header.dtype,
                     " array of shape ", header.shape, " takes ", needed, " bytes, but ", found,
                     " follow the header");
  }
  return header;
}

void make_native(const NpyHeader& header, std::span<std::byte> bytes) {
  if (header.dtype == DType::boolean) {
    // A `bool` that is neither 0 nor 1 would be undefined behaviour.
    for (std::byte& byte : bytes) byte = std::byte{byte != std::byte{0}};
  }
  if (!header.is_big_endian) return;
  const int64_t width = itemsize(real_dtype(header.dtype));
  for (auto part = bytes.begin(); part != bytes.end(); part += width) {
    std::reverse(part, part + width);
  }
}

Array load(const Path& path) {
  std::optional<InputFile> file;
  NpyHeader header{};
  run_unlocked([&] { header = read_header(file.emplace(path)); });
  const auto layout = header.is_fortran ? fortran_layout : c_layout;
  Array array = Array::allocated(layout(header.shape, itemsize(header.dtype)), header.dtype);
  const std::span bytes(array.data(), array.size() * itemsize(header.dtype));
  run_unlocked([&] {
    file->read(file->size() - std::ssize(bytes), bytes);
    make_native(header, bytes);
  });
  return array;
}

/// All that comes before the elements.
std::string preamble(const Array& array) {
  constexpr size_t header_offset = length_offset + sizeof(uint16_t);
  std::string text =
      concat(magic, std::string{1, 0, 0, 0}, format_npy_header(array.dtype(), array.shape()));
  text.append(header_alignment - 1 - text.size() % header_alignment, ' ') += '\n';
  const auto length = static_cast<uint16_t>(text.size() - header_offset);
  std::memcpy(text.data() + length_offset, &length, sizeof length);
  return text;
}

void save(const Path& path, const Array& array) {
  // This keeps its memory whatever other threads do to the array.
  const Array packed = copy(concrete(array, "save_npy", Reading::number), Order::c);
  const std::span<const std::byte> bytes(packed.data(), packed.size() * itemsize(packed.dtype()));
  const std::string text = preamble(packed);
  run_unlocked([&] {
    Replacement file(path);
    file.append(std::as_bytes(std::span(text)));
    file.append(bytes);
    file.commit(Replacement::Flush::if_replacing);
  });
}

[[maybe_unused]] const bool registered = [] {
  register_engine_function("io.load_npy(path)", load_npy);
  register_engine_function("io.save_npy(path, array)", save_npy);
  return true;
}();

}  // namespace

Array load_npy(const Path& path) {
  return about_file("load", path, [&] { return load(path); });
}

void save_npy(const Path& path, const Array& array) {
  about_file("save", path, [&] { save(path, array); });
}

}  // namespace plait::io
