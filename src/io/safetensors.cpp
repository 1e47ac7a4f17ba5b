#include "io/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "array/elementwise.h"
#include "array/evaluation/evaluate.h"
#include "array/tracing/tracing.h"
#include "base/error.h"
#include "base/host.h"
#include "io/bfloat16.h"
#include "io/diagnosis.h"
#include "io/json.h"

namespace plait::io {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are copied as they lie");

using HeaderLength = uint64_t;
constexpr int64_t length_bytes = sizeof(HeaderLength);

/// Elements that change type pass through a buffer of this many, which stays in cache.
constexpr int64_t chunk_size = int64_t{1} << 17;

std::string read_text(const InputFile& file, int64_t offset, int64_t length) {
  std::string text(length, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

/// A valid length can look like the start of another format, so this is asked only after a failure.
[[noreturn]] void refuse_as_foreign(std::string_view start) {
  if (const std::optional<std::string_view> kind = guess_kind_of_file(start)) {
    throw ValueError("it is not a safetensors file, but seems to be ", *kind);
  }
  throw ValueError("it is not a safetensors file: no JSON header follows its first 8 bytes");
}

int64_t read_header_length(const InputFile& file) {
  const std::string start = read_text(file, 0, std::min(file.size(), telling_bytes));
  if (start.empty()) throw ValueError("it is empty");
  if (file.size() <= length_bytes) {
    throw ValueError("it is cut short: ", file.size(), " bytes are too few for a header");
  }
  const size_t brace = start.find_first_not_of(" \t\r\n", length_bytes);
  if (brace != std::string::npos && start[brace] != '{') refuse_as_foreign(start);

  HeaderLength length;
  std::memcpy(&length, start.data(), sizeof length);
  if (length > max_header_bytes) {
    throw ValueError("its header claims ", length, " bytes, and the limit is ", max_header_bytes);
  }
  if (std::cmp_greater(length, file.size() - length_bytes)) {
    throw ValueError("it is cut short: its header claims ", length, " bytes, but only ",
                     file.size() - length_bytes, " follow");
  }
  return static_cast<int64_t>(length);
}

void read_bfloat16(const InputFile& file, int64_t offset, float* elements, int64_t count) {
  std::vector<BFloat16> chunk;
  for (int64_t done = 0; done < count; done += chunk_size) {
    chunk.resize(std::min(chunk_size, count - done));
    file.read(offset + done * stored_bfloat16.bytes, std::as_writable_bytes(std::span(chunk)));
    std::transform(chunk.begin(), chunk.end(), elements + done,
                   [](BFloat16 element) { return static_cast<float>(element); });
  }
}

void read_elements(const InputFile& file, int64_t data_start, const HeaderEntry& entry,
                   std::byte* elements) {
  const int64_t offset = data_start + entry.place.begin;
  if (entry.type == stored_bfloat16) {
    const int64_t count = element_count(entry.shape);
    return read_bfloat16(file, offset, reinterpret_cast<float*>(elements), count);
  }
  const std::span bytes(elements, entry.place.size());
  file.read(offset, bytes);
  if (entry.type.dtype == DType::boolean) {
    // A `bool` that is neither 0 nor 1 would be undefined behaviour.
    for (std::byte& byte : bytes) byte = std::byte{byte != std::byte{0}};
  }
}

Safetensors load(const Path& path) {
  std::optional<InputFile> file;
  Header header;
  int64_t data_start = 0;
  run_unlocked([&] {
    const int64_t length = read_header_length(file.emplace(path));
    data_start = length_bytes + length;
    header = parse_header(read_text(*file, length_bytes, length), file->size() - data_start);
  });

  Safetensors contents{.arrays = {}, .metadata = std::move(header.metadata)};
  std::vector<std::byte*> destinations;
  for (const HeaderEntry& entry : header.entries) {
    const DType dtype = entry.type.dtype;
    Array array = Array::allocated(c_layout(entry.shape, itemsize(dtype)), dtype);
    destinations.push_back(array.data());
    contents.arrays.push_back({entry.name, std::move(array), entry.type});
  }
  run_unlocked([&] {
    for (const size_t position : header.data_order()) {
      read_elements(*file, data_start, header.entries[position], destinations[position]);
    }
  });
  return contents;
}

template <class Float>
void append_bfloat16(Replacement& file, const std::byte* bytes, int64_t count) {
  const auto* elements = reinterpret_cast<const Float*>(bytes);
  std::vector<BFloat16> chunk;
  for (int64_t done = 0; done < count; done += chunk_size) {
    chunk.resize(std::min(chunk_size, count - done));
    std::transform(elements + done, elements + done + chunk.size(), chunk.begin(),
                   [](Float element) { return BFloat16(element); });
    file.append(std::as_bytes(std::span(chunk)));
  }
}

void append_elements(Replacement& file, const HeaderEntry& entry, const Array& array) {
  const bool narrows = entry.type == stored_bfloat16;
  // Going by way of float32 would round twice.
  const bool from_double = narrows && array.dtype() == DType::float64;
  // This keeps its memory whatever other threads do to the array, and is a copy in name only if
  // that is packed and private already.
  const Array packed = astype(array, from_double ? DType::float64 : entry.type.dtype, Order::c);
  const std::byte* bytes = packed.data();
  const int64_t count = packed.size();
  run_unlocked([&] {
    if (from_double) return append_bfloat16<double>(file, bytes, count);
    if (narrows) return append_bfloat16<float>(file, bytes, count);
    file.append(std::span(bytes, entry.place.size()));
  });
}

HeaderEntry entry_for(const NamedArray& named) {
  const DType dtype = named.array.dtype();
  const StoredType* type = named.stored_as ? &*named.stored_as : find_stored_type(dtype);
  if (type == nullptr) {
    throw TypeError("save_safetensors: array ", quote(named.name), " is ", dtype,
                    ", which the format lacks; cast it to complex64, or view it as float64");
  }
  return {named.name, *type, named.array.shape(), {}};
}

void save(const Path& path, const Safetensors& contents) {
  Header header{.entries = {}, .metadata = contents.metadata};
  std::vector<Array> arrays;
  for (const NamedArray& named : contents.arrays) {
    arrays.push_back(concrete(named.array, "save_safetensors", Reading::number));
    header.entries.push_back(entry_for(named));
  }
  const std::string text = lay_out(header);

  std::optional<Replacement> file;
  run_unlocked([&] {
    const HeaderLength length = text.size();
    file.emplace(path).append(std::as_bytes(std::span(&length, 1)));
    file->append(std::as_bytes(std::span(text)));
  });
  evaluate(arrays);
  for (const size_t position : header.data_order()) {
    append_elements(*file, header.entries[position], arrays[position]);
    host().check_interrupt();  // A short write ends before it would have polled.
  }
  run_unlocked([&] { file->commit(); });
}

}  // namespace

Safetensors load_safetensors(const Path& path) {
  return about_file("load", path, [&] { return load(path); });
}

void save_safetensors(const Path& path, const Safetensors& contents) {
  about_file("save", path, [&] { save(path, contents); });
}

}  // namespace plait::io
