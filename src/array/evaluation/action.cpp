#include "array/evaluation/action.h"

#include "backend/cpu/executor.h"
#include "backend/cpu/opaque.h"

namespace plait {
namespace {

/// With no addresses, for estimates.
std::vector<cpu::Elements> elements_of(const Action& action,
                                       std::span<std::byte* const> addresses) {
  std::vector<cpu::Elements> elements;
  elements.reserve(action.operands.size());
  for (const auto& [layout, dtype] : action.operands) {
    elements.push_back({addresses.empty() ? nullptr : addresses[elements.size()], layout, dtype});
  }
  return elements;
}

int64_t bytes_of(const Action::Operand& operand) {
  return distinct_size(operand.layout) * itemsize(operand.dtype);
}

}  // namespace

double estimate_microseconds(const Action& action) {
  if (action.op == nullptr) return cpu::estimate_microseconds(action.loop);
  const std::vector<cpu::Elements> operands = elements_of(action, {});
  return cpu::estimate_microseconds(*action.op, operands[0], std::span(operands).subspan(1));
}

void run_opaque(const Action& action, std::span<std::byte* const> addresses) {
  const std::vector<cpu::Elements> operands = elements_of(action, addresses);
  cpu::run_opaque(*action.op, action.axes, operands[0], std::span(operands).subspan(1));
}

KernelRecord record_of(const Action& action, double start, std::string line,
                       std::string_view note) {
  KernelRecord record{{}, action.shape, 0, 0, std::move(line), std::string(note), start};
  if (action.op == nullptr) {
    record.name = summarize(action.loop);
    record.bytes_read = action.loop.bytes_moved(plan::Step::Kind::load);
    record.bytes_written = action.loop.bytes_moved(plan::Step::Kind::store);
    return record;
  }
  record.name = action.op->name;
  record.bytes_written = bytes_of(action.operands[0]);
  for (const Action::Operand& input : std::span(action.operands).subspan(1)) {
    record.bytes_read += bytes_of(input);
  }
  return record;
}

}  // namespace plait
