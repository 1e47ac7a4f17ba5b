#include "card.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace emulator {
namespace {

// Never destroyed, since the streams' threads are never joined.
std::mutex& mutex = *new std::mutex;
std::condition_variable& news = *new std::condition_variable;

thread_local Card* served_card = nullptr;

constexpr size_t alignment = 256;
constexpr std::chrono::microseconds lateness{200};

}  // namespace

struct Stream {
  struct Task {
    Points after;
    std::function<void()> work;
  };

  bool is_blocking;
  std::deque<Task> tasks;
  int64_t queued = 0;
  std::atomic<int64_t> finished = 0;
};

struct Card::State {
  int ordinal;
  CUdeviceptr next_address;
  std::atomic<CUresult> fault = CUDA_SUCCESS;
  std::atomic<size_t> used = 0;
  std::map<CUdeviceptr, std::vector<std::byte>> memory;
  std::map<CUstream, std::shared_ptr<Stream>> streams;
};

void require(bool condition, std::string_view rule) {
  if (condition) return;
  std::fprintf(stderr, "emulated CUDA: %.*s\n", static_cast<int>(rule.size()), rule.data());
  std::abort();
}

int64_t setting(const char* name, int64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atoll(value) : otherwise;
}

Region region_before(uint64_t address) { return served_card->region_before(address); }

// Linux maps nothing at these addresses.
Card::Card(int ordinal) : state_(*new State{ordinal, (ordinal + 1ULL) << 44}) {
  const CUstream legacy = create_stream(false);
  auto entry = state_.streams.extract(legacy);
  entry.key() = CU_STREAM_LEGACY;
  state_.streams.insert(std::move(entry));
}

Card& Card::at(int ordinal) {
  static Card* const cards = new Card[count]{Card(0), Card(1)};
  require(ordinal >= 0 && ordinal < count, "there is no such card");
  return cards[ordinal];
}

int Card::ordinal() const { return state_.ordinal; }
CUresult Card::fault() const { return state_.fault; }
size_t Card::capacity() { return setting("EMULATED_MEMORY", int64_t{4} << 30); }
size_t Card::used() const { return state_.used; }

CUdeviceptr Card::allocate(size_t bytes) {
  const std::lock_guard lock(mutex);
  if (bytes > capacity() - state_.used) return 0;
  const CUdeviceptr address = state_.next_address;
  state_.next_address += (bytes / alignment + 2) * alignment;
  state_.used += bytes;
  state_.memory[address].assign(bytes, std::byte{0xff});
  return address;
}

void Card::free(CUdeviceptr address) {
  drain();
  const std::lock_guard lock(mutex);
  require(state_.memory.contains(address), "freed memory must be an allocation of this card's");
  state_.used -= state_.memory[address].size();
  state_.memory.erase(address);
}

Region Card::region_before(CUdeviceptr address) {
  const std::lock_guard lock(mutex);
  auto after = state_.memory.upper_bound(address);
  if (after == state_.memory.begin()) return {};
  auto& [start, bytes] = *--after;
  return {start, bytes};
}

std::byte* Card::bytes_at(CUdeviceptr address, size_t size) {
  const Region region = region_before(address);
  require(address - region.address + size <= region.bytes.size(),
          "a device pointer and its size must lie within an allocation of this card's");
  return region.bytes.data() + (address - region.address);
}

CUstream Card::create_stream(bool is_blocking) {
  const std::shared_ptr<Stream> stream(new Stream{is_blocking});
  const auto handle = reinterpret_cast<CUstream>(stream.get());
  std::thread([this, stream] { serve(*stream); }).detach();
  const std::lock_guard lock(mutex);
  state_.streams[handle] = stream;
  return handle;
}

void Card::serve(Stream& stream) {
  served_card = this;
  std::unique_lock lock(mutex);
  while (true) {
    const bool was_idle = stream.tasks.empty();
    news.wait(lock, [&] { return !stream.tasks.empty() && are_reached(stream.tasks[0].after); });
    const Stream::Task task = std::move(stream.tasks.front());
    stream.tasks.pop_front();
    lock.unlock();
    if (was_idle) std::this_thread::sleep_for(lateness);
    try {
      task.work();
    } catch (const std::runtime_error& error) {
      std::fprintf(stderr, "emulated CUDA: %s\n", error.what());
      state_.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    lock.lock();
    ++stream.finished;
    news.notify_all();
  }
}

/// The caller holds the lock. A thread's default stream is taken for the legacy one.
std::shared_ptr<Stream> Card::find(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_PER_THREAD) stream = CU_STREAM_LEGACY;
  require(state_.streams.contains(stream), "a stream must belong to the current context");
  return state_.streams[stream];
}

void Card::queue(CUstream handle, std::function<void()> work, Points after) {
  const std::lock_guard lock(mutex);
  const std::shared_ptr<Stream> stream = find(handle), legacy = find(CU_STREAM_LEGACY);
  for (const auto& [key, other] : state_.streams) {
    if (stream == legacy ? other->is_blocking : stream->is_blocking && other == legacy) {
      after.push_back({other, other->queued});
    }
  }
  stream->tasks.push_back({std::move(after), std::move(work)});
  ++stream->queued;
  news.notify_all();
}

Points Card::end_of(CUstream handle) {
  queue(handle, [] {});
  const std::lock_guard lock(mutex);
  return {{find(handle), find(handle)->queued}};
}

Points Card::end_of_all() {
  const std::lock_guard lock(mutex);
  Points points;
  for (const auto& [key, stream] : state_.streams) points.push_back({stream, stream->queued});
  return points;
}

bool Card::are_reached(const Points& points) {
  return std::ranges::all_of(points, [](const Point& p) { return p.stream->finished >= p.count; });
}

void Card::wait_for(const Points& points) {
  std::unique_lock lock(mutex);
  news.wait(lock, [&] { return are_reached(points); });
}

Card* Card::of_worker() { return served_card; }

}  // namespace emulator
