#include "array/evaluation/action.h"

#include "backend/cpu/loops/executor.h"
#include "backend/cpu/opaque.h"
#include "base/text.h"

namespace plait {
namespace {

/// With no addresses, for estimates.
std::vector<cpu::Elements> elements_of(const Action& action, std::span<const Address> addresses) {
  std::vector<cpu::Elements> elements;
  elements.reserve(action.operands.size());
  for (const auto& [layout, dtype] : action.operands) {
    elements.push_back(
        {addresses.empty() ? nullptr : addresses[elements.size()].host, layout, dtype});
  }
  return elements;
}

int64_t bytes_of(const Action::Operand& operand) {
  return distinct_size(operand.layout) * itemsize(operand.dtype);
}

void run_on_host(const Action& action, std::span<const Address> addresses,
                 const cpu::Executable* executable) {
  if (action.op != nullptr) {
    const std::vector<cpu::Elements> operands = elements_of(action, addresses);
    return cpu::run_opaque(*action.op, action.axes, operands[0], std::span(operands).subspan(1));
  }
  SmallVector<std::byte*, 32> buffers;
  for (const Address& address : addresses) buffers.push_back(address.host);
  executable != nullptr ? executable->run(buffers) : cpu::Executable(action.loop).run(buffers);
}

void queue(Accelerator& device, const Action& action, std::span<const Address> addresses) {
  if (action.op == nullptr) return device.run(action.loop, addresses);
  if (action.op == &op<"transfer">()) {
    const Address to = addresses[0];
    const Address from = addresses[1] + action.operands[1].layout.offset;
    const int64_t bytes = bytes_of(action.operands[0]);
    return to.buffer != nullptr ? device.upload(to, from.host, bytes)
                                : device.download(to.host, from, bytes);
  }
  std::vector<Accelerator::Elements> operands;
  operands.reserve(addresses.size());
  for (const auto& [layout, dtype] : action.operands) {
    operands.push_back({addresses[operands.size()], layout, dtype});
  }
  device.run_opaque(*action.op, action.axes, operands[0], std::span(operands).subspan(1));
}

}  // namespace

Address address_of(const Node& node) {
  return node.device() != nullptr ? Address{node.buffer().get()} : Address{.host = node.data()};
}

Address address_of(Buffer& buffer) {
  return buffer.device() != nullptr ? Address{&buffer} : Address{.host = buffer.data()};
}

double estimate_microseconds(const Action& action, std::span<const Address> addresses) {
  if (action.device != nullptr) return 0;
  if (action.op == nullptr) return cpu::estimate_microseconds(action.loop);
  const std::vector<cpu::Elements> operands = elements_of(action, addresses);
  return cpu::estimate_microseconds(*action.op, operands[0], std::span(operands).subspan(1));
}

void run(const Action& action, std::span<const Address> addresses,
         const cpu::Executable* executable) {
  if (action.device == nullptr) return run_on_host(action, addresses, executable);
  queue(accelerator(*action.device), action, addresses);
  // A profile shows how long the work takes, and not how long it takes to queue.
  if (Profile::is_active() && addresses[0].buffer != nullptr) {
    accelerator(*action.device).wait_for(*addresses[0].buffer);
  }
}

KernelRecord record_of(const Action& action, double start, std::string line,
                       std::string_view note) {
  KernelRecord record{{}, action.shape, 0, 0, std::move(line), std::string(note), start};
  if (action.device != nullptr) {
    record.note = concat("on ", action.device->name(), note.empty() ? "" : "; ", note);
  }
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
