#include "backend/opencl/blas.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "backend/opencl/clblast.h"
#include "backend/opencl/platforms.h"
#include "backend/opencl/queue.h"
#include "base/error.h"
#include "base/pooled.h"
#include "compile/compile_testing.h"
#include "device/devices.h"

namespace plait::opencl {
namespace {

class Floats final : public gpu::DeviceBuffer {
 public:
  Floats(cl::Context context, int64_t count)
      : DeviceBuffer(
            cpu_device(), gpu::Dialect::opencl,
            api().create_buffer(context, cl::mem_read_write, count * sizeof(float), nullptr),
            count * int64_t{sizeof(float)}),
        values(count, NAN) {}
  ~Floats() override { Release()(memory_of(*this)); }

  std::byte* bytes() { return reinterpret_cast<std::byte*>(values.data()); }

  std::vector<float> values;

 private:
  void destroy() noexcept override {}
};

class ClBlast : public compile::CompileTest {
 protected:
  void SetUp() override {
    if (address_sanitizer) GTEST_SKIP() << "its compilation is too slow under ASan";
    try {
      device = find_devices().front().device;
      const clblast::Api installed;
    } catch (const RuntimeError& error) {
      GTEST_SKIP() << error.what();
    }
    // With these PoCL compiles it in a third of the time.
    set("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable");
    set("POCL_WORK_GROUP_SPECIALIZATION", "0");
  }

  cl::Device device = nullptr;
};

// It is told that the device is a GPU, since on a CPU it takes only very large products.
TEST_F(ClBlast, MultipliesStacksWithOffsetsGapsAndASharedTransposedOperand) {
  const Unique<cl::Context> context(
      api().create_context(nullptr, cl::Count{1}, &device, nullptr, nullptr));
  Blas blas(false);
  const auto queue = make_queue(context.get(), device, blas);

  constexpr int64_t count = 2, rows = 200, columns = 210, depth = 220, pitch = 230, start = 3;
  constexpr int64_t stride = rows * pitch;
  Floats a(context.get(), start + count * stride);
  Floats b(context.get(), columns * pitch);
  Floats c(context.get(), count * rows * columns);
  for (int i = 0; i < std::ssize(a.values); ++i) a.values[i] = static_cast<float>(i % 7);
  for (int i = 0; i < std::ssize(b.values); ++i) b.values[i] = static_cast<float>(i % 11);
  for (Floats* each : {&a, &b, &c}) queue->upload({each}, each->bytes(), each->size());

  const gpu::Product product{DType::float32,
                             rows,
                             columns,
                             depth,
                             count,
                             {{&a, start * sizeof(float)}, false, pitch, stride},
                             {{&b}, true, pitch, 0},
                             {{&c}, false, columns, rows * columns}};
  EXPECT_FALSE(Blas(true).needs_preparing(product));
  EXPECT_TRUE(blas.needs_preparing(product));
  blas.prepare(context.get(), static_cast<cl::Queue>(queue->handle()), product);
  EXPECT_TRUE(queue->multiply(product));
  queue->download(c.bytes(), {&c}, c.size());
  queue->finish();

  std::vector<float> expected(c.values.size());
  for (int64_t i = 0; i < std::ssize(expected); ++i) {
    const float* row = &a.values[start + i / columns * pitch];
    const float* column = &b.values[i % columns * pitch];
    expected[i] = std::inner_product(row, row + depth, column, 0.f);
  }
  EXPECT_EQ(c.values, expected);
}

}  // namespace
}  // namespace plait::opencl
