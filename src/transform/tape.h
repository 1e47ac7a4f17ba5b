/// The part of the record that one transform works on, and the arrays that it works out for it.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "array/tracing/trace.h"
#include "transform/function.h"

namespace plait {

/// The steps of one level that lead to some outputs.
class Tape {
 public:
  Tape(LevelId level, std::vector<Edge> outputs);

  LevelId level() const { return level_; }
  const std::vector<Edge>& outputs() const { return outputs_; }

  /// Oldest first.
  std::span<Trace* const> steps() const { return steps_; }

  bool owns(const Edge& edge) const { return level_.owns(edge.trace.get()); }

  /// How many edges, the outputs included, lead to a trace.
  int reader_count(const Trace* trace) const;

 private:
  LevelId level_;
  std::vector<Edge> outputs_;  // They keep the steps alive.
  std::vector<Trace*> steps_;
  std::unordered_map<const Trace*, int> readers_;
};

/// An edge to an array as it is now, with its contents kept if `level` doesn't own it.
Edge output_edge(const Array& array, LevelId level);

/// For a pass from inputs to outputs: an *image* of each trace's storage, such as its tangent or
/// its batch, with the same arrangement in memory. Each is dropped at its last use, so that the
/// next write to it can be made in place and what fed it need not be stored.
class Images {
 public:
  /// With a `batch`, each image is that many copies of the storage, one after another.
  explicit Images(const Tape& tape, std::optional<int64_t> batch = std::nullopt)
      : tape_(tape), batch_(batch) {}

  /// `image` is the only array on its storage.
  void set(const Trace* trace, Array image);

  /// The edge's view of its trace's image, if that has one. It counts as a use.
  std::optional<Array> read(const Edge& edge);

  /// As `read`, but the result may be written to.
  std::optional<Array> take(const Edge& edge);

  /// A layout within a storage of `bytes`, with the batch axis in front if there is one.
  Layout widen(Layout layout, int64_t bytes) const;

 private:
  struct Entry {
    Array image;
    int uses_left;
  };

  const Tape& tape_;
  std::optional<int64_t> batch_;
  std::unordered_map<const Trace*, Entry> entries_;
};

/// The same elements in a storage of their own, which is copied if either is written.
Array detached(const Array& array);

}  // namespace plait
