#include "io/safetensors_header.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.h"
#include "io/json.h"

namespace plait::io {
namespace {

constexpr std::string_view metadata_key = "__metadata__";

/// The format needs three levels. The rest is for fields that other writers may add.
constexpr int max_depth = 16;

constexpr StoredType plain(std::string_view name, DType dtype) {
  return {name, dtype, itemsize(dtype)};
}

constexpr std::array stored_types{
    plain("BOOL", DType::boolean),  plain("I8", DType::int8),
    plain("U8", DType::uint8),      plain("I16", DType::int16),
    plain("U16", DType::uint16),    plain("I32", DType::int32),
    plain("U32", DType::uint32),    plain("I64", DType::int64),
    plain("U64", DType::uint64),    plain("F16", DType::float16),
    plain("F32", DType::float32),   plain("F64", DType::float64),
    plain("C64", DType::complex64), stored_bfloat16,
};

std::string join(const auto& items, std::string_view separator, auto to_text) {
  std::string text;
  for (const auto& item : items) text += concat(text.empty() ? "" : separator, to_text(item));
  return text;
}

/// One array's object, as far as it has been read. Its errors leave it to the caller to name it.
struct Fields {
  std::optional<StoredType> type;
  std::optional<Dims> shape;
  std::optional<Dims> offsets;

  void set_type(JsonValue& value) {
    if (type) throw ValueError("it has two dtypes");
    for (const StoredType& known : stored_types) {
      if (value.is<std::string>() && value.as<std::string>() == known.name) type = known;
    }
    if (type) return;
    throw ValueError("its dtype is ", value, ", and plait reads only ",
                     join(stored_types, ", ", [](const StoredType& known) { return known.name; }));
  }

  HeaderEntry to_entry(const std::string& name) const {
    if (!type) throw ValueError("it has no dtype");
    if (!shape) throw ValueError("it has no shape");
    if (!offsets) throw ValueError("it has no data_offsets");
    if (offsets->size() != 2 || (*offsets)[0] > (*offsets)[1]) {
      throw ValueError("its data_offsets must be a start and an end, not ", *offsets);
    }
    check_shape(*shape, itemsize(type->dtype));
    const ByteRange place{(*offsets)[0], (*offsets)[1]};
    const int64_t bytes = element_count(*shape) * type->bytes;
    if (bytes != place.size()) {
      throw ValueError("shape ", *shape, " of ", type->name, " takes ", bytes,
                       " bytes, but its data_offsets ", *offsets, " span ", place.size());
    }
    return {name, *type, *shape, place};
  }
};

/// Builds a header from the events of its text.
class HeaderReader final : public JsonReader {
 public:
  Header header;

  void key(std::string name) override { (depth_ == in_header ? name_ : field_) = std::move(name); }

  void value(JsonValue value) override {
    const int depth = depth_;
    if (value.is<JsonValue::Object>() || value.is<JsonValue::List>()) ++depth_;
    if (depth == outside) {
      if (!value.is<JsonValue::Object>()) throw ValueError("the header is not a JSON object");
    } else if (name_ == metadata_key) {
      read_metadata(depth, value);
    } else {
      about_array([&] { read_array(depth, value); });
    }
  }

  void close() override {
    --depth_;
    if (depth_ == in_member) list_ = nullptr;
    if (depth_ == in_header && name_ != metadata_key) {
      about_array([&] { header.entries.push_back(std::exchange(fields_, {}).to_entry(name_)); });
    }
  }

 private:
  // How many objects and lists are open.
  static constexpr int outside = 0;
  static constexpr int in_header = 1;
  static constexpr int in_member = 2;

  void about_array(auto step) const {
    try {
      step();
    } catch (const ValueError& error) {
      throw ValueError("array ", quote(name_), ": ", error.what());
    }
  }

  void read_metadata(int depth, JsonValue& value) {
    if (depth == in_header) {
      if (std::exchange(has_metadata_, true)) throw ValueError(metadata_key, " appears twice");
      if (value.is<JsonValue::Object>() || value.is<JsonValue::Null>()) return;
      throw ValueError(metadata_key, " must be an object, not ", value);
    }
    if (!value.is<std::string>()) {
      throw ValueError("metadata ", quote(field_), " must be a string, not ", value);
    }
    if (!header.metadata.emplace(field_, std::move(value.as<std::string>())).second) {
      throw ValueError("metadata ", quote(field_), " appears twice");
    }
  }

  /// Passes over unknown fields, as the format's own library does.
  void read_array(int depth, JsonValue& value) {
    if (depth == in_header) {
      if (!value.is<JsonValue::Object>()) throw ValueError("it must be an object, not ", value);
    } else if (depth == in_member) {
      if (field_ == "dtype") fields_.set_type(value);
      if (field_ == "shape") start_list(fields_.shape, value);
      if (field_ == "data_offsets") start_list(fields_.offsets, value);
    } else if (list_ != nullptr) {
      extend_list(value);
    }
  }

  void start_list(std::optional<Dims>& list, const JsonValue& value) {
    if (list) throw ValueError("its ", field_, " appears twice");
    if (!value.is<JsonValue::List>()) throw ValueError(field_, " must be a list, not ", value);
    list_ = &list.emplace();
  }

  void extend_list(JsonValue& value) {
    if (!value.is<int64_t>() || value.as<int64_t>() < 0) {
      throw ValueError(field_, " must hold integers from 0 to 2**63 - 1, not ", value);
    }
    if (list_->size() == max_ndim) throw ValueError(field_, " has over ", max_ndim, " numbers");
    list_->push_back(value.as<int64_t>());
  }

  int depth_ = outside;
  std::string name_;   ///< The latest key of the header itself.
  std::string field_;  ///< The latest key inside that.
  Fields fields_;
  Dims* list_ = nullptr;  ///< The one of `fields_` that is open.
  bool has_metadata_ = false;
};

void check_names(const Header& header) {
  std::vector<std::string_view> names;
  for (const HeaderEntry& entry : header.entries) {
    if (entry.name == metadata_key) throw ValueError("an array can't be named ", metadata_key);
    names.push_back(entry.name);
  }
  std::sort(names.begin(), names.end());
  const auto repeated = std::adjacent_find(names.begin(), names.end());
  if (repeated != names.end()) throw ValueError("two arrays are named ", quote(*repeated));
}

/// With no overlap, a small file can't ask for much memory. With no gap, it can't hide another.
void check_places(const Header& header, int64_t data_bytes) {
  int64_t end = 0;
  std::string_view previous;
  for (const size_t position : header.data_order()) {
    const HeaderEntry& entry = header.entries[position];
    if (entry.place.begin < end) {
      throw ValueError("arrays ", quote(previous), " and ", quote(entry.name), " overlap");
    }
    if (entry.place.begin > end) {
      throw ValueError("no array has the ", entry.place.begin - end, " bytes before array ",
                       quote(entry.name));
    }
    end = entry.place.end;
    previous = entry.name;
  }
  if (end > data_bytes) {
    throw ValueError("it is cut short: its arrays take ", end, " bytes, but only ", data_bytes,
                     " follow the header");
  }
  if (end < data_bytes) throw ValueError("no array has its last ", data_bytes - end, " bytes");
}

/// The positions of the entries, sorted by `key`. Ties keep their order.
std::vector<size_t> order_by(const std::vector<HeaderEntry>& entries, auto key) {
  std::vector<size_t> order(entries.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return std::pair(key(entries[a]), a) < std::pair(key(entries[b]), b);
  });
  return order;
}

std::string to_member(const Metadata& metadata) {
  const auto to_pair = [](const Metadata::value_type& pair) {
    return concat(to_json(pair.first), ":", to_json(pair.second));
  };
  return concat(to_json(metadata_key), ":{", join(metadata, ",", to_pair), "}");
}

std::string to_member(const HeaderEntry& entry) {
  return concat(to_json(entry.name), R"(:{"dtype":")", entry.type.name, R"(","shape":[)",
                join(entry.shape, ",", std::identity()), R"(],"data_offsets":[)", entry.place.begin,
                ",", entry.place.end, "]}");
}

}  // namespace

const StoredType* find_stored_type(DType dtype) {
  for (const StoredType& type : stored_types) {
    if (type.dtype == dtype && type.bytes == itemsize(dtype)) return &type;
  }
  return nullptr;
}

std::vector<size_t> Header::data_order() const {
  return order_by(entries, [](const HeaderEntry& entry) {
    return std::pair(entry.place.begin, entry.place.end);
  });
}

Header parse_header(std::string_view text, int64_t data_bytes) {
  HeaderReader reader;
  read_json("the header", text, max_depth, reader);
  check_names(reader.header);
  check_places(reader.header, data_bytes);
  return std::move(reader.header);
}

std::string lay_out(Header& header) {
  check_names(header);
  int64_t end = 0;
  const auto widest_first = [](const HeaderEntry& entry) { return -entry.type.bytes; };
  for (const size_t position : order_by(header.entries, widest_first)) {
    HeaderEntry& entry = header.entries[position];
    check_shape(entry.shape, itemsize(entry.type.dtype));
    entry.place.begin = end;
    if (__builtin_add_overflow(end, element_count(entry.shape) * entry.type.bytes, &end)) {
      throw ValueError("the size of the arrays overflows 64 bits");
    }
    entry.place.end = end;
  }

  std::vector<std::string> members;
  if (!header.metadata.empty()) members.push_back(to_member(header.metadata));
  for (const HeaderEntry& entry : header.entries) members.push_back(to_member(entry));
  std::string text = concat("{", join(members, ",", std::identity()), "}");

  constexpr size_t widest_element = 8;
  text.append(-text.size() % widest_element, ' ');
  if (std::cmp_greater(text.size(), max_header_bytes)) {
    throw ValueError("the header would take ", text.size(), " bytes, and the limit is ",
                     max_header_bytes);
  }
  return text;
}

}  // namespace plait::io
