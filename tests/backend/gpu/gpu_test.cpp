#include "backend/gpu/gpu.h"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

#include "backend/gpu/fake_driver.h"
#include "backend/gpu/gpu_testing.h"
#include "base/host.h"
#include "compile/compile_testing.h"
#include "device/devices.h"

namespace plait::gpu {
namespace {

using compile::contains;
using compile::message_of;
using Bytes = std::vector<uint8_t>;

constexpr int64_t mebibyte = 1 << 20;

class FakeGpu : public compile::CompileTest {
 protected:
  ~FakeGpu() override {
    card.release_all();
    host().check_interrupt = [] {};
    if (!card.has_failed) gpu.synchronize();
  }

  void increment(const Ref<Buffer>& buffer) {
    Arguments arguments;
    arguments.add_buffer(*buffer);
    gpu.launch(kernel, {}, arguments);
  }

  Ref<Buffer> zero() { return uploaded(gpu, Bytes{0}); }
  int value_of(const Ref<Buffer>& buffer) { return downloaded<uint8_t>(gpu, buffer).front(); }
  bool is_cached(const std::string& source) { return gpu.compile(source, {})->came_from_cache(); }

  fake::Card card;
  Gpu gpu{"fake:0", std::make_unique<fake::Driver>(card)};
  fake::Kernel kernel;
};

using GpuMemory = FakeGpu;
using GpuStreams = FakeGpu;
using GpuKernels = FakeGpu;

TEST_F(GpuMemory, NearSizesShareABlockEvenWhileItsWorkIsQueued) {
  card.hold(gpu.stream_handle());
  for (int64_t bytes = 1'000'000; bytes > 900'000; bytes -= 1000) increment(gpu.allocate(bytes));
  EXPECT_EQ(card.allocations, 1);
}

TEST_F(GpuMemory, CountsWhatIsUsedAndWhatIsCached) {
  Ref<Buffer> buffer = gpu.allocate(mebibyte);
  const Ref<Buffer> empty = gpu.allocate(0);
  EXPECT_EQ(gpu.memory().total, card.total);
  EXPECT_EQ(gpu.memory().used, mebibyte);
  buffer = {};
  EXPECT_EQ(gpu.memory().used, 0);
  EXPECT_EQ(gpu.memory().cached, mebibyte);
}

TEST_F(GpuMemory, TheCacheIsBoundedWhateverTheSizes) {
  for (int64_t bytes = mebibyte; bytes < 40 * mebibyte; bytes += bytes / 3) {
    increment(gpu.allocate(bytes));
  }
  gpu.synchronize();
  EXPECT_LE(gpu.memory().cached, card.total / 2);
  EXPECT_EQ(card.total - card.room, gpu.memory().cached);
}

TEST_F(GpuMemory, ABlockThatAnotherStreamIsUsingIsLeftAlone) {
  card.hold(gpu.stream_handle());
  increment(gpu.allocate(1));
  const OnStream other(gpu.new_stream());
  EXPECT_EQ(value_of(zero()), 0);
  EXPECT_EQ(card.allocations, 2);
}

TEST_F(GpuMemory, RunningOutEmptiesTheCacheAndTriesAgain) {
  card.room = 10 * mebibyte;
  increment(gpu.allocate(4 * mebibyte));
  EXPECT_EQ(gpu.allocate(8 * mebibyte)->size(), 8 * mebibyte);
}

TEST_F(GpuMemory, RunningOutNamesTheDeviceAndLeavesBuffersUsable) {
  const Ref<Buffer> buffer = zero();
  for (const int64_t bytes : {card.total, std::numeric_limits<int64_t>::max()}) {
    const std::string message = message_of<MemoryError>([&] { gpu.allocate(bytes); });
    EXPECT_TRUE(contains(message, describe_bytes(bytes) + " on fake:0")) << message;
  }
  increment(buffer);
  EXPECT_EQ(value_of(buffer), 1);
}

TEST_F(GpuMemory, ALaunchThatIsShortOfMemoryGetsTheCaches) {
  const Ref<Buffer> buffer = zero();
  gpu.allocate(mebibyte);
  card.launches_short_of_memory = 1;
  increment(buffer);
  EXPECT_EQ(gpu.memory().cached, 0);
  card.launches_short_of_memory = 2;
  EXPECT_THROW(increment(buffer), MemoryError);
  EXPECT_EQ(value_of(buffer), 1);
}

TEST_F(GpuMemory, CodeThatIsShortOfMemoryGetsTheCaches) {
  gpu.allocate(mebibyte);
  card.while_compiling = [&] {
    if (card.room < card.total) throw MemoryError("no room for code");
  };
  EXPECT_NE(gpu.compile("source", {})->kernel("plait_kernel"), nullptr);
  const Ref<Buffer> buffer = zero();
  EXPECT_THROW(gpu.compile("another", {}), MemoryError);
  EXPECT_EQ(value_of(buffer), 0);
}

TEST_F(GpuMemory, BorrowedMemoryGoesBackOnlyAfterTheWorkOnIt) {
  auto memory = std::make_shared<uint8_t>(0);
  Ref<Buffer> buffer = gpu.borrow(memory.get(), 1, memory);
  EXPECT_TRUE(buffer->is_visible_outside());
  EXPECT_FALSE(buffer->is_reusable());
  card.hold(gpu.stream_handle());
  increment(buffer);
  buffer = {};
  EXPECT_EQ(gpu.memory().used, 0);
  EXPECT_EQ(memory.use_count(), 2);
  card.release_all();
  gpu.empty_cache();
  EXPECT_EQ(*memory, 1);
  EXPECT_EQ(memory.use_count(), 1);
}

TEST_F(GpuMemory, TheSourceOfAnUploadMayChangeAtOnce) {
  for (const int64_t size : {int64_t{1}, 2 * mebibyte, 17 * mebibyte}) {
    const Ref<Buffer> buffer = gpu.allocate(size);
    increment(buffer);
    Bytes source(size, 7);
    gpu.upload({buffer.get()}, reinterpret_cast<std::byte*>(source.data()), size);
    source.front() = 0;
    EXPECT_EQ(value_of(buffer), 7);
  }
}

TEST_F(GpuMemory, ADeviceWithoutFloat64RefusesTheTypesThatNeedIt) {
  card.traits.has_float64 = false;
  const Gpu single("fake:1", std::make_unique<fake::Driver>(card));
  EXPECT_TRUE(single.has(DType::complex64) && single.has(DType::int64));
  EXPECT_FALSE(single.has(DType::float64) || single.has(DType::complex128));
}

TEST_F(GpuStreams, UsesOfABufferAreOrderedAcrossStreams) {
  const Ref<Buffer> source = zero();
  const Ref<Buffer> target = gpu.allocate(1);
  card.hold(gpu.stream_handle());
  increment(source);
  {
    const OnStream other(gpu.new_stream());
    gpu.copy({target.get()}, {source.get()}, 1);
  }
  increment(source);
  card.advance();
  card.release_all();
  EXPECT_EQ(value_of(target), 1);
  EXPECT_EQ(value_of(source), 2);
}

TEST_F(GpuStreams, OneStreamNeedsFewMarkersAndStaysNearTheDevice) {
  const Ref<Buffer> source = zero();
  const Ref<Buffer> target = gpu.allocate(1);
  constexpr int copies = 10 * Stream::capacity;
  for (int i = 0; i < copies; ++i) gpu.copy({target.get()}, {source.get()}, 1);
  EXPECT_LT(card.markers, copies / 32);
  EXPECT_LT(card.longest_queue, 2 * Stream::capacity);
}

TEST_F(GpuStreams, WaitsForRoomAndForResultsCanBeInterrupted) {
  const Ref<Buffer> source = uploaded(gpu, Bytes{5});
  const Ref<Buffer> target = gpu.allocate(1);
  card.hold(gpu.stream_handle());
  host().check_interrupt = [] { throw ValueError("interrupted"); };
  const auto copy_for_ever = [&] {
    while (true) gpu.copy({target.get()}, {source.get()}, 1);
  };
  EXPECT_THROW(copy_for_ever(), ValueError);
  EXPECT_EQ(gpu.queued(), Stream::capacity);
  EXPECT_THROW(value_of(target), ValueError);
  card.release_all();
  EXPECT_EQ(value_of(target), 5);
}

TEST_F(GpuStreams, AStreamWaitsForAnotherDevicesEvent) {
  std::latch opened(1);
  const Ref<Buffer> buffer = zero();
  const auto stream = gpu.current_stream();
  stream->wait(cpu_device().new_stream()->call_on_host([&] { opened.wait(); }));
  EXPECT_EQ(value_of(buffer), 0);  // Earlier work is not held up.
  increment(buffer);
  EXPECT_FALSE(stream->record()->is_over_within(Timeout(5)));
  opened.count_down();
  EXPECT_EQ(value_of(buffer), 1);
  cpu_device().synchronize();
}

TEST_F(GpuStreams, BuffersPassToAndFromOtherLibrariesStreamsInOrder) {
  const Ref<Buffer> buffer = zero();
  const auto foreign = fake::Driver(card).make_queue();
  increment(buffer);
  card.hold(gpu.stream_handle());
  gpu.hand_over(*buffer, foreign->handle());
  increment(buffer);
  gpu.hand_over(*buffer, foreign->handle());
  EXPECT_FALSE(foreign->mark()->is_reached());

  card.release_all();
  card.hold(foreign->handle());
  gpu.take_over(*buffer, foreign->handle());
  EXPECT_FALSE(gpu.current_stream()->record()->is_over());
}

TEST_F(GpuStreams, AFaultIsRaisedByEveryLaterUse) {
  const Ref<Buffer> buffer = zero();
  card.has_failed = true;
  const std::string message = message_of<RuntimeError>([&] { gpu.synchronize(); });
  EXPECT_TRUE(contains(message, "fake:0") && contains(message, "illegal address")) << message;
  EXPECT_THROW(value_of(buffer), RuntimeError);
  EXPECT_THROW(increment(buffer), RuntimeError);
}

TEST_F(GpuStreams, AForkedChildIsRefusedAndLeavesTheDriverAlone) {
  Ref<Buffer> buffer = gpu.allocate(card.total * 3 / 4);
  card.hold(gpu.stream_handle());
  increment(buffer);
  const SharedEvent event = gpu.current_stream()->record();
  EXPECT_TRUE(compile::succeeds_in_child([&] {
    EXPECT_TRUE(contains(message_of<RuntimeError>([&] { value_of(buffer); }), "forked"));
    EXPECT_THROW(gpu.allocate(1), RuntimeError);
    EXPECT_EQ(event->status(), Event::Status::lost);
    gpu.synchronize();
    buffer = {};
    EXPECT_EQ(card.blocks.size(), 1);
  }));
}

TEST_F(GpuKernels, AKernelIsWrittenOnceForEachKey) {
  int writings = 0;
  const auto write = [&] { return concat("source ", ++writings); };
  EXPECT_EQ(&gpu.kernel("a", write), &gpu.kernel("a", write));
  EXPECT_NE(&gpu.kernel("a", write), &gpu.kernel("b", write));
  EXPECT_EQ(writings, 2);
}

TEST_F(GpuKernels, TwoThreadsCompileAtOnceAndGetOneKernel) {
  std::latch both_compiling(2);
  card.while_compiling = [&] { both_compiling.arrive_and_wait(); };
  std::array<const Kernel*, 2> found{};
  const auto find = [&](int index) {
    with_engine_lock(
        [&] { found[index] = &gpu.kernel("a", [] { return std::string("source"); }); });
  };
  std::thread other(find, 1);
  find(0);
  other.join();
  EXPECT_EQ(found[0], found[1]);
}

TEST_F(GpuKernels, TheDiskCacheGoesBySourceOptionsAndDriver) {
  EXPECT_FALSE(is_cached("source"));
  EXPECT_TRUE(is_cached("source"));
  EXPECT_EQ(gpu.compile("source", {})->log(), "a warning");
  EXPECT_EQ(card.compilations, 1);
  EXPECT_FALSE(is_cached("another"));
  EXPECT_FALSE(gpu.compile("source", std::array<std::string, 1>{"-DN=1"})->came_from_cache());
  card.version = "2";
  EXPECT_FALSE(is_cached("source"));
}

TEST_F(GpuKernels, ASourceThatIncludesAFileIsAlwaysCompiled) {
  for (int i = 0; i < 2; ++i) EXPECT_FALSE(is_cached("int x;\n # include \"mine.h\""));
}

TEST_F(GpuKernels, DamagedAndRefusedEntriesAreRebuilt) {
  is_cached("source");
  for (const compile::Path& file : compile::list_folder(cache)) {
    if (file.extension() != ".record") compile::write(file, "damage");
  }
  EXPECT_FALSE(is_cached("source"));
  EXPECT_TRUE(is_cached("source"));
  card.refuses_binaries = true;
  EXPECT_FALSE(is_cached("source"));
}

TEST_F(GpuKernels, AFailureIsNotRemembered) {
  EXPECT_THROW(gpu.kernel("a", [] { return std::string("bad"); }), compile::CompileError);
  EXPECT_NO_THROW(gpu.kernel("a", [] { return std::string("good"); }));
}

}  // namespace
}  // namespace plait::gpu
