/// Accelerators that run the CPU's kernels on memory of their own. They compile nothing, so tests
/// of the engine's side of devices are quick and need no driver. Their buffers show no address, so
/// the engine crashes if it reads one as main memory.
#include <cstring>
#include <vector>

#include "backend/cpu/loops/executor.h"
#include "backend/cpu/opaque.h"
#include "backend/discovery.h"
#include "base/error.h"
#include "device/cpu_stream.h"

namespace plait {
namespace {

class Block final : public Buffer {
 public:
  Block(Device& device, int64_t bytes, int64_t& used)
      : Buffer(nullptr, bytes, &device), contents(bytes, std::byte{0xA5}), used_(used) {
    used_ += bytes;
  }

  bool is_reusable() const override { return true; }

  std::vector<std::byte> contents;

 private:
  void destroy() noexcept override {
    used_ -= size();
    delete this;
  }

  int64_t& used_;
};

class Simulated final : public Accelerator {
 public:
  Simulated(std::string name, int64_t capacity, bool has_float64)
      : Accelerator(std::move(name)), capacity_(capacity), has_float64_(has_float64) {}

  Memory memory() const override { return {capacity_, used_, 0}; }
  bool has(DType dtype) const override {
    return has_float64_ || real_dtype(dtype) != DType::float64;
  }

  Ref<Buffer> allocate(int64_t bytes) override {
    if (bytes > capacity_ - used_) throw MemoryError(name(), " is out of memory");
    return make_ref<Block>(*this, bytes, used_);
  }

  void upload(Address to, const std::byte* from, int64_t bytes) override {
    std::memcpy(find(to), from, bytes);
  }

  void download(std::byte* to, Address from, int64_t bytes) override {
    std::memcpy(to, find(from), bytes);
  }

  void copy(Address to, Address from, int64_t bytes) override { upload(to, find(from), bytes); }
  void wait_for(Buffer& /*buffer*/) override {}
  bool can_run(const Op& op, DType /*dtype*/) const override { return op.is_listed(); }

  void run(const plan::Loop& loop, std::span<const Address> buffers) override {
    for (const plan::Step& step : loop.steps) {
      if (step.access < 0 || loop.accesses[step.access].buffer < 0) continue;
      const bool is_constant =
          step.kind == plan::Step::Kind::load && distinct_size(loop.layout_of(step)) == 1;
      PLAIT_INVARIANT(is_constant || buffers[loop.accesses[step.access].buffer].buffer != nullptr);
    }
    std::vector<std::byte*> places;
    for (const Address& buffer : buffers) {
      places.push_back(buffer.buffer != nullptr ? find(buffer) : buffer.host);
    }
    cpu::Executable(loop).run(places);
  }

  void run_opaque(const Op& op, AxisMask axes, Elements result,
                  std::span<const Elements> inputs) override {
    std::vector<cpu::Elements> found;
    for (const Elements& input : inputs)
      found.push_back({find(input.base), input.layout, input.dtype});
    cpu::run_opaque(op, axes, {find(result.base), result.layout, result.dtype}, found);
  }

 private:
  std::shared_ptr<Stream> make_stream() override { return make_cpu_stream(*this); }

  std::byte* find(Address address) const {
    PLAIT_INVARIANT(address.buffer != nullptr && address.buffer->device() == this);
    return static_cast<Block*>(address.buffer)->contents.data() + address.offset;
  }

  int64_t capacity_;
  int64_t used_ = 0;
  bool has_float64_;
};

}  // namespace
}  // namespace plait

extern "C" void add_simulated_device(const char* name, int64_t capacity, bool has_float64) {
  plait::add_accelerator(*new plait::Simulated(name, capacity, has_float64));
}
