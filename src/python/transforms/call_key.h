/// Splits the arguments of a jitted function into the arrays that vary and the key to its cache.
#pragma once

#include <optional>
#include <vector>

#include "python/calls/fallback.h"
#include "python/transforms/trees.h"
#include "transform/function.h"

namespace plait::python {

/// The arguments that the user made static.
struct StaticArguments {
  std::vector<Py_ssize_t> positions;  ///< A negative one counts from the last that is passed.
  nb::object names;                   ///< A frozenset.

  bool contains(const Call& call, Py_ssize_t place) const;
};

/// Some trees, with gaps where their arrays were.
class Skeleton {
 public:
  /// Takes in a tree, and moves to `arrays` each leaf that `pick` makes an array of.
  template <class Pick>
  void add(nb::handle tree, Arrays& arrays, Pick pick) {
    const size_t first = leaves_.size();
    structure_.add(tree, leaves_);
    for (size_t i = first; i < leaves_.size(); ++i) {
      if (std::optional<Array> array = pick(leaves_[i])) {
        arrays.push_back(*std::move(array));
        leaves_[i].reset();
      }
    }
  }

  void reserve(size_t leaf_count) { leaves_.reserve(leaf_count); }
  const Structure& structure() const { return structure_; }

  /// The leaves, with `wrap` of the next array in each gap.
  Objects leaves_with(Arrays arrays, nb::object (*wrap)(Array)) const;

  /// Leaves are equal if their types and values are.
  bool operator==(const Skeleton& other) const;

  int traverse(visitproc visit, void* arg) const;

 private:
  Structure structure_;
  Objects leaves_;
};

/// Two calls with equal keys, and arrays that `Compiled` accepts, run the same steps.
class CallKey {
 public:
  /// Raises TypeError for an argument that belongs in the key and can't be hashed.
  CallKey(const Call& call, const StaticArguments& statics, Arrays& inputs);

  /// Repeats the call with other inputs.
  nb::object call(nb::handle function, Arrays inputs) const;

  size_t hash() const { return hash_; }
  bool operator==(const CallKey& other) const;
  int traverse(visitproc visit, void* arg) const;

 private:
  void add_static(nb::handle argument, Arrays& inputs);
  std::optional<Array> take_leaf(nb::handle leaf);

  Skeleton arguments_;
  nb::object keywords_;  ///< A tuple, or null.
  size_t hash_ = 0;
};

}  // namespace plait::python
