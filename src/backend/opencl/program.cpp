#include "backend/opencl/program.h"

#include <limits>
#include <utility>
#include <vector>

#include "compile/compiler.h"
#include "compile/files.h"

namespace plait::opencl {
namespace {

/// OpenCL states no limit on the blocks of a grid, but drivers count them in 32 bits.
constexpr int64_t most_blocks = std::numeric_limits<int32_t>::max();

gpu::Kernel::Limits limits_of(cl::Kernel kernel, cl::Device device) {
  const auto sides = block_sides(device);
  const auto side = [&](int axis) { return static_cast<int64_t>(sides[axis]); };
  const auto threads = ask<size_t>(api().kernel_info, kernel, device, cl::kernel_work_group_size);
  const auto declared = ask<int64_t>(api().kernel_info, kernel, device, cl::kernel_local_mem_size);
  return {.blocks = {most_blocks, most_blocks, most_blocks},
          .threads = {side(0), side(1), side(2)},
          .block_threads = static_cast<int64_t>(threads),
          .shared_bytes = ask_device<int64_t>(device, cl::device_local_mem_size) - declared};
}

class Kernel final : public gpu::Kernel {
 public:
  /// The limits are taken now, since later ones would count the last launch's `__local` arguments.
  Kernel(Unique<cl::Kernel> kernel, cl::Device device)
      : kernel_(std::move(kernel)), limits_(limits_of(handle(), device)) {}

  cl::Kernel handle() const { return kernel_.get(); }
  Limits limits() const override { return limits_; }

 private:
  Unique<cl::Kernel> kernel_;
  Limits limits_;
};

class Module final : public gpu::Module {
 public:
  Module(Unique<cl::Program> program, cl::Device device)
      : program_(std::move(program)), device_(device) {}

  std::unique_ptr<gpu::Kernel> kernel(const std::string& name) const override {
    cl::Status status = cl::success;
    Unique<cl::Kernel> made(api().create_kernel.unchecked(program_.get(), name.c_str(), &status));
    if (status == cl::invalid_kernel_name) return nullptr;
    check(status, api().create_kernel.name);
    return std::make_unique<Kernel>(std::move(made), device_);
  }

  std::vector<std::string> kernel_names() const override {
    return compile::split(ask_text(api().program_info, program_.get(), cl::program_kernel_names),
                          ';');
  }

 private:
  Unique<cl::Program> program_;
  cl::Device device_;
};

/// Empty if the driver keeps it to itself.
std::string binary_of(cl::Program program) {
  std::string binary(ask<size_t>(api().program_info, program, cl::program_binary_sizes), '\0');
  char* start = binary.data();
  if (!binary.empty()) {
    api().program_info(program, cl::program_binaries, sizeof start, &start, nullptr);
  }
  return binary;
}

}  // namespace

gpu::Compiled compile_program(cl::Context context, cl::Device device, const std::string& source,
                              const std::string& options) {
  const char* text = source.c_str();
  Unique<cl::Program> program(api().program_from_source(context, cl::Count{1}, &text, nullptr));
  const cl::Status status =
      api().build.unchecked(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  const bool is_refused =
      status == cl::build_program_failure || status == cl::invalid_build_options;
  if (!is_refused) check(status, api().build.name);

  std::string log = ask_text(api().build_info, program.get(), device, cl::program_build_log);
  if (is_refused) {
    const std::string what =
        status == cl::invalid_build_options ? concat("the options '", options, "'") : "the source";
    throw compile::CompileError("OpenCL's compiler refused ", what, log.empty() ? "" : ":\n", log);
  }
  std::string binary = binary_of(program.get());
  return {std::make_unique<Module>(std::move(program), device), std::move(log), std::move(binary)};
}

std::unique_ptr<gpu::Module> load_program(cl::Context context, cl::Device device,
                                          const std::string& binary, const std::string& options) {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Unique<cl::Program> program(
      api().program_from_binary(context, cl::Count{1}, &device, &size, &bytes, nullptr));
  api().build(program.get(), cl::Count{1}, &device, options.c_str(), nullptr, nullptr);
  return std::make_unique<Module>(std::move(program), device);
}

cl::Kernel handle_of(const gpu::Kernel& kernel) {
  return static_cast<const Kernel&>(kernel).handle();
}

}  // namespace plait::opencl
