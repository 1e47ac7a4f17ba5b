/// Lists and maps of values, and how the standard library's containers cross as copies of them.
#pragma once

#include <plait/ffi/scalars.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace plait::ffi {

namespace detail {

inline const PlaitValue* raw(const AnyView* values) {
  return reinterpret_cast<const PlaitValue*>(values);
}

inline std::span<const Any> owned(const PlaitValue* values, size_t size) {
  return {reinterpret_cast<const Any*>(values), size};
}

inline Ref<Object> take_object(Any value) {
  return Ref<Object>::adopt(Object::from_header(value.detach().as.object));
}

}  // namespace detail

/// A list or a tuple. It never changes.
class List : public Handle {
 public:
  static constexpr const char* type_name = "list";
  static constexpr int32_t type_index = PLAIT_TYPE_LIST;

  using Handle::Handle;
  explicit List(std::span<const Any> items = {}) : Handle(make(plait_list_new, items)) {}
  List(std::initializer_list<Any> items) : List(std::span(items.begin(), items.size())) {}

  /// A list that Python sees as a tuple.
  static List tuple(std::span<const Any> items) { return List(make(plait_tuple_new, items)); }
  bool is_tuple() const { return object()->type().index == PLAIT_TYPE_TUPLE; }

  std::span<const Any> items() const { return detail::owned(contents<PlaitList>().items, size()); }
  size_t size() const { return contents<PlaitList>().size; }
  auto begin() const { return items().begin(); }
  auto end() const { return items().end(); }

  const Any& operator[](size_t index) const {
    if (index < size()) return items()[index];
    throw IndexError("index " + std::to_string(index) + " is beyond a list of " +
                     std::to_string(size()));
  }

 private:
  static Ref<Object> make(decltype(plait_list_new)* function, std::span<const Any> items) {
    return detail::take_object(Any::result_of(function, detail::raw(items.data()), items.size()));
  }
};

/// A map that keeps its keys in order. It never changes.
class Map : public Handle {
 public:
  static constexpr const char* type_name = "dict";
  static constexpr int32_t type_index = PLAIT_TYPE_MAP;

  using Handle::Handle;
  Map() : Map({}, {}) {}
  Map(std::span<const Any> keys, std::span<const Any> values) : Handle(make(keys, values)) {}

  std::span<const Any> keys() const { return detail::owned(contents<PlaitMap>().keys, size()); }
  std::span<const Any> values() const { return detail::owned(contents<PlaitMap>().values, size()); }
  size_t size() const { return contents<PlaitMap>().size; }

  /// Null if it lacks the key.
  const Any* find(AnyView key) const {
    return reinterpret_cast<const Any*>(plait_map_find(&contents<PlaitMap>(), &key.raw()));
  }

  const Any& at(AnyView key) const {
    if (const Any* value = find(key)) return *value;
    throw KeyError(key.try_as<std::string>().value_or(key.description()));
  }

 private:
  static Ref<Object> make(std::span<const Any> keys, std::span<const Any> values) {
    if (keys.size() != values.size()) throw ValueError("a map needs one value for each key");
    return detail::take_object(Any::result_of(plait_map_new, detail::raw(keys.data()),
                                              detail::raw(values.data()), keys.size()));
  }
};

template <class T>
struct Convert<std::optional<T>> {
  using Result = std::optional<std::optional<T>>;

  // GCC 12 warns, wrongly, that `+` would go out of bounds here.
  static std::string name() { return std::string().append(Convert<T>::name()).append(" | None"); }
  static Any to(std::optional<T> value) { return value ? Any(*std::move(value)) : Any(); }
  static Result from(AnyView value) {
    if (value.is_none()) return Result(std::in_place);
    std::optional<T> inner = value.try_as<T>();
    return inner ? Result(std::in_place, std::move(inner)) : Result();
  }
};

namespace detail {

template <class T>
concept Sequence =
    !std::is_convertible_v<T, std::string_view> &&
    requires(T list, typename T::value_type item) { list.push_back(std::move(item)); };

template <class T>
concept Mapping = requires {
  typename T::key_type;
  typename T::mapped_type;
};

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; } && !Complex<T>;

}  // namespace detail

/// Any container that grows by `push_back` is a list.
template <detail::Sequence T>
struct Convert<T> {
  using Item = typename T::value_type;

  static std::string name() { return "list[" + Convert<Item>::name() + "]"; }
  static Any to(const T& list) {
    std::vector<Any> items;
    items.reserve(list.size());
    for (const Item& item : list) items.emplace_back(item);
    return List(items);
  }
  static std::optional<T> from(AnyView value) {
    const std::optional<List> source = value.try_as<List>();
    if (!source) return std::nullopt;
    std::optional<T> list(std::in_place);
    for (const Any& item : *source) {
      std::optional<Item> converted = item.try_as<Item>();
      if (!converted) return std::nullopt;
      list->push_back(*std::move(converted));
    }
    return list;
  }
};

template <detail::Mapping T>
struct Convert<T> {
  using Key = typename T::key_type;
  using Value = typename T::mapped_type;

  static std::string name() {
    return "dict[" + Convert<Key>::name() + ", " + Convert<Value>::name() + "]";
  }
  static Any to(const T& map) {
    std::vector<Any> keys;
    std::vector<Any> values;
    for (const auto& [key, value] : map) {
      keys.emplace_back(key);
      values.emplace_back(value);
    }
    return Map(keys, values);
  }
  static std::optional<T> from(AnyView value) {
    const std::optional<Map> source = value.try_as<Map>();
    if (!source) return std::nullopt;
    std::optional<T> map(std::in_place);
    for (size_t i = 0; i < source->size(); ++i) {
      std::optional<Key> key = source->keys()[i].try_as<Key>();
      std::optional<Value> item = source->values()[i].try_as<Value>();
      if (!key || !item) return std::nullopt;
      map->emplace(*std::move(key), *std::move(item));
    }
    return map;
  }
};

namespace detail {

template <class T, class Indices = std::make_index_sequence<std::tuple_size<T>::value>>
struct ConvertTuple;

template <class T, size_t... index>
struct ConvertTuple<T, std::index_sequence<index...>> {
  template <size_t at>
  using Item = std::remove_cvref_t<std::tuple_element_t<at, T>>;

  static std::string name() {
    return (std::string("tuple[") + ... +
            ((index > 0 ? ", " : "") + Convert<Item<index>>::name())) +
           "]";
  }
  static Any to(const T& tuple) {
    using std::get;
    const std::initializer_list<Any> items{Any(get<index>(tuple))...};
    return List::tuple({items.begin(), items.size()});
  }
  static std::optional<T> from(AnyView value) {
    const std::optional<List> source = value.try_as<List>();
    if (!source || source->size() != sizeof...(index)) return std::nullopt;
    return [](auto... items) {
      return (items && ...) ? std::optional(T{*std::move(items)...}) : std::nullopt;
    }((*source)[index].template try_as<Item<index>>()...);
  }
};

}  // namespace detail

/// A pair, a tuple or a `std::array` is a tuple.
template <detail::TupleLike T>
struct Convert<T> : detail::ConvertTuple<T> {};

}  // namespace plait::ffi
