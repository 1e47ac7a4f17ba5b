#include "transform/program.h"

#include <algorithm>
#include <map>

#include "array/evaluation/launch.h"
#include "base/host.h"
#include "device/allocator.h"

namespace plait {
namespace {

/// Whole cache lines, and one more, so that equal buffers don't compete for the same cache sets.
int64_t room_for(int64_t bytes) { return (bytes + 63) / 64 * 64 + (bytes >= 4096 ? 64 : 0); }

}  // namespace

Program::Program(Rehearsal& rehearsal, std::span<const int> external)
    : buffer_count_(rehearsal.buffers.size()), actions_(std::move(rehearsal.actions)) {
  loops_.reserve(actions_.size());
  for (const Action& action : actions_) {
    loops_.push_back(action.op == nullptr ? std::make_unique<cpu::Executable>(action.loop)
                                          : nullptr);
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
      const int64_t room = room_for(std::max<int64_t>(1, rehearsal.buffers[buffer].bytes));
      int64_t offset = 0;
      for (const auto& [start, occupant] : occupants) {
        if (start - offset >= room) break;
        offset = start + room_for(std::max<int64_t>(1, rehearsal.buffers[occupant].bytes));
      }
      occupants.emplace(offset, buffer);
      temporaries_.push_back({buffer, offset});
      arena_bytes_ = std::max(arena_bytes_, offset + room);
    }
    std::erase_if(occupants, [&](const auto& entry) { return last_use[entry.second] == index; });
  }
}

void Program::run(std::span<std::byte*> addresses) const {
  const Ref<Buffer> arena = allocate(arena_bytes_);
  for (const auto& [buffer, offset] : temporaries_) addresses[buffer] = arena->data() + offset;
  for (const auto& [buffer, storage] : constants_) addresses[buffer] = storage->node()->data();
  if (!Profile::is_active()) {
    return run_detached(microseconds_, [&] {
      for (size_t index = 0; index < actions_.size(); ++index) {
        run_action(index, addresses);
        if (index % 16 == 15) poll_interrupt();
      }
    });
  }
  for (size_t index = 0; index < actions_.size(); ++index) {
    const double start = Profile::now();
    run_detached(estimate_microseconds(actions_[index]), [&] { run_action(index, addresses); });
    Profile::record(record_of(actions_[index], start, {}, "replayed by jit"));
  }
}

void Program::run_action(size_t index, std::span<std::byte* const> addresses) const {
  SmallVector<std::byte*, 32> own;
  for (const int buffer : actions_[index].buffers) own.push_back(addresses[buffer]);
  const cpu::Executable* const loop = loops_[index].get();
  loop != nullptr ? loop->run(own) : run_opaque(actions_[index], own);
}

}  // namespace plait
