/// A driver in main memory that is as late as a real one may be. Work runs only when the host asks
/// about it, and then the newest queue goes first, so a missing wait gives a wrong answer.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "backend/gpu/device_buffer.h"
#include "backend/gpu/driver.h"
#include "compile/compiler.h"

namespace plait::gpu::fake {

/// What a test can see and set.
struct Card {
  /// Returns false if it must wait.
  using Step = std::function<bool()>;

  std::recursive_mutex mutex;
  std::deque<std::deque<Step>> queues;
  std::set<Handle> held_queues;
  std::map<Handle, std::vector<std::byte>> blocks;

  Traits traits{Dialect::cuda, 1, 256, 1 << 14, 1024, true};
  int64_t total = 64 << 20;
  int64_t room = total;  ///< Other programs may have some.
  std::string version = "1";
  bool has_failed = false;
  bool refuses_binaries = false;
  int launches_short_of_memory = 0;
  std::function<void()> while_compiling = [] {};

  int allocations = 0;
  int markers = 0;
  int compilations = 0;
  int64_t longest_queue = 0;

  void hold(Handle queue) {
    const std::lock_guard lock(mutex);
    held_queues.insert(queue);
  }

  void release_all() {
    const std::lock_guard lock(mutex);
    held_queues.clear();
  }

  void advance() {
    const std::lock_guard lock(mutex);
    if (has_failed) throw RuntimeError("illegal address");
    for (auto queue = queues.rbegin(); queue != queues.rend(); ++queue) {
      if (held_queues.contains(&*queue)) continue;
      while (!queue->empty() && queue->front()()) queue->pop_front();
    }
  }
};

struct Marker final : gpu::Marker {
  explicit Marker(Card& owner) : card(owner) {}

  bool is_reached() const override {
    card.advance();
    return *reached;
  }

  Card& card;
  std::shared_ptr<std::atomic<bool>> reached = std::make_shared<std::atomic<bool>>();
};

/// Adds one to the first byte of its first argument.
struct Kernel final : gpu::Kernel {
  Limits limits() const override { return {}; }
};

struct Module final : gpu::Module {
  std::unique_ptr<gpu::Kernel> kernel(const std::string& name) const override {
    return name == kernel_names().front() ? std::make_unique<Kernel>() : nullptr;
  }

  std::vector<std::string> kernel_names() const override { return {"plait_kernel"}; }
};

class Queue final : public gpu::Queue {
 public:
  Queue(Card& card, Handle steps)
      : card_(card), steps_(*static_cast<std::deque<Card::Step>*>(steps)) {}

  Handle handle() const override { return &steps_; }

  std::unique_ptr<gpu::Marker> mark() override {
    auto marker = std::make_unique<Marker>(card_);
    add([reached = marker->reached] { return *reached = true; });
    ++card_.markers;
    return marker;
  }

  void wait(const gpu::Marker& marker) override {
    add([reached = static_cast<const Marker&>(marker).reached] { return reached->load(); });
  }

  void call_on_host(std::function<void()> function) override {
    add([function, call = std::shared_future<void>()]() mutable {
      if (!call.valid()) call = std::async(std::launch::async, function);
      return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }

  void upload(Address to, const std::byte* from, int64_t bytes) override {
    move(place(to), from, bytes);
  }

  void download(std::byte* to, Address from, int64_t bytes) override {
    move(to, place(from), bytes);
  }

  void copy(Address to, Address from, int64_t bytes) override {
    move(place(to), place(from), bytes);
  }

  void launch(const gpu::Kernel&, const Grid&, const Arguments& arguments) override {
    if (card_.launches_short_of_memory-- > 0) throw MemoryError("no room to launch");
    add([first = arguments.items().front().buffer->data()] {
      *first = std::byte(static_cast<int>(*first) + 1);
      return true;
    });
  }

  bool multiply(const Product&) override { return false; }

  void finish() override {
    for (const auto end = mark(); !end->is_reached();) {
    }
  }

 private:
  static std::byte* place(Address address) { return address.buffer->data() + address.offset; }

  void move(std::byte* to, const std::byte* from, int64_t bytes) {
    add([=] { return std::memcpy(to, from, bytes) != nullptr; });
  }

  void add(Card::Step step) {
    const std::lock_guard lock(card_.mutex);
    steps_.push_back(std::move(step));
    card_.longest_queue = std::max<int64_t>(card_.longest_queue, std::ssize(steps_));
  }

  Card& card_;
  std::deque<Card::Step>& steps_;
};

class Driver final : public gpu::Driver {
 public:
  explicit Driver(Card& card) : card_(card) {}

  const Traits& traits() const override { return card_.traits; }
  std::string product_name() const override { return "Fake"; }
  int64_t total_memory() const override { return card_.total; }

  Handle allocate(int64_t bytes) override {
    if (bytes > card_.room) throw MemoryError("full");
    card_.room -= bytes;
    ++card_.allocations;
    std::vector<std::byte> block(bytes);
    const Handle start = block.data();
    card_.blocks[start] = std::move(block);
    return start;
  }

  void free(Handle memory) noexcept override {
    card_.room += std::ssize(card_.blocks.extract(memory).mapped());
  }

  std::unique_ptr<gpu::Queue> make_queue() override {
    const std::lock_guard lock(card_.mutex);
    return borrow_queue(&card_.queues.emplace_back());
  }

  std::unique_ptr<gpu::Queue> borrow_queue(Handle queue) override {
    return std::make_unique<Queue>(card_, queue);
  }

  std::string compiler_identity() override { return card_.version; }

  Compiled compile(const std::string& source, std::span<const std::string>) override {
    card_.while_compiling();
    const std::lock_guard lock(card_.mutex);
    ++card_.compilations;
    if (source == "bad") throw compile::CompileError("line 1: bad");
    return {std::make_unique<Module>(), "a warning", binary};
  }

  std::unique_ptr<gpu::Module> load(const std::string& given) override {
    if (card_.refuses_binaries || given != binary) throw RuntimeError("invalid binary");
    return std::make_unique<Module>();
  }

 private:
  static inline const std::string binary{"\177ELF\0code", 9};

  Card& card_;
};

}  // namespace plait::gpu::fake
