/// Runs a kernel. Each thread runs until it must wait for others, so one that lacks a barrier reads
/// memory that is not yet written. Blocks run from the last to the first, for the same reason.

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "ptx.h"

namespace emulator {
namespace {

constexpr size_t warp_size = 32;
constexpr std::byte unwritten{0xff};  // As a float of any width, it is a NaN.

struct Thread {
  std::vector<uint64_t> slots;
  std::vector<std::byte> locals;
  std::vector<size_t> returns;
  size_t next = 0;
  bool carry = false;
  bool has_ended = false;
  const Instruction* waits_at = nullptr;

  uint64_t operator[](const Operand& operand) const {
    return slots[operand.slot] + operand.constant;
  }
  bool is_shuffling() const { return waits_at != nullptr && waits_at->action == Action::shuffle; }
};

class Machine {
 public:
  Machine(Program& program, const Function& kernel, const Launch& launch)
      : program_(program),
        kernel_(kernel),
        launch_(launch),
        threads_(launch.threads[0] * launch.threads[1] * launch.threads[2]) {}

  void run_block(uint64_t block) {
    shared_.assign(kernel_.shared_bytes, unwritten);
    dynamic_.assign(launch_.dynamic_shared_bytes, unwritten);
    for (size_t i = 0; i < threads_.size(); ++i) start(threads_[i], block, i);
    do {
      for (size_t first = 0; first < threads_.size(); first += warp_size) {
        run_warp({&threads_[first], std::min(warp_size, threads_.size() - first)});
      }
    } while (pass_barrier());
  }

 private:
  void start(Thread& thread, uint64_t block, uint64_t index) const {
    thread.slots.resize(program_.slots);
    thread.slots[lane] = index % warp_size;
    for (int axis = 0; axis < 3; ++axis) {
      thread.slots[block_size + axis] = launch_.threads[axis];
      thread.slots[grid_size + axis] = launch_.blocks[axis];
      thread.slots[thread_index + axis] = index % launch_.threads[axis];
      thread.slots[block_index + axis] = block % launch_.blocks[axis];
      index /= launch_.threads[axis];
      block /= launch_.blocks[axis];
    }
    thread.locals = launch_.locals;
    thread.next = kernel_.start;
    thread.has_ended = false;
  }

  bool pass_barrier() {
    const Instruction* barrier = nullptr;
    for (Thread& thread : threads_) {
      if (thread.has_ended) continue;
      if (barrier != nullptr && barrier != thread.waits_at) {
        throw std::runtime_error("the threads of a block wait at different barriers");
      }
      barrier = thread.waits_at;
      thread.waits_at = nullptr;
    }
    return barrier != nullptr;
  }

  void run_warp(std::span<Thread> warp) {
    while (true) {
      for (Thread& thread : warp) {
        while (!thread.has_ended && thread.waits_at == nullptr) step(thread);
      }
      if (std::ranges::none_of(warp, &Thread::is_shuffling)) return;
      shuffle(warp);
    }
  }

  /// The operands are the result, the value, the lane, the segment's bounds and who takes part.
  static void shuffle(std::span<Thread> warp) {
    const Instruction& op = *std::ranges::find_if(warp, &Thread::is_shuffling)->waits_at;
    std::array<uint64_t, warp_size> values{};
    for (size_t own = 0; own < warp_size; ++own) {
      if (own >= warp.size() || warp[own].waits_at != &op) {
        throw std::runtime_error("not all 32 threads of a warp reach " + op.opcode);
      }
      values[own] = warp[own][op.operands[1]];
    }
    for (int own = 0; Thread& thread : warp) {
      const int offset = thread[op.operands[2]] & 31, bounds = thread[op.operands[3]];
      const int segment = bounds >> 8 & 31, limit = (own & segment) | (bounds & 31 & ~segment);
      const int other = op.has(Flag::up)     ? own - offset
                        : op.has(Flag::down) ? own + offset
                        : op.has(Flag::bfly) ? own ^ offset
                                             : (own & segment) | (offset & ~segment);
      const bool is_inside = op.has(Flag::up) ? other >= limit : other <= limit;
      thread.slots[op.operands[0].slot] = values[is_inside ? other : own];
      if (op.second_result != zero) thread.slots[op.second_result] = is_inside;
      thread.waits_at = nullptr;
      ++own;
    }
  }

  std::byte* locate(Thread& thread, const Instruction& op, const Operand& place, size_t size) {
    const uint64_t offset = thread[place];
    const uint64_t address = op.window + (op.window == shared ? offset & 0xffffffff : offset);
    const auto holds = [&](const Region& region) {
      return address - region.address < region.bytes.size() &&
             address - region.address + size <= region.bytes.size();
    };
    if (address < statics && !holds(last_region_)) last_region_ = region_before(address);
    const Region region = address >= local ? Region{local, thread.locals}
                          : address >= shared + dynamic_shared
                              ? Region{shared + dynamic_shared, dynamic_}
                          : address >= shared  ? Region{shared, shared_}
                          : address >= statics ? Region{statics, program_.statics}
                                               : last_region_;
    if (!holds(region)) throw std::runtime_error(op.opcode + " is out of bounds");
    if (address % size != 0) throw std::runtime_error(op.opcode + " is misaligned");
    return &region.bytes[address - region.address];
  }

  static uint64_t read(const std::byte* place, Type type) {
    uint64_t value = 0;
    std::memcpy(&value, place, type.bits / 8);
    return type.extend(value);
  }

  void access(Thread& thread, const Instruction& op) {
    const std::vector<Operand>& operands = op.operands;
    const size_t size = op.type.bits / 8, count = operands.size() - 1;
    if (op.action == Action::load) {
      const std::byte* place = locate(thread, op, operands.back(), size * count);
      for (size_t i = 0; i < count; ++i) {
        thread.slots[operands[i].slot] = read(place + i * size, op.type);
      }
    } else if (op.action == Action::store) {
      std::byte* place = locate(thread, op, operands.front(), size * count);
      for (size_t i = 0; i < count; ++i) {
        const uint64_t value = thread[operands[i + 1]];
        std::memcpy(place + i * size, &value, size);
      }
    } else {
      std::byte* place = locate(thread, op, operands[1], size);
      const Inputs inputs = {read(place, op.type), thread[operands[2]], thread[operands.back()]};
      const uint64_t value = op.compute(op, inputs, thread.carry);
      std::memcpy(place, &value, size);
      thread.slots[operands[0].slot] = inputs[0];
    }
  }

  static void repack(Thread& thread, const Instruction& op) {
    const size_t count = op.operands.size() - 1;
    const Type part{'b', static_cast<int>(op.type.bits / count)};
    uint64_t packed = op.action == Action::unpack ? thread[op.operands.back()] : 0;
    for (size_t i = 0; i < count; ++i) {
      if (op.action == Action::unpack) {
        thread.slots[op.operands[i].slot] = packed >> i * part.bits;
      } else {
        packed |= part.extend(thread[op.operands[i + 1]]) << i * part.bits;
      }
    }
    if (op.action == Action::pack) thread.slots[op.operands[0].slot] = packed;
  }

  void step(Thread& thread) {
    const Instruction& op = program_.code[thread.next++];
    if ((thread.slots[op.guard] & 1) != op.runs_if) return;
    const Operand* operands = op.operands.data();
    switch (op.action) {
      case Action::compute: {
        Inputs inputs{};
        for (size_t i = 1; i < op.operands.size(); ++i) inputs[i - 1] = thread[operands[i]];
        thread.slots[operands[0].slot] = op.compute(op, inputs, thread.carry);
        return;
      }
      case Action::pack:
      case Action::unpack: return repack(thread, op);
      case Action::load:
      case Action::store:
      case Action::atomic: return access(thread, op);
      case Action::copy:
        std::copy_n(&thread.locals[operands[1].constant], operands[2].constant,
                    &thread.locals[operands[0].constant]);
        return;
      case Action::call: thread.returns.push_back(thread.next); [[fallthrough]];
      case Action::branch: thread.next = operands[0].constant; return;
      case Action::leave:
        thread.has_ended = thread.returns.empty();
        if (thread.has_ended) return;
        thread.next = thread.returns.back();
        return thread.returns.pop_back();
      case Action::barrier:
      case Action::shuffle: thread.waits_at = &op; return;
      case Action::trap: throw std::runtime_error("a thread trapped");
    }
  }

  Program& program_;
  const Function& kernel_;
  const Launch& launch_;
  std::vector<Thread> threads_;
  std::vector<std::byte> shared_, dynamic_;
  Region last_region_;
};

}  // namespace

void run(Program& program, const Function& kernel, const Launch& launch) {
  Machine machine(program, kernel, launch);
  for (uint64_t block = launch.blocks[0] * launch.blocks[1] * launch.blocks[2]; block-- > 0;) {
    machine.run_block(block);
  }
}

}  // namespace emulator
