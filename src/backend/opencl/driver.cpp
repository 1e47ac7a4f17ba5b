#include "backend/opencl/driver.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <utility>

#include "backend/opencl/api.h"
#include "backend/opencl/blas.h"
#include "backend/opencl/platforms.h"
#include "backend/opencl/program.h"
#include "backend/opencl/queue.h"
#include "base/error.h"

namespace plait::opencl {
namespace {

/// A kernel that needs many registers gets no larger blocks on the common GPUs.
constexpr size_t safe_block_threads = 256;

constexpr int bits_per_byte = 8;
constexpr cl::Bool blocking = 1;

std::string ask_device_text(cl::Device device, cl::Name name) {
  return ask_text(api().device_info, device, name);
}

gpu::Traits traits_of(cl::Device device) {
  const size_t block_threads =
      std::min({safe_block_threads, ask_device<size_t>(device, cl::device_max_work_group_size),
                block_sides(device)[0]});
  const auto count = [&](cl::Name name) {
    return static_cast<int>(ask_device<cl::Count>(device, name));
  };
  const std::string extensions = ask_device_text(device, cl::device_extensions);
  return {
      .dialect = gpu::Dialect::opencl,
      .processors = count(cl::device_max_compute_units),
      .max_block_threads = static_cast<int>(block_threads),
      .shared_bytes = ask_device<int64_t>(device, cl::device_local_mem_size),
      .max_parameter_bytes =
          static_cast<int>(ask_device<size_t>(device, cl::device_max_parameter_size)),
      .has_float64 = extensions.find("cl_khr_fp64") != std::string::npos,
      .is_cpu = (ask_device<cl::Flags>(device, cl::device_type) & cl::device_type_cpu) != 0,
      .pointer_alignment = count(cl::device_mem_base_addr_align) / bits_per_byte,
  };
}

/// Denormals are kept unless an option says otherwise. Only a pragma turns contraction off.
std::string exact_options(cl::Device device) {
  const auto abilities = ask_device<cl::Flags>(device, cl::device_single_fp_config);
  return (abilities & cl::fp_correctly_rounded_divide_sqrt) != 0
             ? "-cl-fp32-correctly-rounded-divide-sqrt"
             : "";
}

class Driver final : public gpu::Driver {
 public:
  explicit Driver(FoundDevice found)
      : platform_(found.platform),
        device_(found.device),
        traits_(traits_of(device_)),
        options_(exact_options(device_)),
        largest_buffer_(ask_device<int64_t>(device_, cl::device_max_mem_alloc_size)),
        blas_(traits_.is_cpu) {}

  const gpu::Traits& traits() const override { return traits_; }
  std::string product_name() const override { return ask_device_text(device_, cl::device_name); }

  int64_t total_memory() const override {
    return ask_device<int64_t>(device_, cl::device_global_mem_size);
  }

  int64_t largest_allocation() const override { return largest_buffer_; }

  /// Left to itself a driver finds the memory at a buffer's first use, which is too late to fail.
  gpu::Handle allocate(int64_t bytes) override {
    const cl::Flags flags = cl::mem_read_write | (traits_.is_cpu ? cl::mem_alloc_host_ptr : 0);
    cl::Status status = cl::success;
    Unique<cl::Memory> memory(
        api().create_buffer.unchecked(context(), flags, bytes, nullptr, &status));
    check_allocation(status, api().create_buffer.name);
    if (!traits_.is_cpu) {
      const std::byte any{};
      check_allocation(api().write.unchecked(own_queue_.get(), memory.get(), blocking, 0,
                                             sizeof any, &any, 0, nullptr, nullptr),
                       api().write.name);
      api().finish(own_queue_.get());  // A blocking write returns once its source has been read.
    }
    return memory.release();
  }

  void free(gpu::Handle memory) noexcept override { Release()(static_cast<cl::Memory>(memory)); }

  std::unique_ptr<gpu::Queue> make_queue() override {
    return opencl::make_queue(context(), device_, blas_);
  }

  std::string compiler_identity() override {
    return concat(ask_text(api().platform_info, platform_, cl::platform_version), "\n",
                  product_name(), "\n", ask_device_text(device_, cl::device_version), "\n",
                  ask_device_text(device_, cl::driver_version), "\n", options_);
  }

  gpu::Compiled compile(const std::string& source, std::span<const std::string> options) override {
    const bool names_standard = std::ranges::any_of(
        options, [](const std::string& option) { return option.starts_with("-cl-std="); });
    std::string line = names_standard ? options_ : concat(options_, " -cl-std=CL1.2");
    for (const std::string& option : options) line += concat(" ", option);
    return compile_program(context(), device_, source, line);
  }

  std::unique_ptr<gpu::Module> load(const std::string& binary) override {
    return load_program(context(), device_, binary, options_);
  }

  bool needs_preparing(const gpu::Product& product) const override {
    return blas_.needs_preparing(product);
  }

  void prepare(const gpu::Product& product) override {
    const std::unique_ptr<gpu::Queue> queue = make_queue();
    blas_.prepare(context(), static_cast<cl::Queue>(queue->handle()), product);
  }

 private:
  static void check_allocation(cl::Status status, const char* function) {
    const bool is_full = status == cl::out_of_resources || status == cl::invalid_buffer_size;
    check(is_full ? cl::mem_object_allocation_failure : status, function);
  }

  /// It takes memory on the device, so it is made at first use.
  cl::Context context() {
    const std::lock_guard lock(opening_);
    if (!context_) {
      const std::array<intptr_t, 3> properties{cl::context_platform,
                                               reinterpret_cast<intptr_t>(platform_), 0};
      Unique<cl::Context> made(
          api().create_context(properties.data(), cl::Count{1}, &device_, nullptr, nullptr));
      own_queue_.reset(api().create_queue(made.get(), device_, cl::Flags{0}));
      context_ = std::move(made);
    }
    return context_.get();
  }

  cl::Platform platform_;
  cl::Device device_;
  gpu::Traits traits_;
  std::string options_;
  int64_t largest_buffer_;
  Blas blas_;
  std::mutex opening_;
  Unique<cl::Context> context_;
  Unique<cl::Queue> own_queue_;
};

}  // namespace

std::vector<std::unique_ptr<gpu::Driver>> find_drivers() {
  std::vector<std::unique_ptr<gpu::Driver>> drivers;
  for (const FoundDevice& found : find_devices()) {
    drivers.push_back(std::make_unique<Driver>(found));
  }
  return drivers;
}

}  // namespace plait::opencl
