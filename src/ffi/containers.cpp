/// Strings, lists and maps.
#include <algorithm>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ffi/builtin.h"

namespace plait::ffi {
namespace {

struct StringObject : PlaitString {
  StringObject(int32_t type, std::string_view text) : own(text) {
    static_cast<PlaitString&>(*this) = {new_header<StringObject, PlaitString>(type), own.c_str(),
                                        own.size()};
  }

  std::string own;
};

struct ListObject : PlaitList {
  ListObject(int32_t type, const PlaitValue* given, size_t count) {
    own.reserve(count);
    for (size_t i = 0; i < count; ++i) own.emplace_back(AnyView(given[i]));
    static_cast<PlaitList&>(*this) = {new_header<ListObject, PlaitList>(type),
                                      detail::raw(own.data()), count};
  }

  std::vector<Any> own;
};

std::optional<std::string_view> string_in(AnyView value) {
  return value.try_as<std::string_view>();
}

std::optional<std::string_view> bytes_in(AnyView value) {
  return detail::text_in(value, PLAIT_BYTES_VIEW, PLAIT_TYPE_BYTES);
}

/// The payload of a value that is compared as it stands.
uint64_t bits_of(AnyView value) {
  const PlaitDLDataType dtype = value.raw().as.dtype;
  if (value.kind() == PLAIT_DTYPE)
    return dtype.code | dtype.bits << 8 | uint64_t{dtype.lanes} << 16;
  return value.is_none() ? 0 : value.raw().as.unsigned_integer;
}

/// Text and lists are keys by their contents, and other objects by their identity.
struct KeyHash {
  size_t operator()(AnyView key) const {
    if (const auto text = string_in(key)) return std::hash<std::string_view>()(*text);
    if (const auto bytes = bytes_in(key)) return std::hash<std::string_view>()(*bytes);
    const std::optional<List> list = key.try_as<List>();
    if (!list) return bits_of(key);
    constexpr size_t odd_multiplier = 1000003;
    size_t hash = 0;
    for (const Any& item : *list) hash = hash * odd_multiplier + (*this)(item);
    return hash;
  }
};

struct KeyEquality {
  bool operator()(AnyView a, AnyView b) const {
    if (const auto text = string_in(a)) return text == string_in(b);
    if (const auto bytes = bytes_in(a)) return bytes == bytes_in(b);
    const std::optional<List> first = a.try_as<List>();
    const std::optional<List> second = b.try_as<List>();
    if (!first || !second) return a.kind() == b.kind() && bits_of(a) == bits_of(b);
    return std::equal(first->begin(), first->end(), second->begin(), second->end(), *this);
  }
};

struct MapObject : PlaitMap {
  MapObject(const PlaitValue* given_keys, const PlaitValue* given_values, size_t count) {
    for (size_t i = 0; i < count; ++i) set(AnyView(given_keys[i]), AnyView(given_values[i]));
    static_cast<PlaitMap&>(*this) = {new_header<MapObject, PlaitMap>(PLAIT_TYPE_MAP),
                                     detail::raw(own_keys.data()), detail::raw(own_values.data()),
                                     own_keys.size()};
  }

  void set(Any key, Any value) {
    const auto [entry, is_new] = positions.try_emplace(key, own_keys.size());
    if (is_new) {
      own_keys.push_back(std::move(key));
      own_values.emplace_back();
    }
    own_values[entry->second] = std::move(value);
  }

  std::vector<Any> own_keys;
  std::vector<Any> own_values;
  std::unordered_map<AnyView, size_t, KeyHash, KeyEquality> positions;
};

template <class Owner, class... Arguments>
PlaitError* make(PlaitValue* result, Arguments... arguments) {
  return capture_error([&] { *result = value_of(&(new Owner(arguments...))->header); });
}

}  // namespace

PlaitValue new_string(std::string_view text) {
  return value_of(&(new StringObject(PLAIT_TYPE_STRING, text))->header);
}

extern "C" {

PlaitError* plait_string_new(const char* data, size_t size, PlaitValue* result) {
  return make<StringObject>(result, PLAIT_TYPE_STRING, std::string_view(data, size));
}

PlaitError* plait_bytes_new(const char* data, size_t size, PlaitValue* result) {
  return make<StringObject>(result, PLAIT_TYPE_BYTES, std::string_view(data, size));
}

PlaitError* plait_list_new(const PlaitValue* items, size_t size, PlaitValue* result) {
  return make<ListObject>(result, PLAIT_TYPE_LIST, items, size);
}

PlaitError* plait_tuple_new(const PlaitValue* items, size_t size, PlaitValue* result) {
  return make<ListObject>(result, PLAIT_TYPE_TUPLE, items, size);
}

PlaitError* plait_map_new(const PlaitValue* keys, const PlaitValue* values, size_t size,
                          PlaitValue* result) {
  return make<MapObject>(result, keys, values, size);
}

const PlaitValue* plait_map_find(const PlaitMap* map, const PlaitValue* key) {
  const auto& positions = static_cast<const MapObject*>(map)->positions;
  const auto entry = positions.find(AnyView(*key));
  return entry != positions.end() ? &map->values[entry->second] : nullptr;
}

PlaitError* plait_value_copy(const PlaitValue* value, PlaitValue* result) {
  switch (value->kind) {
    case PLAIT_STRING_VIEW: return plait_string_new(value->as.view, value->size, result);
    case PLAIT_BYTES_VIEW: return plait_bytes_new(value->as.view, value->size, result);
    default: *result = Any(AnyView(*value)).detach(); return nullptr;
  }
}

}  // extern "C"
}  // namespace plait::ffi
