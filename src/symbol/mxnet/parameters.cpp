#include "symbol/mxnet/parameters.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/host.h"
#include "io/bfloat16.h"
#include "io/json.h"

namespace plait::sym::mxnet {
namespace {

// A record of version 0 has no mark, and starts with its number of axes.
constexpr uint32_t version_1 = 0xF993FAC8;
constexpr uint32_t version_2 = 0xF993FAC9;
constexpr uint32_t version_3 = 0xF993FACA;

constexpr int32_t dense_storage = 0;
constexpr int32_t bfloat16_number = 12;

struct Record {
  Dims shape;
  DType dtype;
  bool is_bfloat16;
  int64_t offset;
};

struct Entry {
  std::string name;
  std::optional<Record> record;  ///< MXNet can save an array that was never given a shape.
};

class Scanner {
 public:
  explicit Scanner(const Source& source) : source_(source) {}

  std::vector<Entry> scan() {
    skip(parameters_magic.size() + sizeof(uint64_t));
    const auto count = next<uint64_t>();
    if (count > max_arrays) {
      throw ValueError("it claims ", count, " arrays, and the limit is ", max_arrays);
    }
    std::vector<Entry> entries;
    while (entries.size() < count) {
      poll_interrupt();
      part_ = concat("array ", entries.size());
      entries.push_back({concat(entries.size()), next_record()});
    }
    part_ = "the list of names";
    read_names(entries);
    if (offset_ < source_.size) {
      throw ValueError("it has ", source_.size - offset_, " more bytes after its end");
    }
    return entries;
  }

 private:
  /// Returns where the bytes start.
  int64_t skip(uint64_t count) {
    if (std::cmp_greater(count, source_.size - offset_)) {
      throw ValueError("it is cut short: ", part_, " needs ", count, " bytes from byte ", offset_,
                       ", but the file has ", source_.size);
    }
    return std::exchange(offset_, offset_ + static_cast<int64_t>(count));
  }

  template <class T>
  T next() {
    T value;
    source_.read(skip(sizeof value), std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  std::optional<Dims> next_shape() {
    const auto mark = next<uint32_t>();
    const bool is_marked = mark >= version_1 && mark <= version_3;
    if (!is_marked && mark > max_ndim) {
      throw ValueError(part_, " is damaged, or of a version newer than MXNet 1.9's");
    }
    if (mark >= version_2 && next<int32_t>() != dense_storage) {
      throw ValueError(part_, " is sparse, and only dense arrays are supported");
    }
    const int64_t ndim = is_marked ? next<int32_t>() : static_cast<int32_t>(mark);
    if (ndim == -1 || (ndim == 0 && mark != version_3)) return std::nullopt;
    if (ndim < 0 || ndim > max_ndim) throw ValueError(part_, " claims ", ndim, " axes");
    Dims shape;
    while (shape.size() < ndim) shape.push_back(is_marked ? next<int64_t>() : next<uint32_t>());
    return shape;
  }

  std::optional<Record> next_record() {
    const std::optional<Dims> shape = next_shape();
    if (!shape) return std::nullopt;
    skip(2 * sizeof(int32_t));  // The device that it was on.
    const auto number = next<int32_t>();
    const std::optional<DType> dtype = dtype_numbered(number);
    if (!dtype) throw ValueError(part_, " has the unknown type ", number);
    try {
      check_shape(*shape, itemsize(*dtype));
    } catch (const ValueError&) {
      throw ValueError(part_, " has the impossible shape ", *shape);
    }
    const bool is_bfloat16 = number == bfloat16_number;
    const int64_t width = is_bfloat16 ? int64_t{sizeof(io::BFloat16)} : itemsize(*dtype);
    return Record{*shape, *dtype, is_bfloat16, skip(element_count(*shape) * width)};
  }

  std::string next_name() {
    const auto length = next<uint64_t>();
    if (length > max_name_bytes) {
      throw ValueError("a name claims ", length, " bytes, and the limit is ", max_name_bytes);
    }
    std::string name(length, '\0');
    source_.read(skip(length), std::as_writable_bytes(std::span(name)));
    io::to_json(name);  // It must be UTF-8.
    const bool has_role = name.starts_with("arg:") || name.starts_with("aux:");
    return has_role ? name.substr(name.find(':') + 1) : name;
  }

  void read_names(std::vector<Entry>& entries) {
    const auto count = next<uint64_t>();
    if (count == 0) return;
    if (count != entries.size()) {
      throw ValueError("it has ", entries.size(), " arrays, but ", count, " names");
    }
    for (Entry& entry : entries) entry.name = next_name();
  }

  const Source& source_;
  int64_t offset_ = 0;
  std::string part_ = "the header";
};

void read_elements(const Source& source, const Record& record, std::byte* elements) {
  const int64_t count = element_count(record.shape);
  if (record.is_bfloat16) {
    std::vector<io::BFloat16> narrow(count);
    source.read(record.offset, std::as_writable_bytes(std::span(narrow)));
    std::ranges::transform(narrow, reinterpret_cast<float*>(elements),
                           [](io::BFloat16 element) { return static_cast<float>(element); });
    return;
  }
  const std::span bytes(elements, count * itemsize(record.dtype));
  source.read(record.offset, bytes);
  if (record.dtype != DType::boolean) return;
  // A `bool` that is neither 0 nor 1 would be undefined behaviour.
  for (std::byte& byte : bytes) byte = std::byte{byte != std::byte{0}};
}

}  // namespace

std::optional<DType> dtype_numbered(int64_t number) {
  using enum DType;
  constexpr std::array dtypes{float32, float64, float16, uint8,  int32,  int8,   int64,
                              boolean, int16,   uint16,  uint32, uint64, float32};
  return number >= 0 && number < std::ssize(dtypes) ? std::optional(dtypes[number]) : std::nullopt;
}

Bindings read_parameters(const Source& source) {
  std::vector<Entry> entries;
  run_unlocked([&] { entries = Scanner(source).scan(); });

  Bindings parameters;
  std::vector<std::pair<const Record*, std::byte*>> destinations;
  for (const auto& [name, record] : entries) {
    if (!record) continue;
    const DType dtype = record->dtype;
    const Array array = Array::allocated(c_layout(record->shape, itemsize(dtype)), dtype);
    if (!parameters.emplace(name, array).second) {
      throw ValueError("it has two arrays named ", io::quote(name));
    }
    destinations.emplace_back(&*record, array.data());
  }
  run_unlocked([&] {
    for (const auto& [record, elements] : destinations) read_elements(source, *record, elements);
  });
  return parameters;
}

}  // namespace plait::sym::mxnet
