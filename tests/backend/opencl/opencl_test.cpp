#include <gtest/gtest.h>

#include <latch>
#include <numeric>

#include "backend/discovery.h"
#include "backend/gpu/gpu_testing.h"
#include "backend/opencl/api.h"
#include "compile/compile_testing.h"

/// Drivers never give back what their compilers take.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\nleak:libOpenCL\nleak:libhwloc\n";
}

namespace plait::gpu {
namespace {

using compile::contains;
using compile::message_of;
using Floats = std::vector<float>;

constexpr const char* source = R"(
__kernel void divide(__global float* x, float by) { x[get_global_id(0)] /= by; }
__kernel void reverse(__global float* x, __local float* copy) {
  copy[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = copy[get_local_size(0) - 1 - get_local_id(0)];
})";

class OpenCl : public compile::CompileTest {
 protected:
  void SetUp() override {
    try {
      // Before the fixture's folders are set, since a driver keeps those that it starts with.
      gpu = &dynamic_cast<Gpu&>(device_named("opencl"));
    } catch (const ValueError& error) {
      GTEST_SKIP() << error.what();
    }
    CompileTest::SetUp();
  }

  void divide(Program& program, const Ref<Buffer>& buffer, float by, int threads = 1) {
    Arguments arguments;
    arguments.add_buffer(*buffer);
    arguments.add(by);
    const int64_t count = buffer->size() / int64_t{sizeof(float)};
    gpu->launch(*program.kernel("divide"), {{count, 1, 1}, {threads, 1, 1}}, arguments);
  }

  Gpu* gpu = nullptr;
};

TEST(OpenClStatus, HasItsName) {
  EXPECT_EQ(opencl::name_of(-1), "CL_DEVICE_NOT_FOUND");
  EXPECT_EQ(opencl::name_of(-19), "CL_KERNEL_ARG_INFO_NOT_AVAILABLE");
  EXPECT_EQ(opencl::name_of(-30), "CL_INVALID_VALUE");
  EXPECT_EQ(opencl::name_of(-68), "CL_INVALID_DEVICE_PARTITION_COUNT");
  EXPECT_EQ(opencl::name_of(-20), "status -20");
}

TEST_F(OpenCl, BytesSurviveTheTripAtAnyOffset) {
  for (const int size : {8, 3 << 20}) {
    std::vector<uint8_t> bytes(size);
    std::iota(bytes.begin(), bytes.end(), 0);
    const Ref<Buffer> buffer = uploaded(*gpu, bytes);
    gpu->copy({buffer.get(), 1}, {buffer.get(), size - 3}, 3);
    std::copy_n(bytes.end() - 3, 3, bytes.begin() + 1);
    EXPECT_EQ(downloaded<uint8_t>(*gpu, buffer), bytes);
  }
}

TEST_F(OpenCl, KernelsFromSourceAndFromDiskDivideAsIeeeSays) {
  const Floats values{1, 10, 1e-38f, 3e38f};
  for (const bool is_cached : {false, true}) {
    const auto program = gpu->compile(source, {});
    EXPECT_EQ(program->came_from_cache(), is_cached);
    EXPECT_EQ(program->kernel_names().size(), 2);
    EXPECT_EQ(program->kernel("absent"), nullptr);
    const Ref<Buffer> buffer = uploaded(*gpu, values);
    divide(*program, buffer, 7);
    EXPECT_EQ(downloaded<float>(*gpu, buffer), (Floats{1.f / 7, 10.f / 7, 1e-38f / 7, 3e38f / 7}));
  }
}

TEST_F(OpenCl, AKernelTakesAPointerIntoABufferAndLocalMemory) {
  const int offset = gpu->traits().pointer_alignment;
  Floats values(offset / sizeof(float) + 4);
  std::iota(values.begin(), values.end(), 0.f);
  const Ref<Buffer> buffer = uploaded(*gpu, values);
  Arguments arguments;
  arguments.add_buffer(*buffer, offset);
  arguments.add_shared(4 * sizeof(float));
  gpu->launch(*gpu->compile(source, {})->kernel("reverse"), {.threads = {4, 1, 1}}, arguments);
  std::reverse(values.end() - 4, values.end());
  EXPECT_EQ(downloaded<float>(*gpu, buffer), values);
}

TEST_F(OpenCl, AHostFunctionHoldsBackItsStreamAndThoseThatShareItsBuffers) {
  const auto program = gpu->compile(source, {});
  const Ref<Buffer> buffer = uploaded(*gpu, Floats{64});
  std::latch opened(1);
  gpu->current_stream()->call_on_host([&] { opened.wait(); });
  divide(*program, buffer, 2);
  const OnStream other(gpu->new_stream());
  EXPECT_EQ(downloaded<float>(*gpu, uploaded(*gpu, Floats{3})), Floats{3});
  divide(*program, buffer, 4);
  EXPECT_FALSE(gpu->current_stream()->record()->is_over_within(Timeout(20)));
  opened.count_down();
  EXPECT_EQ(downloaded<float>(*gpu, buffer), Floats{8});
  gpu->synchronize();
  EXPECT_EQ(gpu->queued(), 0);
}

TEST_F(OpenCl, BadInputIsRefusedAndTheDeviceStillWorks) {
  using compile::CompileError;
  const auto bad_source = [&] { gpu->compile("__kernel void f() { missing = 1; }", {}); };
  EXPECT_TRUE(contains(message_of<CompileError>(bad_source), "missing"));
  const auto bad_option = [&] { gpu->compile(source, std::array<std::string, 1>{"--absurd"}); };
  EXPECT_TRUE(contains(message_of<CompileError>(bad_option), "--absurd"));
  EXPECT_THROW(gpu->load("not a binary"), RuntimeError);
  EXPECT_THROW(gpu->allocate(gpu->memory().total + 1), MemoryError);

  const auto program = gpu->compile(source, {});
  const Ref<Buffer> buffer = uploaded(*gpu, Floats{6});
  EXPECT_THROW(divide(*program, buffer, 2, 1 << 20), ValueError);
  divide(*program, buffer, 2);
  EXPECT_EQ(downloaded<float>(*gpu, buffer), Floats{3});
}

}  // namespace
}  // namespace plait::gpu
