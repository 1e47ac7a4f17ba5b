#include "backend/gpu/loops/tile_source.h"

#include <algorithm>
#include <vector>

namespace plait::gpu {
namespace {

using plan::Step;
using StepList = std::vector<int>;

/// A stage is three loops over the tile's packs `p` and their elements `e`. All of its loads are
/// under way before it computes anything, and it has read all it needs before it stores anything.
class TileWriter {
 public:
  TileWriter(Draft& draft, Section section, const Tile& tile)
      : draft_(draft),
        variant_(draft.variant),
        steps_(variant_.loop.steps),
        elements_(draft.elements),
        source_(draft.source),
        section_(section),
        tile_(tile),
        stages_(variant_, section,
                tile.walk.axes | (tile.width > 1 ? axis_bit(variant_.last_axis) : 0)) {}

  void run() {
    for (int index = 0; index < std::ssize(steps_); ++index) declare(index);
    for (int stage = 0; stage < stages_.count; ++stage) write_stage(stage_of(stage));
  }

 private:
  struct Stage {
    StepList steady, loads, computed, stores, steady_stores, joins;
  };

  bool accumulates(int index) const {
    return steps_[index].kind == Step::Kind::reduce && section_ == Section::body;
  }

  Stage stage_of(int number) const {
    Stage stage;
    for (int index = 0; index < std::ssize(steps_); ++index) {
      const Step::Kind kind = steps_[index].kind;
      const Staged& staged = stages_.steps[index];
      if (staged.stage != number) continue;
      if (kind == Step::Kind::store) {
        (staged.is_steady ? stage.steady_stores : stage.stores).push_back(index);
      } else if (staged.is_steady && !accumulates(index)) {
        stage.steady.push_back(index);
      } else {
        (kind == Step::Kind::load ? stage.loads : stage.computed).push_back(index);
      }
      if (steps_[index].folds_whole_rows) stage.joins.push_back(index);
    }
    return stage;
  }

  void declare(int index) {
    const Step& step = steps_[index];
    const Staged& staged = stages_.steps[index];
    const bool has_value = step.kind != Step::Kind::store && !(is_fold(step) && accumulates(index));
    if (staged.stage == Staged::unneeded || !has_value) return;
    if (step.folds_whole_rows) draft_.declare_accumulators(index);
    const bool is_array = staged.is_held && !staged.is_steady;
    source_.line(elements_.computed_type(step.dtype), " v", index,
                 is_array ? concat("[", tile_.packs * tile_.width, "];") : ";");
  }

  void write_stage(const Stage& stage) {
    source_.open("if (", tile_.is_active, ")");
    for (const int index : stage.steady) compute(index);
    for_each_pack(stage.loads, [&] {
      for (const int index : stage.loads) transfer(index);
    });
    for_each_pack(stage.computed, [&] {
      source_.open(each_element());
      for (const int index : stage.computed) accumulates(index) ? fold(index) : compute(index);
      source_.close();
    });
    for_each_pack(stage.stores, [&] {
      source_.open("if (exists)");
      for (const int index : stage.stores) transfer(index);
      source_.close();
    });
    source_.close();
    store_once(stage.steady_stores);
    for (const int index : stage.joins) {
      draft_.join_lanes(index, 1);
      source_.line("v", index, " = ", result_of(index), ";");
    }
  }

  /// A pack past the end stands in for the first, so that loads need no branches.
  void for_each_pack(const StepList& steps, auto write) {
    if (steps.empty()) return;
    const Walk& walk = tile_.walk;
    source_.open(variant_.unrolls ? "UNROLL" : "NO_UNROLL", " for (int p = 0; p < ", tile_.packs,
                 "; ++p)");
    if (tile_.packs == 1) {
      source_.line("const bool exists = true;");
      draft_.write_coordinates(walk.axes, walk.first);
    } else {
      source_.line("const Index next = ", walk.first, " + p * ", walk.step, ";");
      source_.line("const bool exists = p == 0 || next < ", walk.end, ";");
      source_.line("const Index pack = exists ? next : ", walk.first, ";");
      draft_.write_coordinates(walk.axes, "pack");
    }
    write();
    source_.close();
  }

  std::string each_element() const {
    return concat("UNROLL for (int e = 0; e < ", tile_.width, "; ++e)");
  }

  std::string in_tile() const { return concat("[p * ", tile_.width, " + e]"); }

  std::string value(int index) const {
    const Staged& staged = stages_.steps[index];
    return concat("v", index, staged.is_held && !staged.is_steady ? in_tile() : "");
  }

  /// An address in memory, or else a position.
  std::string place(int index) const {
    const Reach& reach = variant_.reaches[index];
    std::string offset;
    for (int axis = 0; axis <= variant_.last_axis; ++axis) {
      if (!has_axis(reach.axes, axis)) continue;
      const bool is_last = axis == variant_.last_axis;
      offset += concat(
          offset.empty() ? "" : " + ",
          is_last && tile_.width > 1 ? concat("(i", axis, " + e)") : concat("i", axis), " * ",
          is_last && reach.moves_packs ? describe(itemsize(steps_[index].dtype))
                                       : concat("NARROW(stride_", index, "_", axis, ")"));
    }
    return concat(reach.buffer < 0 ? "" : concat("b", reach.buffer, " + "), "WIDE(start_", index,
                  ")", offset.empty() ? "" : concat(" + (", offset, ")"));
  }

  Transfer transfer_of(int index) const {
    const Reach& reach = variant_.reaches[index];
    return {steps_[index].dtype, reach.moves_packs ? tile_.width : 1, reach.unit};
  }

  std::string load(int index, const std::string& address) {
    return concat(load_function(elements_, transfer_of(index)), "(&", value(index), ", ", address,
                  ");");
  }

  std::string store(int index, const std::string& values) {
    return concat(store_function(elements_, transfer_of(index)), "(", values, ", ", place(index),
                  ");");
  }

  /// Loads or stores one pack.
  void transfer(int index) {
    const Step& step = steps_[index];
    std::string call;
    source_.open();
    if (step.kind == Step::Kind::load) {
      call = load(index, place(index));
    } else {
      source_.line(elements_.computed_type(step.dtype), " values[", tile_.width, "];");
      source_.line(each_element(), " values[e] = ", value(step.inputs[0]), ";");
      call = store(index, "values + e");
    }
    source_.line(variant_.reaches[index].moves_packs ? "const int e = 0;" : each_element(), " ",
                 call);
    source_.close();
  }

  /// Of the lanes that have the same value, one stores it, when all have read what was there.
  void store_once(const StepList& stores) {
    if (stores.empty()) return;
    const bool is_shared = variant_.has_rows() && variant_.has_lanes;
    if (is_shared && variant_.loop.overwrites_input) source_.line("BARRIER();");
    source_.open("if (", tile_.is_active, is_shared ? " && lane == 0)" : ")");
    for (const int index : stores) source_.line(store(index, "&" + value(steps_[index].inputs[0])));
    source_.close();
  }

  void compute(int index) {
    const Step& step = steps_[index];
    if (!step.reads_memory() || variant_.reaches[index].is_constant) {
      return source_.line(value(index), " = ", expression(index), ";");
    }
    std::string address = place(index);
    if (step.kind == Step::Kind::gather) {
      address += concat(" + ", value(step.inputs[0]), " * WIDE(picked_", index, ")");
    }
    source_.line(load(index, address));
  }

  std::string expression(int index) {
    const Step& step = steps_[index];
    if (step.kind == Step::Kind::position) return place(index);
    if (step.kind == Step::Kind::reduce) return result_of(index);
    if (step.reads_memory()) {
      return concat(constant_function(elements_, step.dtype), "(WIDE(low_", index, "), ",
                    step.dtype == DType::complex128 ? concat("WIDE(high_", index, "))") : "0)");
    }
    std::vector<std::string> operands;
    for (const int input : step.operands()) operands.push_back(value(input));
    const DType typed = steps_[step.inputs[step.op->typed_input()]].dtype;
    return elements_.expression(*step.op, typed, step.dtype, operands);
  }

  /// The accumulator that serves the element in hand.
  std::string accumulator_for(int index) const {
    const bool is_joined = section_ == Section::epilogue && stages_.steps[index].is_steady;
    if (is_joined || draft_.accumulator_count(index) == 1) return concat("a", index, "[0]");
    return concat("a", index, variant_.has_rows() ? in_tile() : "[e]");
  }

  void fold(int index) {
    const Step& step = steps_[index];
    const Accumulator kind = draft_.accumulator(index);
    std::string element = elements_.cast(
        steps_[step.inputs[0]].dtype, accumulator_of(variant_.loop, step), value(step.inputs[0]));
    if (finds_position(step)) {
      element = kind.of(element, step.arity == 2 ? value(step.inputs[1]) : place(index));
    }
    const std::string total = accumulator_for(index);
    source_.line("if (exists) ", total, " = ", kind.merge(total, element), ";");
  }

  std::string result_of(int index) {
    const Step& step = steps_[index];
    if (finds_position(step)) return accumulator_for(index) + ".position";
    return elements_.cast(accumulator_of(variant_.loop, step), step.dtype, accumulator_for(index));
  }

  Draft& draft_;
  const Variant& variant_;
  std::span<const Step> steps_;
  ElementSource& elements_;
  Source& source_;
  Section section_;
  const Tile& tile_;
  Stages stages_;
};

}  // namespace

void write_tile(Draft& draft, Section section, const Tile& tile) {
  TileWriter(draft, section, tile).run();
}

}  // namespace plait::gpu
