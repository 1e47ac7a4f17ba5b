#include "backend/gpu/loops/functions.h"

#include <initializer_list>

#include "base/text.h"

namespace plait::gpu {
namespace {

struct Blank {
  std::string_view name;
  std::string text;
};

std::string fill(std::string_view pattern, std::initializer_list<Blank> blanks) {
  std::string text(pattern);
  for (const auto& [name, filling] : blanks) {
    for (size_t at = text.find(name); at != text.npos; at = text.find(name, at + filling.size())) {
      text.replace(at, name.size(), filling);
    }
  }
  return text;
}

constexpr std::string_view load_pattern = R"(
FUNCTION void $name($Computed* values, GLOBAL const char* from) {
  union { $Bits units[$units]; $Stored elements[$count]; } pack;
  UNROLL for (int i = 0; i < $units; ++i) pack.units[i] = ((GLOBAL const $Bits*)from)[i];
  UNROLL for (int i = 0; i < $count; ++i) values[i] = $converted;
}
)";

constexpr std::string_view store_pattern = R"(
FUNCTION void $name(const $Computed* values, GLOBAL char* to) {
  union { $Bits units[$units]; $Stored elements[$count]; } pack;
  UNROLL for (int i = 0; i < $count; ++i) pack.elements[i] = $converted;
  UNROLL for (int i = 0; i < $units; ++i) ((GLOBAL $Bits*)to)[i] = pack.units[i];
}
)";

constexpr std::string_view constant_pattern = R"(
FUNCTION $Computed $name(int64_t low, int64_t high) {
  union { int64_t words[2]; $Stored element; } pack;
  pack.words[0] = low;
  pack.words[1] = high;
  return $converted;
}
)";

constexpr std::string_view plain_pattern = R"(
typedef $Computed $Type;
FUNCTION $Type $Type_identity() { return $identity; }
FUNCTION $Type $Type_merge($Type a, $Type b) { return $combined; }
)";

constexpr std::string_view contest_pattern = R"(
typedef struct { $Computed key; int64_t position; } $Type;
FUNCTION $Type $Type_of($Computed key, int64_t position) {
  $Type result;
  result.key = key;
  result.position = position;
  return result;
}
FUNCTION $Type $Type_identity() { return $Type_of($identity, 0x7fffffffffffffffL); }
FUNCTION $Type $Type_merge($Type a, $Type b) {
  const bool takes_b = ($b_beats_a) || (!($a_beats_b) && b.position < a.position);
  return $Type_of(takes_b ? b.key : a.key, takes_b ? b.position : a.position);
}
)";

/// Lanes are joined in groups first, and then each thread merges the groups' results. Few barriers,
/// and none in a loop, suit the compilers that must turn threads into loops.
constexpr std::string_view join_pattern = R"(
$linkage $Type $Type_total(IN_SHARED $Type* slots, uint32_t step, uint32_t span) {
  $Type total = slots[0];
  NO_UNROLL for (uint32_t i = step; i < span; i += step) total = $Type_merge(total, slots[i]);
  return total;
}
FUNCTION void $name($Type* values, IN_SHARED Bits128* scratch, uint32_t step, uint32_t span) {
  IN_SHARED $Type* const own = (IN_SHARED $Type*)scratch + THREAD_X;
$groups
  BARRIER();
  $each values[i] = $Type_total(own - (THREAD_X & (span - step)) + i * $threads, group, span);
  BARRIER();
}
)";

/// Both threads of a pair merge in one order, or they could disagree on the greater of two zeros.
constexpr std::string_view groups_by_shuffles = R"(  uint32_t group = step;
  NO_UNROLL for (; group < span && group < 32; group *= 2) {
    $each {
      union { uint32_t words[(sizeof($Type) + 3) / 4]; $Type value; } other = {{0}};
      other.value = values[i];
      UNROLL for (uint32_t word = 0; word < sizeof(other) / 4; ++word) {
        other.words[word] = SHUFFLE_XOR(other.words[word], group);
      }
      const bool is_first = (THREAD_X & group) == 0;
      values[i] = $Type_merge(is_first ? values[i] : other.value,
                              is_first ? other.value : values[i]);
    }
  }
  if (group == span) return;
  $each own[i * $threads] = values[i];)";

constexpr std::string_view groups_by_leaders = R"(  $each own[i * $threads] = values[i];
  BARRIER();
  const uint32_t group = 16 * step < span ? 16 * step : span;
  if ((THREAD_X & (group - step)) == 0) {
    $each own[i * $threads] = $Type_total(own + i * $threads, step, group);
  })";

std::string define_transfer(ElementSource& elements, std::string_view verb,
                            std::string_view pattern, Transfer transfer, std::string converted) {
  const auto [dtype, count, unit] = transfer;
  const std::string name = concat(verb, "_", count, "_", dtype, "_by_", unit);
  elements.define(name, fill(pattern, {{"$name", name},
                                       {"$Computed", elements.computed_type(dtype)},
                                       {"$Stored", elements.stored_type(dtype)},
                                       {"$Bits", concat("Bits", 8 * unit)},
                                       {"$units", describe(count * itemsize(dtype) / unit)},
                                       {"$count", describe(count)},
                                       {"$converted", std::move(converted)}}));
  return name;
}

}  // namespace

std::string load_function(ElementSource& elements, Transfer transfer) {
  return define_transfer(elements, "load", load_pattern, transfer,
                         elements.from_stored(transfer.dtype, "pack.elements[i]"));
}

std::string store_function(ElementSource& elements, Transfer transfer) {
  return define_transfer(elements, "store", store_pattern, transfer,
                         elements.to_stored(transfer.dtype, "values[i]"));
}

std::string constant_function(ElementSource& elements, DType dtype) {
  return define_transfer(elements, "unpack", constant_pattern, {dtype, 1, 1},
                         elements.from_stored(dtype, "pack.element"));
}

Accumulator::Accumulator(ElementSource& elements, const Op& reduction, DType dtype, int step)
    : elements_(elements),
      has_position_(reduction.types == TypeRule::index),
      type_(concat("Fold", step)) {
  elements.define(type_, has_position_ ? contest_definition(reduction, dtype)
                                       : plain_definition(reduction, dtype));
}

std::string Accumulator::plain_definition(const Op& reduction, DType dtype) const {
  return fill(plain_pattern, {{"$Type", type_},
                              {"$Computed", elements_.computed_type(dtype)},
                              {"$identity", elements_.identity(reduction, dtype)},
                              {"$combined", elements_.combine(reduction, dtype, "a", "b")}});
}

std::string Accumulator::contest_definition(const Op& reduction, DType dtype) const {
  return fill(contest_pattern,
              {{"$Type", type_},
               {"$Computed", elements_.computed_type(dtype)},
               {"$identity", elements_.identity(reduction, dtype)},
               {"$a_beats_b", elements_.beats(reduction, dtype, "a.key", "b.key")},
               {"$b_beats_a", elements_.beats(reduction, dtype, "b.key", "a.key")}});
}

std::string Accumulator::merge(std::string_view a, std::string_view b) const {
  return concat(type_, "_merge(", a, ", ", b, ")");
}

std::string Accumulator::of(std::string_view element, std::string_view position) const {
  return concat(type_, "_of(", element, ", ", position, ")");
}

std::string Accumulator::join_function(const Traits& traits, int count, int threads) const {
  const std::string groups(traits.dialect == Dialect::cuda ? groups_by_shuffles
                                                           : groups_by_leaders);
  // A compiler for CPUs would spend most of its time trying to vectorise that loop across threads.
  const std::string linkage = traits.is_cpu ? "__attribute__((noinline)) static" : "FUNCTION";
  const std::string name = type_ + "_join";
  elements_.define(
      name, fill(join_pattern, {{"$groups", groups},
                                {"$linkage", linkage},
                                {"$name", name},
                                {"$Type", type_},
                                {"$each", concat("UNROLL for (int i = 0; i < ", count, "; ++i)")},
                                {"$threads", describe(threads)}}));
  return name;
}

}  // namespace plait::gpu
