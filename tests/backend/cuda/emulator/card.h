/// The state of the emulated cards, which the driver and cuBLAS share.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "ptx.h"

namespace emulator {

/// Ends the process, for a call that breaks a rule. A real driver might let it pass on a good day.
void require(bool condition, std::string_view rule);

/// An environment variable's value.
int64_t setting(const char* name, int64_t otherwise);

struct Stream;

/// The first so many pieces of work on a stream.
struct Point {
  std::shared_ptr<Stream> stream;
  int64_t count;
};

using Points = std::vector<Point>;

/// A card and its primary context. It is thread-safe.
class Card {
 public:
  static constexpr int count = 2;
  static Card& at(int ordinal);

  /// Each stream has a thread, and this is the card whose stream it serves, if any.
  static Card* of_worker();

  int ordinal() const;

  /// That of the first kernel that faulted. It stays, as on a real card.
  CUresult fault() const;

  static size_t capacity();
  size_t used() const;

  /// Returns zero if the card is full. The host can't read or write at the address.
  CUdeviceptr allocate(size_t bytes);
  void free(CUdeviceptr address);
  Region region_before(CUdeviceptr address);

  /// Where the emulator keeps these bytes, which must lie within one allocation.
  std::byte* bytes_at(CUdeviceptr address, size_t size);

  CUstream create_stream(bool is_blocking);

  /// Work runs a little late, so that a caller who forgets to wait for it is found out.
  void queue(CUstream stream, std::function<void()> work, Points after = {});

  Points end_of(CUstream stream);
  Points end_of_all();
  static bool are_reached(const Points& points);
  static void wait_for(const Points& points);

  /// Waits for every stream, as a real driver may when it frees memory, or loads or unloads code.
  void drain() { wait_for(end_of_all()); }

 private:
  struct State;

  explicit Card(int ordinal);
  std::shared_ptr<Stream> find(CUstream stream);
  void serve(Stream& stream);

  State& state_;
};

/// The card whose context is current, which there must be.
Card& current_card();

}  // namespace emulator
