/// The record that transforms keep of a running function.
///
/// A `Trace` is one state of one storage, and says how it came about. Views are layouts on the
/// edges between traces, and a write makes a new trace from the old one, so the record of a
/// function that mutates arrays is free of mutation. Nested transforms share one record: each is a
/// `Level`, and a trace knows which levels' inputs it depends on.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "array/array.h"

namespace plait {

/// A set of levels. A bit is reused once its level has ended.
using Levels = uint64_t;

class Trace;

/// An operand of a recorded step.
struct Edge {
  Ref<Trace> trace;  ///< Null for a constant.
  Layout layout;
  DType dtype;
  Ref<Storage> kept = {};  ///< The contents at the time, if some level will need them.

  /// The kept elements, traced for the levels that are still running.
  Array value() const;
};

/// An edge to all of a storage as one axis: of `dtype` if that divides it, and otherwise of bytes.
Edge whole_storage(Ref<Trace> trace, int64_t bytes, DType dtype);

/// From residuals and the cotangent of one output, to the cotangents of a custom function's inputs.
using CustomRule = std::function<std::vector<Array>(const std::vector<Array>&, const Array&)>;

class Trace {
 public:
  enum class Kind : uint8_t {
    source,     ///< An array that a level of `jit` was given, or found.
    primitive,  ///< `op` of the inputs.
    update,     ///< Input 0 written to `layout`, in the storage of input 1 unless that covers it.
    alias,      ///< The contents of input 0, with other levels: a transform's input, or a constant.
    custom,     ///< As `alias`, but the levels in `special` follow `rule` to the next inputs.
  };

  Trace(Kind kind, const Array& result, Levels levels);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// Those of its levels that are still running.
  Levels live_levels() const;

  void retain() { ++references_; }
  void release();

  Kind kind;
  DType dtype;
  Layout layout;
  int64_t bytes;  ///< Of the whole storage.
  Device* device;
  Levels levels;
  uint64_t time;
  std::vector<Edge> inputs;
  Ref<Storage> kept;  ///< The result, if a derivative will need it.

  const Op* op = nullptr;
  AxisMask axes = 0;

  Levels special = 0;  ///< The levels that an alias removed, or that a custom rule is for.
  std::shared_ptr<const CustomRule> rule;
  int primal_count = 0;  ///< A custom function's inputs come after input 0, and then its residuals.

 private:
  ~Trace() = default;
  int references_ = 0;
};

/// Tells the traces that depend on one run of a transform, during the run and after it.
struct LevelId {
  Levels bit;
  uint64_t start;

  bool owns(const Trace* trace) const {
    return trace != nullptr && (trace->levels & bit) != 0 && trace->time > start;
  }
};

/// One run of a transform, for as long as it lives.
class Level {
 public:
  enum class Kind : uint8_t { derivative, batch, jit };

  explicit Level(Kind kind);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level();

  LevelId id() const { return id_; }

  /// The running levels of one kind.
  static Levels running(Kind kind);

  /// The levels that were running at `time`, and still are.
  static Levels running_since(uint64_t time);

  /// The storages of this thread's `jit` that exist, and that a recorded write was the last thing
  /// to change.
  static std::vector<const Storage*> written_storages();

  /// Of running levels, the one that started last.
  static LevelId innermost(Levels levels);

  /// `jit` traces every array that is older than it is. Other threads may be using those too, so
  /// their traces are kept here and not with their storages.
  struct Outsider {
    Ref<Storage> storage;
    Ref<Trace> source;
    Ref<Trace> current;
    bool captured = false;  ///< It was reached other than through an argument.
  };
  const std::vector<Outsider>& outsiders() const { return outsiders_; }
  Outsider& outsider(const Array& array);

  /// The level of `jit` that is running on this thread, if any.
  static Level* jit();

  /// What `Array::tag` is for handles that came in as this level's arguments.
  uint16_t argument_tag() const { return static_cast<uint16_t>(id_.start % UINT16_MAX + 1); }

 private:
  Kind kind_;
  LevelId id_;
  std::vector<Outsider> outsiders_;
  std::unordered_map<const Storage*, size_t> outsider_index_;
};

/// The current trace of an array's storage, if it has a live level.
Trace* trace_of(const Array& array);
Levels levels_of(const Array& array);
void set_trace(const Array& array, Ref<Trace> trace);

/// An array in a new storage that holds `node`, traced by `trace` if that has a live level.
Array traced_array(const Ref<Node>& node, Trace* trace, Layout layout, DType dtype);

}  // namespace plait
