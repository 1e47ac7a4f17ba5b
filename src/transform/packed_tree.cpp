#include "transform/packed_tree.h"

#include <algorithm>
#include <vector>

namespace plait {
namespace {

using ffi::Any;
using ffi::List;
using ffi::Map;
using LeafChange = FunctionRef<Any(const Any&)>;
using Values = std::span<const Any>;

/// Trees are walked by recursion, and a thread's stack may be small.
constexpr int deepest_tree = 200;

/// A pointer to this marks an array's place in an outline.
char hole;

bool is_hole(const Any& value) { return value.try_as<void*>() == &hole; }

Any map_from(const Any& tree, LeafChange change, int depth) {
  if (depth > deepest_tree) throw ValueError("a tree may nest only ", deepest_tree, " deep");
  const auto map_all = [&](Values branches) {
    std::vector<Any> mapped;
    mapped.reserve(branches.size());
    for (const Any& branch : branches) mapped.push_back(map_from(branch, change, depth + 1));
    return mapped;
  };
  if (const std::optional<List> list = tree.try_as<List>()) {
    const std::vector<Any> items = map_all(list->items());
    return list->is_tuple() ? List::tuple(items) : List(items);
  }
  if (const std::optional<Map> map = tree.try_as<Map>()) {
    return Map(map->keys(), map_all(map->values()));
  }
  return change(tree);
}

/// Text is equal by its contents, and any other object only to itself.
bool same_leaf(const Any& a, const Any& b) {
  if (a.holds(PLAIT_TYPE_STRING))
    return a.try_as<std::string_view>() == b.try_as<std::string_view>();
  if (a.holds(PLAIT_TYPE_BYTES) && b.holds(PLAIT_TYPE_BYTES)) {
    return a.as<ffi::Bytes>().data == b.as<ffi::Bytes>().data;
  }
  if (a.kind() != b.kind()) return false;
  if (a.kind() == PLAIT_DTYPE) return a.as<ffi::DType>() == b.as<ffi::DType>();
  return a.is_none() || a.raw().as.integer == b.raw().as.integer;
}

bool same_tree(const Any& a, const Any& b) {
  const auto same = [](Values x, Values y) { return std::ranges::equal(x, y, same_tree); };
  if (a.holds(PLAIT_TYPE_LIST) && b.holds(PLAIT_TYPE_LIST)) {
    const auto [x, y] = std::pair(a.as<List>(), b.as<List>());
    return x.is_tuple() == y.is_tuple() && same(x.items(), y.items());
  }
  if (a.holds(PLAIT_TYPE_MAP) && b.holds(PLAIT_TYPE_MAP)) {
    const auto [x, y] = std::pair(a.as<Map>(), b.as<Map>());
    return same(x.keys(), y.keys()) && same(x.values(), y.values());
  }
  return same_leaf(a, b);
}

bool gather(const Any& outline, const Any& tree, Arrays& arrays) {
  if (const std::optional<List> list = outline.try_as<List>()) {
    const std::optional<List> other = tree.try_as<List>();
    if (!other || other->size() != list->size()) return false;
    for (size_t i = 0; i < list->size(); ++i) {
      if (!gather((*list)[i], (*other)[i], arrays)) return false;
    }
    return true;
  }
  if (const std::optional<Map> map = outline.try_as<Map>()) {
    const std::optional<Map> other = tree.try_as<Map>();
    if (!other || other->size() != map->size()) return false;
    for (size_t i = 0; i < map->size(); ++i) {
      const Any* const branch = other->find(map->keys()[i]);
      if (branch == nullptr || !gather(map->values()[i], *branch, arrays)) return false;
    }
    return true;
  }
  const Array* const array = array_in(tree);
  if (array == nullptr || !is_hole(outline)) return same_leaf(outline, tree);
  arrays.push_back(*array);
  return true;
}

}  // namespace

Any map_leaves(const Any& tree, LeafChange change) { return map_from(tree, change, 0); }

Any with_only_arrays(const Any& tree, std::string_view what) {
  return map_leaves(tree, [what](const Any& leaf) -> Any {
    if (leaf.is_none() || array_in(leaf) != nullptr) return leaf;
    const std::optional<OwnedOperand> operand = leaf.try_as<OwnedOperand>();
    if (!operand) {
      throw TypeError(what, " must be arrays or numbers, in lists or maps; found ",
                      leaf.description());
    }
    const Number& number = std::get<Number>(operand->value);
    Array scalar = number.to_array(number.default_dtype());
    scalar.set_scalar(true);
    scalar.set_weak(is_inexact(scalar.dtype()));
    return scalar;
  });
}

Outline::Outline(const Any& tree, Arrays& arrays)
    : tree_(map_leaves(tree, [&arrays](const Any& leaf) -> Any {
        const Array* const array = array_in(leaf);
        if (array == nullptr) return leaf;
        arrays.push_back(*array);
        return static_cast<void*>(&hole);
      })) {}

Any Outline::filled(std::span<const Array> arrays) const {
  size_t next = 0;
  return map_leaves(tree_,
                    [&](const Any& leaf) { return is_hole(leaf) ? Any(arrays[next++]) : leaf; });
}

Any Outline::result(Arrays arrays) const {
  for (Array& array : arrays) array.set_weak(false);
  return filled(arrays);
}

std::optional<Arrays> Outline::arrays_of(const Any& tree) const {
  Arrays arrays;
  if (!gather(tree_, tree, arrays)) return std::nullopt;
  return arrays;
}

bool Outline::operator==(const Outline& other) const { return same_tree(tree_, other.tree_); }

}  // namespace plait
