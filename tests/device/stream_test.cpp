#include "device/stream.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <numeric>
#include <thread>
#include <vector>

#include "device/cpu_stream.h"
#include "device/device.h"
#include "device/mailbox.h"

namespace plait {
namespace {

using namespace std::chrono_literals;

class PlainDevice final : public Device {
 public:
  PlainDevice() : Device("plain") {}
  Memory memory() const override { return {}; }

 private:
  std::shared_ptr<Stream> make_stream() override { return make_cpu_stream(*this); }
};

/// Holds a stream until it is opened.
class Gate {
 public:
  explicit Gate(Stream& stream) {
    stream.call_on_host([opened = promise_.get_future().share()] { opened.wait(); });
  }

  void open() { promise_.set_value(); }

 private:
  std::promise<void> promise_;
};

// The data in these tests is plain, so that TSan reports any access that the streams don't order.
class StreamTest : public testing::Test {
 protected:
  PlainDevice device;
  std::shared_ptr<Stream> stream = device.new_stream();
};

TEST_F(StreamTest, WorkRunsInOrder) {
  std::vector<int> seen;
  for (int i = 0; i < 500; ++i) stream->call_on_host([&seen, i] { seen.push_back(i); });
  stream->synchronize();
  std::vector<int> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(seen, expected);
}

TEST_F(StreamTest, AnEventIsReachedOnlyAfterTheWorkBeforeIt) {
  EXPECT_EQ(stream->record()->status(), Event::Status::reached);
  Gate gate(*stream);
  const SharedEvent event = stream->record();
  EXPECT_FALSE(event->is_over_within(2ms));
  gate.open();
  event->synchronize();
  EXPECT_EQ(event->status(), Event::Status::reached);
  EXPECT_EQ(stream->queued(), 0);
}

TEST_F(StreamTest, WhatWorkCapturedIsGoneWhenItsEventIsReached) {
  auto captured = std::make_shared<int>();
  const std::weak_ptr<int> watcher = captured;
  stream->call_on_host([captured = std::move(captured)] {})->synchronize();
  EXPECT_TRUE(watcher.expired());
}

TEST_F(StreamTest, EventsPassOneValueRoundSeveralStreams) {
  const std::vector streams{stream, device.new_stream(), device.new_stream()};
  int value = 0;
  LastEvents users;
  for (int i = 0; i < 300; ++i) {
    Stream& next = *streams[(i + i / 5) % streams.size()];
    users.hold_back(next);
    users.add(next, next.call_on_host([&value, i] { value += value == i ? 1 : 0; }));
  }
  users.synchronize();
  EXPECT_EQ(value, 300);
}

TEST_F(StreamTest, SeveralThreadsMayQueueAndWaitAtOnce) {
  constexpr int calls = Stream::capacity;
  int count = 0;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < calls; ++i) {
        stream->wait_for_room();
        stream->call_on_host([&] { ++count; });
      }
      stream->synchronize();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(count, 4 * calls);
}

TEST_F(StreamTest, AFullQueueHasNoRoomUntilWorkEnds) {
  Gate gate(*stream);
  while (stream->queued() < Stream::capacity) stream->call_on_host([] {});
  EXPECT_FALSE(stream->has_room_within(2ms));
  gate.open();
  stream->wait_for_room();
  EXPECT_LT(stream->queued(), Stream::capacity);
  stream->synchronize();
}

TEST_F(StreamTest, TheDeviceWaitsForAStreamThatWasDropped) {
  bool ran = false;
  Gate gate(*stream);
  stream->call_on_host([&] { ran = true; });
  stream.reset();
  EXPECT_EQ(device.queued(), 2);
  gate.open();
  device.synchronize();
  EXPECT_TRUE(ran);
}

TEST_F(StreamTest, AChosenStreamIsCurrentOnlyOnItsThreadAndDevice) {
  PlainDevice other;
  const std::shared_ptr<Stream> usual = device.current_stream();
  thread_selection().stream = stream;
  EXPECT_EQ(device.current_stream(), stream);
  EXPECT_EQ(&other.current_stream()->device(), &other);
  std::thread([&] { EXPECT_EQ(device.current_stream(), usual); }).join();
  thread_selection().stream = nullptr;
}

TEST_F(StreamTest, TheMailboxKeepsTheOrderOfAStream) {
  for (int i = 0; i < 200; ++i) stream->call_on_host([i] { mailbox::post(i); });
  for (int64_t expected = 0; expected < 200;) {
    for (const int64_t number : mailbox::collect()) EXPECT_EQ(number, expected++);
  }
  stream->synchronize();
}

TEST_F(StreamTest, AForkLosesUnfinishedEventsInTheChildAlone) {
  const SharedEvent before = stream->call_on_host([] {});
  before->synchronize();
  Gate gate(*stream);
  const SharedEvent after = stream->record();
  const pid_t child = fork();
  if (child == 0) {
    device.synchronize();
    const bool is_right = before->status() == Event::Status::reached &&
                          after->status() == Event::Status::lost && stream->queued() == 0;
    _exit(is_right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  gate.open();
  after->synchronize();
  EXPECT_EQ(after->status(), Event::Status::reached);
}

}  // namespace
}  // namespace plait
