#include "kernel/elements/gpu/raw_loop.h"

#include <algorithm>
#include <limits>
#include <set>

#include "backend/gpu/dialect.h"
#include "backend/gpu/opaque/formula.h"
#include "backend/gpu/opaque/opaque.h"
#include "base/error.h"
#include "kernel/elements/wording.h"

namespace plait::kernel {
namespace {

using gpu::Operand;
using Role = Scope::Role;

constexpr int block_threads = 128;

/// So many blocks fill any GPU. Their threads take further tasks in turn.
constexpr int64_t max_blocks = int64_t{1} << 16;

/// An operand, in bytes. The examples of a batch are a `pitch` apart.
struct Place {
  int64_t offset;
  int64_t pitch;
  int64_t step;  ///< The stride, or for a raw array its count of elements.
};

/// A turn of zero means that the elements run in order, so each store stands.
constexpr std::string_view helpers = R"c(
typedef struct { int64_t offset, pitch, step; } plait_Place;
#if IS_CUDA
#define plait_atomic_max atomicMax
#else
#define plait_atomic_max atomic_max
#endif
FUNCTION bool plait_wins(GLOBAL uint32_t* owner, uint32_t turn, bool claims) {
  if (claims) plait_atomic_max(owner, turn);
  return !claims && (turn == 0 || *owner == turn);
}
)c";

/// What `type_name` becomes once a snippet is translated.
std::string raw_type(gpu::ElementSource& source, DType dtype) {
  if (is_complex(dtype)) return concat("PLAIT_COMPLEX(", type_name(real_dtype(dtype)), ")");
  const bool is_as_in_cpp = source.dialect() == gpu::Dialect::cuda || itemsize(dtype) < 8;
  return is_as_in_cpp ? type_name(dtype) : source.computed_type(dtype);
}

std::string cuda_addition(DType dtype) {
  const bool is_wide_integer = is_integer(dtype) && itemsize(dtype) == 8;
  const std::string type = is_wide_integer ? "unsigned long long" : type_name(dtype);
  return concat("atomicAdd((", type, "*)total, (", type, ")more);");
}

/// OpenCL 1.2 promises only atomics on 32-bit integers.
std::string_view opencl_addition(DType dtype) {
  if (dtype == DType::float32) {
    return R"c(volatile GLOBAL int* bits = (volatile GLOBAL int*)total;
  for (int seen = *bits, hoped = ~seen; seen != hoped;) {
    hoped = seen;
    seen = atomic_cmpxchg(bits, hoped, as_int(as_float(hoped) + more));
  })c";
  }
  if (dtype == DType::float64) {
    return R"c(
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
  volatile GLOBAL long* bits = (volatile GLOBAL long*)total;
  for (long seen = *bits, hoped = ~seen; seen != hoped;) {
    hoped = seen;
    seen = atom_cmpxchg(bits, hoped, as_long(as_double(hoped) + more));
  })c";
  }
  if (itemsize(dtype) == 4) return "atomic_add(total, more);";
  return R"c(const uint2 parts = as_uint2(more);
  const uint carry = atomic_add((GLOBAL uint*)total, parts.x) + parts.x < parts.x;
  atomic_add((GLOBAL uint*)total + 1, parts.y + carry);)c";
}

void define_addition(gpu::ElementSource& source, DType dtype) {
  const std::string type = raw_type(source, dtype);
  const bool is_cuda = source.dialect() == gpu::Dialect::cuda;
  source.define(
      concat("plait_add ", dtype),
      concat("PLAIT_OVERLOAD void plait_add(GLOBAL ", type, "* total, ", type, " more) {\n",
             is_cuda ? cuda_addition(dtype) : std::string(opencl_addition(dtype)), "\n}\n"));
}

DeviceFunction function_of(const gpu::Traits& traits, const Snippet& snippet, const Scope& scope,
                           std::string_view result, const std::optional<ParallelWrites>& writes) {
  DeviceFunction::Additions additions{"", ", uint32_t plait_turn, bool plait_claims",
                                      writes ? writes->statements : snippet.statements()};
  std::set<std::string> types;
  for (const Scope::Variable& variable : scope.variables) {
    if (variable.role != Role::raw_output) continue;
    types.insert(type_name(variable.dtype));
    if (!writes || std::ranges::count(writes->contested, variable.name) == 0) continue;
    additions.parameters += concat(", PLAIT_RAW uint32_t* plait_owners_", variable.name);
  }
  // Where this is left in the statements, no other element is at the same place.
  for (const std::string& type : snippet.mentions("atomicAdd") ? types : std::set<std::string>()) {
    additions.declarations +=
        concat("__device__ inline ", type, " atomicAdd(PLAIT_RAW ", type, "* total, ", type,
               " more) { const ", type, " before = *total; *total += more; return before; }\n");
  }
  return {traits, snippet, scope, result, &additions};
}

std::string pointer(int operand, std::string_view type, std::string_view more = "") {
  return concat("(GLOBAL ", type, "*)(data_", operand, " + place_", operand,
                ".offset + example * place_", operand, ".pitch", more, ")");
}

std::string element(int operand, std::string_view type) {
  return concat("*", pointer(operand, type, concat(" + i * place_", operand, ".step")));
}

Operand no_owners(gpu::Gpu& gpu, const Operand& output) {
  Operand owners = allocated_like(gpu, output, DType::uint32);
  gpu::fill_with_zeros(gpu, owners);
  return owners;
}

/// `outer` counts through the axes of the batch but its last, which one launch covers.
Place place_of(const Operand& operand, bool is_raw, int64_t outer) {
  const int last = operand.layout.ndim() - 1;
  Place place{operand.layout.offset, last > 0 ? operand.stride(last - 1) : 0,
              is_raw ? operand.extent(last) : operand.stride(last)};
  for (int axis = last - 2; axis >= 0; outer /= operand.extent(axis--)) {
    place.offset += outer % operand.extent(axis) * operand.stride(axis);
  }
  return place;
}

}  // namespace

DeviceRawLoop::DeviceRawLoop(const gpu::Traits& traits, const Snippet& snippet, const Scope& scope,
                             std::string_view result)
    : Routine("", 0),
      name_(snippet.setting().name),
      writes_(find_parallel_writes(snippet, scope)),
      function_(function_of(traits, snippet, scope, result, writes_)) {
  for (const Scope::Variable& variable : scope.variables) {
    const DType dtype = computed_type(variable.dtype);
    if (variable.name == result && !variable.is_raw()) result_ = dtype;
    if (!variable.value) continue;
    const bool is_contested = writes_ && std::ranges::count(writes_->contested, variable.name) > 0;
    inputs_.push_back({variable.role, dtype, variable.name == result, is_contested});
  }
  name = name_;
  arity = static_cast<int>(inputs_.size());
}

/// The operands are the result, the other inputs, and then the owners of each contested output.
std::string DeviceRawLoop::source(gpu::Dialect dialect) const {
  gpu::ElementSource elements(dialect);
  define_standard_library(elements, {.has_float64 = function_.has_float64()});
  elements.define("plait_wins", helpers);
  for (const DType dtype : writes_ ? writes_->added : std::vector<DType>()) {
    define_addition(elements, dtype);
  }
  std::vector<std::string> arguments{"i"};
  int operands = 1;
  for (const auto& input : std::span(inputs_).subspan(1)) {
    const DType dtype = input.dtype;
    arguments.push_back(
        input.is_raw()
            ? concat(pointer(operands, raw_type(elements, dtype)), ", place_", operands, ".step")
            : to_snippet(dtype, element(operands, elements.stored_type(dtype))));
    ++operands;
  }
  arguments.insert(arguments.end(), {"share > 1 ? 0 : (uint32_t)i + 1", "claims != 0"});
  for (const Input& input : inputs_) {
    if (input.is_contested) arguments.push_back(pointer(operands++, "uint32_t"));
  }
  const std::string call = function_.call(elements, arguments);

  std::string parameters = "int64_t count, int64_t total, int64_t share, int claims";
  for (int i = 0; i < operands; ++i) {
    parameters += concat(", GLOBAL char* data_", i, ", plait_Place place_", i);
  }
  gpu::Source text;
  text.open("KERNEL(", parameters, ")");
  text.line("const int64_t leap = (int64_t)BLOCKS_X * THREADS_X * share;");
  text.line("int64_t first = ((int64_t)BLOCK_X * THREADS_X + THREAD_X) * share;");
  text.open("for (; first < total; first += leap)");
  text.line("const int64_t example = total > count ? first / count : 0;");
  text.open("for (int64_t i = first - example * count, end = i + share; i < end; ++i)");
  text.line(result_ ? concat(element(0, elements.stored_type(*result_)), " = ",
                             from_snippet(*result_, call))
                    : call,
            ";");
  text.close();
  text.close();
  text.close();
  return concat(gpu::prelude(dialect), elements.definitions(), text.text());
}

void DeviceRawLoop::compile(gpu::Gpu& gpu) {
  function_.explaining_errors(
      [&] { kernel_ = &gpu.kernel(label(), [&] { return source(gpu.traits().dialect); }); });
}

const Op& DeviceRawLoop::attached() {
  gpu::attach_kernel(*this,
                     [this](gpu::Gpu& gpu, const Operand& result, std::span<const Operand> inputs) {
                       queue(gpu, result, inputs);
                     });
  return *this;
}

void DeviceRawLoop::queue(gpu::Gpu& gpu, const Operand& result,
                          std::span<const Operand> inputs) const {
  Operands operands{result};
  Operands owners;
  for (size_t i = 1; i < inputs.size(); ++i) {
    const Operand& input = inputs[i];
    if (inputs_[i].role == Role::raw_output) {
      operands.push_back(inputs_[i].is_result ? result : allocated_like(gpu, input, input.dtype));
    } else {
      operands.push_back(input);
    }
    if (inputs_[i].is_contested) owners.push_back(no_owners(gpu, input));
  }
  operands.insert(operands.end(), owners.begin(), owners.end());

  const int64_t count = inputs[0].shape().back();
  const bool is_in_order = !writes_ || count >= std::numeric_limits<uint32_t>::max();
  for (const bool claims : {true, false}) {
    if (claims && (owners.empty() || is_in_order)) continue;
    // Inputs never change, so each raw output is a copy: in the result, or else to be thrown away.
    for (size_t i = 1; i < inputs.size(); ++i) {
      if (inputs_[i].role != Role::raw_output || inputs[i].layout.size() == 0) continue;
      gpu::copy(gpu, operands[i], inputs[i]);
    }
    if (count > 0) launch(gpu, operands, count, is_in_order ? count : 1, claims);
  }
}

void DeviceRawLoop::launch(gpu::Gpu& gpu, const Operands& operands, int64_t count, int64_t share,
                           bool claims) const {
  const Dims& shape = operands[0].shape();
  const int64_t examples = shape.size() > 1 ? shape[shape.size() - 2] : 1;
  const int64_t total = examples * count;
  const int threads = std::min(block_threads, gpu.traits().max_block_threads);
  const gpu::Grid grid{{std::min(divide_up(total / share, threads), max_blocks), 1, 1},
                       {threads, 1, 1}};
  for (int64_t outer = 0; outer < element_count(shape) / shape.back() / examples; ++outer) {
    gpu::Arguments arguments;
    for (const int64_t number : {count, total, share}) arguments.add(number);
    arguments.add(int{claims});
    for (size_t i = 0; i < operands.size(); ++i) {
      arguments.add_buffer(*operands[i].buffer);
      arguments.add(place_of(operands[i], i < inputs_.size() && inputs_[i].is_raw(), outer));
    }
    gpu.launch(*kernel_, grid, arguments);
  }
}

void DeviceRawLoop::run(cpu::Elements /*result*/, std::span<const cpu::Elements> /*inputs*/,
                        AxisMask /*axes*/) const {
  throw RuntimeError(name, " was compiled for a GPU, but its operands are in main memory");
}

double DeviceRawLoop::microseconds(cpu::Elements /*result*/,
                                   std::span<const cpu::Elements> /*inputs*/) const {
  return 0;
}

}  // namespace plait::kernel
