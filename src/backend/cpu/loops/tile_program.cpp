#include "backend/cpu/loops/tile_program.h"

#include <algorithm>

#include "backend/cpu/loops/past_cache.h"
#include "backend/cpu/selection.h"
#include "base/padding.h"

namespace plait::cpu {
namespace {

using plan::Loop;
using plan::Step;
using Space = Location::Space;
using Locations = SmallVector<Location, max_arity + 1>;
using StepSet = SmallVector<bool, 64>;

/// Which of the tile's axes a value varies along.
struct Variation {
  bool by_row = false;
  bool by_column = false;

  Variation operator|(Variation other) const {
    return {by_row || other.by_row, by_column || other.by_column};
  }
  friend bool operator==(Variation, Variation) = default;
};

Variation variation_of(const Location& location) {
  return {location.pitch != 0, location.stride != 0};
}

class Assembler {
 public:
  Assembler(const Loop& loop, const Tiling& tiling, TileProgram& program)
      : loop_(loop),
        tiling_(tiling),
        program_(program),
        count_(static_cast<int>(loop.steps.size())),
        last_axis_(loop.shape.size() - 1),
        values_(count_) {}

  void run() {
    lay_out_scratch();
    const auto is_late = [&](const Step& step) {
      return loop_.reduced != 0 && step.kind == Step::Kind::store &&
             (loop_.accesses[step.access].fixed_axes() & loop_.reduced) == loop_.reduced;
    };
    StepSet early(count_);
    StepSet late(count_);
    for (int i = 0; i < count_; ++i) {
      const Step& step = loop_.steps[i];
      late[i] = is_late(step);
      early[i] = !late[i] && (step.kind == Step::Kind::store || step.kind == Step::Kind::reduce);
    }
    assemble(early, /*epilogue=*/false);
    if (late.contains(true)) assemble(late, /*epilogue=*/true);
  }

 private:
  struct ValueState {
    Location location = {};
    int last_reader = -1;
    int store = -1;  ///< A step that stores it, into whose memory it may be computed.
    Accumulators accumulators = {};
  };

  bool folds_rows(const Step& step) const {
    return step.folds_whole_rows || has_axis(loop_.reduced, last_axis_);
  }

  void lay_out_scratch() {
    program_.accumulators_each =
        has_axis(loop_.reduced, last_axis_) ? tiling_.rows : tiling_.columns;
    add_accumulators(false, program_.accumulators_each, program_.reductions);
    program_.bank_bytes = program_.scratch_bytes;
    add_accumulators(true, tiling_.rows, program_.row_reductions);
    first_register_ = program_.scratch_bytes;

    int64_t widest = 1;
    for (const Step& step : loop_.steps) widest = std::max(widest, itemsize(step.dtype));
    // The extra line keeps registers from sharing the low bits of their addresses.
    register_bytes_ = round_up(tiling_.rows * tiling_.columns * widest, cache_line) + cache_line;
  }

  void add_accumulators(bool for_whole_rows, int64_t count, SmallVector<Accumulators, 4>& list) {
    for (int i = 0; i < count_; ++i) {
      const Step& step = loop_.steps[i];
      if (step.kind != Step::Kind::reduce || step.folds_whole_rows != for_whole_rows) continue;
      const Reducer& fold = reducer(*step.op, loop_.steps[step.inputs[0]].dtype);
      list.push_back(values_[i].accumulators = {&fold, program_.scratch_bytes});
      program_.scratch_bytes += round_up(count * fold.accumulator_size, cache_line);
    }
  }

  /// Emits the steps in `needed` and those that they need. The epilogue takes reductions as done.
  void assemble(StepSet needed, bool epilogue) {
    in_epilogue_ = epilogue;
    for (ValueState& value : values_) value = {.accumulators = value.accumulators};
    for (int i = count_ - 1; i >= 0; --i) {
      const Step& step = loop_.steps[i];
      if (!needed[i] || is_done(step)) continue;
      for (const int input : step.operands()) {
        needed[input] = true;
        values_[input].last_reader = std::max(values_[input].last_reader, i);
      }
      if (step.kind == Step::Kind::store && may_write_early(i)) values_[step.inputs[0]].store = i;
    }
    for (int i = 0; i < count_; ++i) {
      if (needed[i]) assemble_step(i);
    }
  }

  bool is_done(const Step& step) const { return in_epilogue_ && step.kind == Step::Kind::reduce; }

  /// Memory that the loop also reads can't be written until the last moment.
  bool may_write_early(int store) const {
    if (tiling_.streams.is_written_past_cache(loop_.steps[store].access)) return false;
    return !loop_.overwrites_input || store != count_ - 1 ||
           loop_.steps[store].inputs[0] == store - 1;
  }

  void assemble_step(int index) {
    const Step& step = loop_.steps[index];
    Location& result = values_[index].location;
    switch (step.kind) {
      case Step::Kind::load: result = in_tile(step); return;
      case Step::Kind::gather: return gather(index);
      case Step::Kind::position: {
        const Location numbers = in_tile(step);
        result = destination(index, variation_of(numbers));
        return emit(position_kernel(), {result, numbers});
      }
      case Step::Kind::apply: return apply(index);
      case Step::Kind::reduce:
        if (!is_done(step)) fold(index);
        if (is_done(step) || step.folds_whole_rows) finish(index);
        return;
      case Step::Kind::store: return store(index);
    }
  }

  Location in_tile(const Step& step) const {
    const plan::Access& access = loop_.accesses[step.access];
    return {access.buffer == plan::Access::no_buffer ? Space::position : Space::memory, step.access,
            tiling_.columns > 1 ? access.strides[last_axis_] : 0,
            tiling_.rows > 1 ? access.strides[last_axis_ - 1] : 0};
  }

  /// The step between the elements that a kernel takes as one vector.
  static int64_t lane_stride(const Location& location, Variation variation) {
    return variation.by_column ? location.stride : location.pitch;
  }

  Location packed_at(int64_t offset, int64_t size, Variation variation) const {
    const int64_t row_bytes = variation.by_column ? tiling_.columns * size : size;
    return {Space::scratch, offset, variation.by_column ? size : 0,
            variation.by_row ? row_bytes : 0};
  }

  /// A register is reused only for values that vary alike. A compiled kernel stores as it goes, and
  /// could not put a whole tile where a value that it repeats still lies.
  SmallVector<int64_t, 16>& free_registers(Variation variation) {
    return free_registers_[2 * int{variation.by_row} + int{variation.by_column}];
  }

  Location new_register(DType dtype, Variation variation) {
    auto& free = free_registers(variation);
    if (free.empty()) {
      free.push_back(program_.scratch_bytes);
      program_.scratch_bytes += register_bytes_;
    }
    const int64_t offset = free.back();
    free.pop_back();
    return packed_at(offset, itemsize(dtype), variation);
  }

  void free_register(Location& location) {
    if (location.space != Space::scratch || location.index < first_register_) return;
    free_registers(variation_of(location)).push_back(std::exchange(location.index, -1));
  }

  void free_dead_inputs(int index) {
    for (const int input : loop_.steps[index].operands()) {
      if (values_[input].last_reader == index) free_register(values_[input].location);
    }
  }

  /// Where to compute a value: straight into the memory that it is stored to, if that will do.
  Location destination(int index, Variation variation) {
    const DType dtype = loop_.steps[index].dtype;
    if (const int store = values_[index].store; store >= 0) {
      const Location memory = in_tile(loop_.steps[store]);
      const int64_t stride = lane_stride(memory, variation);
      if (variation_of(memory) == variation && (stride == 0 || stride == itemsize(dtype))) {
        return memory;
      }
    }
    return new_register(dtype, variation);
  }

  /// Moves a value to a register, with at least the variation that it has.
  void pack(int index, Variation variation) {
    Location& location = values_[index].location;
    const Location packed = new_register(loop_.steps[index].dtype, variation);
    emit(copy_kernel(loop_.steps[index].dtype), {packed, location});
    free_register(location);
    location = packed;
  }

  /// With short rows, a row or a column is worth spreading over the tile, so that kernels can take
  /// the tile as one long row.
  bool is_better_spread(int index) const {
    const Variation variation = variation_of(values_[index].location);
    if (variation.by_row == variation.by_column || tiling_.columns != loop_.shape[last_axis_])
      return false;
    const int64_t row_bytes = tiling_.columns * itemsize(loop_.steps[index].dtype);
    return tiling_.rows > tiling_.columns &&
           (variation.by_row ? tiling_.columns <= few_channels : row_bytes <= longest_short_row);
  }

  void gather(int index) {
    const Step& step = loop_.steps[index];
    const Location positions = values_[step.inputs[0]].location;
    const Location source = in_tile(step);
    Location& result = values_[index].location;
    result = destination(index, variation_of(positions) | variation_of(source));
    emit(gather_kernel(step.dtype), {result, positions, source});
    program_.operands.push_back({Space::constant, 0, step.picked.stride});
    ++last_emitted().operand_count;
    free_dead_inputs(index);
  }

  void apply(int index) {
    const Step& step = loop_.steps[index];
    Variation variation;
    for (const int input : step.operands()) {
      variation = variation | variation_of(values_[input].location);
    }
    Locations operands(1);
    for (const int input : step.operands()) {
      const Location& location = values_[input].location;
      const int64_t stride = lane_stride(location, variation);
      if (variation == Variation{true, true} && is_better_spread(input)) {
        pack(input, variation);
      } else if (stride != 0 && stride != itemsize(loop_.steps[input].dtype)) {
        pack(input, variation_of(location));
      }
      operands.push_back(location);
    }
    // A kernel may write over an input that lies exactly as its result does.
    for (const int input : step.operands()) {
      ValueState& value = values_[input];
      if (value.last_reader == index && variation_of(value.location) == variation &&
          itemsize(loop_.steps[input].dtype) == itemsize(step.dtype)) {
        free_register(value.location);
      }
    }
    operands[0] = values_[index].location = destination(index, variation);
    free_dead_inputs(index);

    const DType typed = loop_.steps[step.inputs[step.op->typed_input()]].dtype;
    emit(step.op->types == TypeRule::given ? cast_kernel(typed, step.dtype)
                                           : elementwise_kernel(*step.op, typed),
         operands);
    last_emitted().step = index;
  }

  void fold(int index) {
    const Step& step = loop_.steps[index];
    const DType dtype = loop_.steps[step.inputs[0]].dtype;
    const Accumulators& accumulators = values_[index].accumulators;
    const Reducer& fold = *accumulators.reducer;

    Location input = values_[step.inputs[0]].location;
    const bool must_pack = input.stride != itemsize(dtype);
    if (must_pack) {
      const Location packed = new_register(dtype, {input.pitch != 0, true});
      emit(copy_kernel(dtype), {packed, input});
      input = packed;
    }
    Locations operands{{Space::scratch, accumulators.offset, fold.accumulator_size, 0}, input};
    if (step.access >= 0) operands.push_back(in_tile(step));
    emit(folds_rows(step) ? fold.across : fold.down, tiling_.rows > 1 ? Extent::tile : Extent::row,
         operands);
    const bool has_runs = fold.partials > 0 && tiling_.columns >= 2 * fold.partials;
    if (folds_rows(step) && has_runs) last_emitted().step = index;
    if (must_pack) free_register(input);
    free_dead_inputs(index);
  }

  void finish(int index) {
    const Accumulators& accumulators = values_[index].accumulators;
    const Reducer& fold = *accumulators.reducer;
    const Step& step = loop_.steps[index];
    const bool keeps_rows = step.folds_whole_rows || !has_axis(loop_.reduced, last_axis_ - 1);
    const Variation variation{tiling_.rows > 1 && keeps_rows,
                              tiling_.columns > 1 && !folds_rows(step)};
    const Location folded = packed_at(accumulators.offset, fold.accumulator_size, variation);
    values_[index].location = fold.finish == nullptr ? folded : destination(index, variation);
    if (fold.finish != nullptr) emit(fold.finish, {values_[index].location, folded});
  }

  void store(int index) {
    const Step& step = loop_.steps[index];
    const Location memory = in_tile(step);
    const Location& value = values_[step.inputs[0]].location;
    if (value.space != Space::memory || value.index != memory.index) {
      // The copy kernel's tiles must not overlap, and a load may be of this very memory.
      if (loop_.overwrites_input && value.space == Space::memory) {
        pack(step.inputs[0], variation_of(value));
      }
      const bool bypasses =
          tiling_.streams.is_written_past_cache(step.access) && value.stride == memory.stride;
      emit(bypasses ? write_past_cache : copy_kernel(step.dtype), {memory, value});
      if (bypasses) last_emitted().step = index;
    }
    free_dead_inputs(index);
  }

  /// Runs a kernel over as little of the tile as its operands vary along.
  void emit(Kernel kernel, Locations operands) {
    Variation variation;
    bool is_flat = tiling_.columns == loop_.shape[last_axis_];
    for (const Location& operand : operands) {
      variation = variation | variation_of(operand);
      is_flat = is_flat && operand.pitch == operand.stride * tiling_.columns;
    }
    if (variation.by_column) {
      const Extent all_rows = is_flat ? Extent::flat : Extent::tile;
      return emit(kernel, variation.by_row ? all_rows : Extent::row, operands);
    }
    for (Location& operand : operands) operand.stride = std::exchange(operand.pitch, 0);
    emit(kernel, variation.by_row ? Extent::column : Extent::single, operands);
  }

  void emit(Kernel kernel, Extent extent, const Locations& operands) {
    const Instruction instruction{kernel, extent, program_.operands.size(), operands.size()};
    program_.operands.append(operands);
    in_epilogue_ ? program_.epilogue.push_back(instruction) : program_.body.push_back(instruction);
  }

  Instruction& last_emitted() {
    return in_epilogue_ ? program_.epilogue.back() : program_.body.back();
  }

  const Loop& loop_;
  const Tiling& tiling_;
  TileProgram& program_;
  int count_;
  int last_axis_;
  SmallVector<ValueState, 64> values_;
  std::array<SmallVector<int64_t, 16>, 4> free_registers_;
  int64_t first_register_ = 0;
  int64_t register_bytes_ = 0;
  bool in_epilogue_ = false;
};

}  // namespace

TileProgram::TileProgram(const Loop& loop, const Tiling& tiling) {
  Assembler(loop, tiling, *this).run();
}

}  // namespace plait::cpu
