/// Trees: any nesting of tuples, named tuples, lists, dicts and None. Everything else is a leaf.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "python/calls/boundary.h"

namespace plait::python {

using Objects = std::vector<nb::object>;

nb::list to_list(const Objects& objects);
Objects to_objects(nb::handle iterable);

inline size_t mix_hash(size_t hash, size_t part) {
  constexpr size_t fnv_prime = 0x100000001b3;
  return (hash ^ part) * fnv_prime;
}

/// What is left of a tree without its leaves. These come in the order of a dict's sorted keys, so
/// that equal dicts give equal lists, but a rebuilt dict has its keys in their own order.
class Structure {
 public:
  /// Takes in a tree, after any that it has, and appends the leaves. The predicate `is_leaf`, if
  /// given, picks out branches to leave whole.
  void add(nb::handle tree, Objects& leaves, nb::handle is_leaf = {});

  /// The tree with these leaves.
  nb::object build(std::span<const nb::object> leaves) const;

  /// Each of the trees in turn.
  Objects build_all(std::span<const nb::object> leaves) const;

  /// What `tree` has where this has leaves. If it branches otherwise, raises a ValueError that
  /// begins with `complaint`.
  Objects branches_of(nb::handle tree, std::string_view complaint) const;

  size_t hash() const;
  bool operator==(const Structure& other) const;

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;

 private:
  enum class Kind : uint8_t { leaf, none, tuple, named_tuple, list, dict };

  struct Fork {
    Kind kind;
    Py_ssize_t width = 0;
    nb::object type = {};         ///< Of a named tuple or a dict.
    nb::object keys = {};         ///< A list, for a dict.
    nb::object sorted_keys = {};  ///< Another.
  };

  class Builder;
  class Matcher;

  static Kind kind_of(nb::handle tree);
  static Fork fork_of(nb::handle tree);
  static nb::object branch_of(const Fork& fork, nb::handle tree, Py_ssize_t position);

  std::vector<Fork> forks_;  ///< Each comes before its branches.
  size_t leaf_count_ = 0;
};

}  // namespace plait::python
