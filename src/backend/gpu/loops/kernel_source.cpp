#include "backend/gpu/loops/kernel_source.h"

#include "backend/gpu/loops/tile_source.h"

namespace plait::gpu {
namespace {

std::string declarations(const Variant& variant, const Numbers& numbers) {
  const int bits = variant.is_wide ? 64 : 32;
  Source source;
  source.line("typedef int", bits, "_t Index;");
  source.line("typedef uint", bits, "_t Count;");
  source.open("typedef struct");
  for (const Number& number : numbers) source.line("int64_t ", number.field(), ";");
  source.close(" Numbers;");
  source.line("#define WIDE(field) numbers", variant.has_table ? "->" : ".", "field");
  source.line("#define NARROW(field) ((Index)WIDE(field))");
  source.line("#define QUOTIENT(index, axis) (Index)((HIGH_HALF_", bits,
              "((Count)index, (Count)WIDE(magic_##axis)) + (Count)index) >> NARROW(shift_##axis))");
  return std::move(source).text();
}

void open_kernel(Draft& draft) {
  const Variant& variant = draft.variant;
  std::string parameters;
  for (const int buffer : variant.buffers()) parameters += concat("GLOBAL char* b", buffer, ", ");
  draft.source.open("KERNEL_OF(", variant.threads, ")(", parameters,
                    variant.has_table ? "GLOBAL const Numbers*" : "const Numbers", " numbers)");
  const int64_t joined = variant.form == Form::down ? variant.width : 1;
  const int64_t shared_bytes = accumulator_bytes(variant.loop) * joined * variant.threads;
  if (variant.has_lanes && shared_bytes > 0) {
    draft.source.line("SHARED Bits128 scratch[", divide_up(shared_bytes, vector_bytes), "];");
  }
  draft.source.line("const Index block = BLOCK_X",
                    variant.is_wide ? " + (Index)BLOCK_Y * BLOCKS_X;" : ";");
}

void write_elements(Draft& draft) {
  const Variant& variant = draft.variant;
  draft.source.line("const Index kept = block * ", variant.threads * variant.packs,
                    " + (Index)THREAD_X;");
  write_tile(draft, Section::body,
             {{variant.kept, "kept", describe(variant.threads), "NARROW(kept)"},
              variant.packs,
              variant.width,
              "kept < NARROW(kept)"});
}

/// Sees the block as a rectangle, with lanes along one side and kept indices along the other.
void write_lanes(Draft& draft) {
  const Variant& variant = draft.variant;
  Source& source = draft.source;
  const bool is_down = variant.form == Form::down;
  if (!variant.has_lanes) {
    source.line("const Index lane = 0, inner_threads = 1;");
    source.line("const Index kept = block * ", variant.threads, " + (Index)THREAD_X;");
  } else {
    source.line("const Index inner_threads = (Index)1 << NARROW(inner_bits);");
    source.line("const Index inner = THREAD_X & (inner_threads - 1);");
    source.line("const Index outer = THREAD_X >> NARROW(inner_bits);");
    source.line("const Index lane = ", is_down ? "outer;" : "inner;");
    source.line("const Index kept = block * ",
                is_down ? "inner_threads + inner;"
                        : concat("(", variant.threads, " >> NARROW(inner_bits)) + outer;"));
  }
  source.line("const bool is_kept = kept < NARROW(kept)",
              variant.has_rows() ? " && lane < NARROW(row_packs);" : ";");
  draft.write_coordinates(variant.kept, "kept");
}

Tile row_tile(const Variant& variant, std::string is_active) {
  return {{axis_bit(variant.last_axis), "lane", "inner_threads", "NARROW(row_packs)"},
          variant.packs,
          variant.width,
          std::move(is_active)};
}

void for_each_fold(const Variant& variant, auto write) {
  for (int index = 0; index < variant.reaches.size(); ++index) {
    if (is_fold(variant.loop.steps[index])) write(index);
  }
}

/// Every thread takes every turn, since there are barriers in each.
void fold_rows(Draft& draft) {
  const Variant& variant = draft.variant;
  Source& source = draft.source;
  source.open("NO_UNROLL for (Index turn = 0; turn < NARROW(folded); turn += NARROW(fold_step))");
  source.line("const Index folded = turn", variant.has_parts ? " + i0;" : ";");
  draft.write_coordinates(variant.folded, "folded");
  write_tile(draft, Section::body, row_tile(variant, "is_kept && folded < NARROW(folded)"));
  source.close();
  write_tile(draft, Section::epilogue, row_tile(variant, "is_kept"));
}

void merge_pack(Draft& draft, int step) {
  const std::string total = concat("a", step, "[0]");
  draft.source.line("UNROLL for (int e = 1; e < ", draft.variant.width, "; ++e) ", total, " = ",
                    draft.accumulator(step).merge(total, concat("a", step, "[e]")), ";");
}

void fold_with_lanes(Draft& draft) {
  const Variant& variant = draft.variant;
  Source& source = draft.source;
  source.open("if (is_kept)");
  source.open("NO_UNROLL for (Index folded = lane",
              variant.has_parts ? " + i0 * NARROW(fold_lanes)" : "",
              "; folded < NARROW(folded); folded += ", variant.packs, " * NARROW(fold_step))");
  write_tile(draft, Section::body,
             {{variant.folded, "folded", "NARROW(fold_step)", "NARROW(folded)"},
              variant.packs,
              variant.width,
              "true"});
  source.close();
  source.close();

  const int results = variant.form == Form::down ? variant.width : 1;
  for_each_fold(variant, [&](int step) {
    if (results < variant.width) merge_pack(draft, step);
    draft.join_lanes(step, results);
  });
  write_tile(draft, Section::epilogue, {{}, 1, results, "is_kept && lane == 0"});
}

void write_body(Draft& draft) {
  const Variant& variant = draft.variant;
  if (variant.form == Form::elements) return write_elements(draft);
  write_lanes(draft);
  if (variant.folded == 0) return write_tile(draft, Section::body, row_tile(variant, "is_kept"));
  for_each_fold(variant, [&](int step) { draft.declare_accumulators(step); });
  variant.has_rows() ? fold_rows(draft) : fold_with_lanes(draft);
}

}  // namespace

std::string kernel_source(const Variant& variant, const Numbers& numbers, const Traits& traits) {
  Draft draft{variant, traits};
  open_kernel(draft);
  write_body(draft);
  draft.source.close();
  return concat(prelude(traits.dialect), draft.elements.definitions(),
                declarations(variant, numbers), draft.source.text());
}

}  // namespace plait::gpu
