#include "transform/program.h"

#include <algorithm>
#include <map>

#include "array/evaluation/launch.h"
#include "base/host.h"
#include "base/padding.h"
#include "device/allocator.h"

namespace plait {
namespace {

/// Whole cache lines, and one more, so that equal buffers don't compete for the same cache sets.
int64_t room_for(int64_t bytes) {
  return round_up(std::max<int64_t>(bytes, 1), cache_line) + (bytes >= 4096 ? cache_line : 0);
}

}  // namespace

Program::Program(Rehearsal& rehearsal, std::span<const int> external)
    : buffer_count_(rehearsal.buffers.size()), actions_(std::move(rehearsal.actions)) {
  loops_.reserve(actions_.size());
  for (const Action& action : actions_) {
    const bool is_host_loop = action.op == nullptr && action.device == nullptr;
    loops_.push_back(is_host_loop ? std::make_unique<cpu::Executable>(action.loop) : nullptr);
    uses_accelerator_ |= action.device != nullptr;
    microseconds_ += estimate_microseconds(action);
  }
  std::vector<bool> is_placed(buffer_count_);
  for (const int buffer : external) is_placed[buffer] = true;
  for (int buffer = 0; buffer < std::ssize(rehearsal.buffers); ++buffer) {
    if (!rehearsal.buffers[buffer].constant) continue;
    constants_.push_back({buffer, rehearsal.buffers[buffer].constant});
    is_placed[buffer] = true;
  }
  place_temporaries(rehearsal, std::move(is_placed));
}

/// Each takes the lowest gap in the arena that is free from its first action to its last.
void Program::place_temporaries(const Rehearsal& rehearsal, std::vector<bool> is_placed) {
  std::vector<size_t> last_use(buffer_count_);
  for (size_t index = 0; index < actions_.size(); ++index) {
    for (const int buffer : actions_[index].buffers) last_use[buffer] = index;
  }
  std::map<int64_t, int> occupants;  // By offset.
  for (size_t index = 0; index < actions_.size(); ++index) {
    for (const int buffer : actions_[index].buffers) {
      if (is_placed[buffer]) continue;
      is_placed[buffer] = true;
      const Rehearsal::BufferInfo& info = rehearsal.buffers[buffer];
      if (info.device != nullptr) {
        device_temporaries_.push_back({buffer, info.bytes, info.device, index, last_use[buffer]});
        continue;
      }
      const int64_t room = room_for(info.bytes);
      int64_t offset = 0;
      for (const auto& [start, occupant] : occupants) {
        if (start - offset >= room) break;
        offset = start + room_for(rehearsal.buffers[occupant].bytes);
      }
      occupants.emplace(offset, buffer);
      temporaries_.push_back({buffer, offset});
      arena_bytes_ = std::max(arena_bytes_, offset + room);
    }
    std::erase_if(occupants, [&](const auto& entry) { return last_use[entry.second] == index; });
  }
}

void Program::run(std::span<Address> addresses) const {
  const Ref<Buffer> arena = allocate(arena_bytes_);
  for (const auto& [buffer, offset] : temporaries_) addresses[buffer].host = arena->data() + offset;
  for (const auto& [buffer, storage] : constants_) addresses[buffer] = address_of(*storage->node());
  if (uses_accelerator_ || Profile::is_active()) return run_one_by_one(addresses);
  run_detached(microseconds_, [&] {
    for (size_t index = 0; index < actions_.size(); ++index) {
      run_action(index, addresses);
      if (index % 16 == 15) poll_interrupt();
    }
  });
}

/// Holds the engine lock between actions.
void Program::run_one_by_one(std::span<Address> addresses) const {
  std::multimap<size_t, Ref<Buffer>> in_use;  // By last action.
  auto next = device_temporaries_.begin();
  for (size_t index = 0; index < actions_.size(); ++index) {
    for (; next != device_temporaries_.end() && next->first_action == index; ++next) {
      Ref<Buffer> memory = accelerator(*next->device).allocate(next->bytes);
      addresses[next->buffer] = address_of(*memory);
      in_use.emplace(next->last_action, std::move(memory));
    }
    const double start = Profile::is_active() ? Profile::now() : 0;
    run_detached(estimate_microseconds(actions_[index]), [&] { run_action(index, addresses); });
    if (start != 0) Profile::record(record_of(actions_[index], start, {}, "replayed by jit"));
    in_use.erase(index);
  }
}

void Program::run_action(size_t index, std::span<const Address> addresses) const {
  SmallVector<Address, 16> own;
  for (const int buffer : actions_[index].buffers) own.push_back(addresses[buffer]);
  plait::run(actions_[index], own, loops_[index].get());
}

}  // namespace plait
