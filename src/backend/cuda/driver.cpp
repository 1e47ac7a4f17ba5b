#include "backend/cuda/driver.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "backend/cuda/context.h"
#include "backend/cuda/exchange.h"
#include "backend/cuda/module.h"
#include "backend/cuda/nvrtc.h"
#include "backend/cuda/queue.h"

namespace plait::cuda {
namespace {

/// The most that the compiler gives a thread, rounded up as the card allots them.
constexpr int max_thread_registers = 256;

/// Newer drivers take more, on newer cards.
constexpr int max_parameter_bytes = 4096;

/// The driver puts an upload of up to this into the stream itself, and so doesn't wait.
constexpr int64_t small_upload = 64 << 10;

int architecture_of(Card card) {
  return 10 * attribute_of(card, CardAttribute::major_version) +
         attribute_of(card, CardAttribute::minor_version);
}

/// The newest major version of CUDA whose code both the driver and the card can run.
int toolkit_for(Card card) {
  constexpr int oldest_in_cuda_13 = 75;
  int version = 0;
  api().version(&version);
  const int major = version / 1000;
  return architecture_of(card) < oldest_in_cuda_13 ? std::min(major, 12) : major;
}

gpu::Traits traits_of(Card card) {
  return {
      .dialect = gpu::Dialect::cuda,
      .processors = attribute_of(card, CardAttribute::processors),
      .max_block_threads =
          attribute_of(card, CardAttribute::block_registers) / max_thread_registers,
      .shared_bytes = attribute_of(card, CardAttribute::shared_bytes),
      .max_parameter_bytes = max_parameter_bytes,
      .has_float64 = true,
  };
}

/// Made at first use, which is tried again if it raises. It is never destroyed.
template <class T>
class Lazy {
 public:
  template <class... Arguments>
  T& get(Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    if (value_ == nullptr) value_ = new T(arguments...);
    return *value_;
  }

 private:
  std::mutex mutex_;
  T* value_ = nullptr;
};

class Driver final : public gpu::Driver {
 public:
  explicit Driver(Card card)
      : card_(card),
        architecture_(architecture_of(card)),
        toolkit_(toolkit_for(card)),
        traits_(traits_of(card)) {}

  const gpu::Traits& traits() const override { return traits_; }

  std::string product_name() const override {
    std::array<char, 256> name{};
    api().card_name(name.data(), name.size() - 1, card_);
    return name.data();
  }

  int64_t total_memory() const override {
    size_t bytes = 0;
    api().card_memory(&bytes, card_);
    return static_cast<int64_t>(bytes);
  }

  gpu::Handle allocate(int64_t bytes) override {
    const Within within(context().handle());
    DevicePointer memory = 0;
    api().allocate(&memory, bytes);
    return reinterpret_cast<gpu::Handle>(memory);
  }

  void free(gpu::Handle memory) noexcept override {
    release(context().handle(), api().free, reinterpret_cast<DevicePointer>(memory));
  }

  std::shared_ptr<std::byte[]> allocate_staging(int64_t bytes) override {
    const std::shared_ptr pinned = bytes > small_upload ? context().take_pinned(bytes) : nullptr;
    return pinned ? pinned : gpu::Driver::allocate_staging(bytes);
  }

  std::unique_ptr<gpu::Queue> make_queue() override { return cuda::make_queue(context()); }

  std::unique_ptr<gpu::Queue> borrow_queue(gpu::Handle stream) override {
    return cuda::borrow_queue(context(), static_cast<StreamHandle>(stream));
  }

  std::string compiler_identity() override { return nvrtc().identity(); }

  gpu::Compiled compile(const std::string& source, std::span<const std::string> options) override {
    Nvrtc::Output output = nvrtc().compile(source, options);
    return {std::make_unique<Module>(card_, context().handle(), output.code), std::move(output.log),
            std::move(output.code)};
  }

  std::unique_ptr<gpu::Module> load(const std::string& binary) override {
    return std::make_unique<Module>(card_, context().handle(), binary);
  }

  bool needs_preparing(const gpu::Product& /*product*/) const override { return !is_prepared_; }

  void prepare(const gpu::Product& /*product*/) override {
    context().blas();
    is_prepared_ = true;
  }

 private:
  Context& context() { return context_.get(card_, toolkit_); }
  const Nvrtc& nvrtc() { return nvrtc_.get(toolkit_, architecture_); }

  Card card_;
  int architecture_;
  int toolkit_;
  gpu::Traits traits_;
  Lazy<Context> context_;  ///< It takes hundreds of megabytes of the card's memory.
  Lazy<Nvrtc> nvrtc_;
  std::atomic<bool> is_prepared_ = false;
};

}  // namespace

std::vector<std::unique_ptr<gpu::Driver>> find_drivers() {
  api().init(0);
  int count = 0;
  api().card_count(&count);
  std::vector<std::unique_ptr<gpu::Driver>> drivers;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Card card = 0;
    api().card(&card, ordinal);
    drivers.push_back(std::make_unique<Driver>(card));
  }
  return drivers;
}

std::optional<int> ordinal_holding(const std::byte* address) {
  api().init(0);
  int ordinal = 0;
  const bool is_known = api().pointer_attribute.succeeds_unless(
      Status::invalid_value, &ordinal, PointerAttribute::ordinal,
      reinterpret_cast<DevicePointer>(address));
  return is_known ? std::optional(ordinal) : std::nullopt;
}

}  // namespace plait::cuda
