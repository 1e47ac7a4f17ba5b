#include "backend/cpu/loops/segments.h"

#include <algorithm>

#include "backend/cpu/custom_op.h"
#include "backend/source/expressions.h"
#include "base/text.h"

namespace plait::cpu {
namespace {

/// Beyond this many operands, their pointers no longer fit in registers.
constexpr int max_loads = 12;

bool same_place(const Location& a, const Location& b) {
  return a.space == b.space && a.index == b.index;
}

bool same_elements(const Location& a, const Location& b) {
  return same_place(a, b) && a.stride == b.stride && a.pitch == b.pitch;
}

bool has_expression(const plan::Loop& loop, const plan::Step& step) {
  if (step.kind != plan::Step::Kind::apply) return false;
  if (const CustomOp* custom = CustomOp::of(*step.op)) return !custom->function.empty();
  const DType typed = loop.steps[step.inputs[step.op->typed_input()]].dtype;
  return source::has_expression(*step.op, typed, step.dtype);
}

bool is_row_fold(const plan::Loop& loop, const plan::Step& step) {
  return step.kind == plan::Step::Kind::reduce && has_axis(loop.reduced, loop.shape.size() - 1) &&
         source::fold_of(*step.op, step.dtype) != nullptr;
}

class Finder {
 public:
  Finder(const plan::Loop& loop, const TileProgram& program) : loop_(loop), program_(program) {}

  Segments run() const {
    Segments segments;
    for (int first = 0; first < program_.body.size();) {
      Segment segment{first, first, program_.body[first].extent, {}, {}};
      while (segment.end < program_.body.size() && extend(segment)) ++segment.end;
      first = std::max(first + 1, segment.end);
      if (segment.end - segment.first < 2) continue;
      mark_stores(segment);
      segments.push_back(std::move(segment));
    }
    return segments;
  }

 private:
  std::span<const Location> operands_of(int instruction) const {
    const Instruction& found = program_.body[instruction];
    return std::span(program_.operands).subspan(found.first_operand, found.operand_count);
  }

  /// Adds the instruction at `segment.end`, if it can.
  bool extend(Segment& segment) const {
    const Instruction& instruction = program_.body[segment.end];
    if (instruction.step < 0) return false;
    const auto is_whole = [](Extent extent) {
      return extent == Extent::tile || extent == Extent::flat;
    };
    const bool differs = instruction.extent != segment.extent;
    if (differs && !(is_whole(instruction.extent) && is_whole(segment.extent))) return false;

    const plan::Step& step = loop_.steps[instruction.step];
    const std::span<const Location> operands = operands_of(segment.end);
    if (!has_room_for(segment, operands)) return false;
    const bool is_added = step.kind == plan::Step::Kind::apply
                              ? add_call(segment, step, operands)
                              : add_sink(segment, step, instruction.kernel, operands);
    if (is_added && differs) segment.extent = Extent::tile;
    return is_added;
  }

  static bool has_room_for(const Segment& segment, std::span<const Location> operands) {
    // A fold is not complete until its kernel ends.
    for (const Segment::Sink& sink : segment.sinks) {
      const auto reads_it = [&](const Location& input) { return same_place(input, sink.target); };
      if (std::ranges::any_of(operands, reads_it)) return false;
    }
    // The kernel stores as it goes, so it may write over only what it reads in step.
    int64_t loads = std::ssize(operands) - 1;
    for (const Segment::Value& value : segment.values) {
      if (value.op != nullptr) continue;
      if (same_place(value.location, operands[0]) && !same_elements(value.location, operands[0]))
        return false;
      loads += value.location.stride != 0 ? 1 : 0;
    }
    return loads <= max_loads;
  }

  bool add_call(Segment& segment, const plan::Step& step,
                std::span<const Location> operands) const {
    if (!has_expression(loop_, step)) return false;
    Segment::Value result{step.dtype, operands[0], step.op};
    for (int input = 0; input < step.arity; ++input) {
      result.inputs[input] =
          value_at(segment, operands[1 + input], loop_.steps[step.inputs[input]].dtype);
    }
    segment.values.push_back(result);
    return true;
  }

  bool add_sink(Segment& segment, const plan::Step& step, Kernel kernel,
                std::span<const Location> operands) const {
    const DType dtype = loop_.steps[step.inputs[0]].dtype;
    Segment::Sink sink{0, kernel, operands[0]};
    if (step.kind == plan::Step::Kind::reduce) {
      sink.fold = source::fold_of(*step.op, dtype);
      sink.partials = reducer(*step.op, dtype).partials;
      if (sink.fold == nullptr) return false;
    } else if (segment.extent != Extent::flat &&
               loop_.shape.back() * itemsize(dtype) < bypassing_piece_bytes) {
      return false;  // The prebuilt kernel can take these short rows as one.
    }
    const bool is_alike = segment.sinks.empty() || segment.sinks[0].partials == sink.partials;
    if (!is_alike || segment.values.empty() || source::c_type(dtype).empty()) return false;
    sink.value = value_at(segment, operands[1], dtype);
    segment.sinks.push_back(sink);
    return true;
  }

  static int value_at(Segment& segment, const Location& location, DType dtype) {
    for (int index = segment.values.size() - 1; index >= 0; --index) {
      if (same_place(segment.values[index].location, location)) return index;
    }
    segment.values.push_back({dtype, location});
    return segment.values.size() - 1;
  }

  void mark_stores(Segment& segment) const {
    for (auto* value = segment.values.begin(); value != segment.values.end(); ++value) {
      const auto replaces = [&](const Segment::Value& later) {
        return same_place(later.location, value->location);
      };
      if (value->op == nullptr || std::any_of(value + 1, segment.values.end(), replaces)) continue;
      value->is_stored = value->location.space == Location::Space::memory ||
                         is_read_from(segment.end, value->location);
    }
  }

  bool is_read_from(int instruction, const Location& location) const {
    const auto is_it = [&](const Location& operand) { return same_place(operand, location); };
    for (; instruction < program_.body.size(); ++instruction) {
      const std::span<const Location> operands = operands_of(instruction);
      if (std::ranges::any_of(operands.subspan(1), is_it)) return true;
      if (is_it(operands[0])) return false;
    }
    return false;
  }

  const plan::Loop& loop_;
  const TileProgram& program_;
};

}  // namespace

int count_calls(const plan::Loop& loop, bool compiled) {
  const Streams streams(loop);
  int calls = 0;
  bool in_segment = false;
  for (const plan::Step& step : loop.steps) {
    const bool is_access =
        step.kind == plan::Step::Kind::load || step.kind == plan::Step::Kind::store;
    const bool is_sink = is_access && streams.is_written_past_cache(step.access);
    if (is_access && !is_sink) {
      const int64_t stride = loop.accesses[step.access].strides.back();
      if (stride == 0 || stride == itemsize(step.dtype)) continue;
    }
    const bool follows = is_sink || is_row_fold(loop, step);
    const bool joins = compiled && (follows ? in_segment : has_expression(loop, step));
    calls += joins && in_segment ? 0 : 1;
    in_segment = joins;
  }
  return std::max(calls, 1);
}

Segments find_segments(const plan::Loop& loop, const TileProgram& program) {
  return Finder(loop, program).run();
}

std::string structure_of(const Segments& segments) {
  std::string key;
  const auto put = [&](int number) {
    key.append({static_cast<char>(number), static_cast<char>(number >> 8)});
  };
  for (const Segment& segment : segments) {
    put(segment.values.size());
    for (const Segment::Value& value : segment.values) {
      put(index_of(value.dtype) << 2 | int{value.is_stored} << 1 | int{value.location.stride == 0});
      put(value.op != nullptr ? value.op->index : -1);
      if (value.op != nullptr && CustomOp::of(*value.op) != nullptr)
        key += concat(reinterpret_cast<uintptr_t>(value.op), ";");
      for (int input = 0; value.op != nullptr && input < value.op->arity; ++input)
        put(value.inputs[input]);
    }
    put(segment.sinks.size());
    for (const Segment::Sink& sink : segment.sinks) {
      put(sink.value);
      put(sink.fold != nullptr ? sink.fold->index : -1);
    }
  }
  return key;
}

TileProgram with_kernels(const TileProgram& program, const Segments& segments,
                         const Kernel* kernels) {
  TileProgram result = program;
  result.body.clear();
  result.operands.clear();
  const auto keep = [&](Instruction instruction) {
    result.operands.append(
        std::span(program.operands).subspan(instruction.first_operand, instruction.operand_count));
    instruction.first_operand = result.operands.size() - instruction.operand_count;
    return instruction;
  };
  int next = 0;
  for (const Segment& segment : segments) {
    while (next < segment.first) result.body.push_back(keep(program.body[next++]));
    const int first_operand = result.operands.size();
    for (const Segment::Value& value : segment.values) {
      if (value.is_operand()) result.operands.push_back(value.location);
    }
    for (const Segment::Sink& sink : segment.sinks) {
      result.operands.push_back(sink.target);
      result.operands.push_back(
          {Location::Space::constant, reinterpret_cast<intptr_t>(sink.kernel)});
    }
    result.body.push_back(
        {*kernels++, segment.extent, first_operand, result.operands.size() - first_operand});
    next = segment.end;
  }
  while (next < program.body.size()) result.body.push_back(keep(program.body[next++]));
  for (Instruction& instruction : result.epilogue) instruction = keep(instruction);
  return result;
}

}  // namespace plait::cpu
