/// An interpreter for PTX, the assembly language that NVRTC compiles to. It knows what optimised
/// code without recursion uses, and throws a `runtime_error` for all else.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace emulator {

struct Type {
  char kind = 'b';  ///< Bits, unsigned, signed or floating: 'b', 'u', 's' or 'f'.
  int bits = 64;

  /// Registers have 64 bits, of which a reader takes only those of its type.
  uint64_t extend(uint64_t value) const {
    value <<= 64 - bits;
    return kind == 's' ? static_cast<int64_t>(value) >> (64 - bits) : value >> (64 - bits);
  }
};

/// The sum of a register and a constant.
struct Operand {
  int slot = 0;
  uint64_t constant = 0;
};

/// The first slots. Each of the four vectors has three.
enum Slot {
  zero = 0,
  thread_index = 1,
  block_size = 4,
  block_index = 7,
  grid_size = 10,
  lane = 13
};

/// A generic address is a device pointer, or an offset added to one of these.
enum Window : uint64_t {
  global = 0,
  statics = 1ULL << 56,
  shared = 2ULL << 56,
  local = 3ULL << 56
};

enum class Action {
  compute,
  pack,
  unpack,
  load,
  store,
  atomic,
  copy,
  branch,
  call,
  leave,
  barrier,
  shuffle,
  trap
};

/// One word after the dots of an opcode, such as `hi` in `mul.hi.u32`, for those that matter.
enum class Flag {
  hi,
  wide,
  cc,
  sat,
  ftz,
  nan,
  l,
  clamp,
  shiftamt,
  to,
  integral,
  rz,
  rm,
  rp,
  both,
  either,
  differ,
  less,
  equal,
  greater,
  unordered,
  up,
  down,
  bfly
};

struct Instruction;
using Inputs = std::array<uint64_t, 4>;
using Compute = uint64_t (*)(const Instruction&, const Inputs&, bool& carry);

struct Instruction {
  std::string opcode;
  Action action = Action::compute;
  Compute compute = nullptr;
  Type type, source;  ///< They differ only where an opcode names two.
  Window window = global;
  uint32_t flags = 0;
  int guard = zero;  ///< It is skipped unless this predicate equals `runs_if`.
  bool runs_if = false;
  int second_result = zero;       ///< The `p` of `d|p`.
  std::vector<Operand> operands;  ///< With vectors flattened.

  bool has(Flag flag) const { return flags >> static_cast<int>(flag) & 1; }
};

Instruction decode(const std::string& opcode);
Compute find_computation(const std::string& name);

struct Variable {
  uint64_t offset;
  size_t size;
};

/// Parameters live in each thread's local memory.
struct Function {
  size_t start = 0;
  std::vector<Variable> results, parameters;
  bool is_kernel = false;
  uint64_t max_threads = 1024;
  size_t shared_bytes = 0;
};

struct Program {
  std::vector<Instruction> code;
  std::map<std::string, Function> functions;
  std::vector<std::byte> statics;
  size_t local_bytes = 0;
  int slots = lane + 1;
};

Program parse(std::string_view ptx);

/// Where `extern __shared__` arrays start, which is beyond all the others.
inline constexpr uint64_t dynamic_shared = 64 << 10;

struct Launch {
  std::array<uint64_t, 3> blocks, threads;
  std::vector<std::byte> locals;  ///< As each thread starts, with the parameters in place.
  size_t dynamic_shared_bytes;
};

/// One allocation on the card.
struct Region {
  uint64_t address = 0;
  std::span<std::byte> bytes;
};

/// The region at or before an address, on the card of the stream that is running.
Region region_before(uint64_t address);

/// Throws if a thread does what would fault on a card, or what compute-sanitizer would report.
void run(Program& program, const Function& kernel, const Launch& launch);

}  // namespace emulator
