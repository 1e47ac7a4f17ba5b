/// A card's primary context, which PyTorch and CuPy use too, and what plait keeps in it. It is
/// thread-safe, and lasts as long as the process.
///
/// To destroy a cuBLAS handle or to free pinned memory is to wait for the whole card, and other
/// libraries may keep a stream's handle. So these are all reused, and never given back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backend/cuda/api.h"
#include "backend/cuda/cublas.h"
#include "backend/cuda/gate.h"

namespace plait::cuda {

/// A stream, and what serves it alone.
struct Lane {
  StreamHandle stream = nullptr;
  std::optional<Gate> gate;
  std::optional<Blas> blas;
  std::mutex mutex;  ///< Guards those two.
};

class Context {
 public:
  /// `toolkit` is the newest major version of CUDA that can be used.
  Context(Card card, int toolkit);

  ContextHandle handle() const { return handle_; }

  /// Null if there is no cuBLAS.
  const BlasApi* blas();

  std::shared_ptr<Lane> take_lane();

  /// Null if too much is pinned already.
  std::shared_ptr<std::byte[]> take_pinned(int64_t bytes);

 private:
  ContextHandle handle_ = nullptr;
  int toolkit_;

  std::once_flag blas_is_loaded_;
  std::unique_ptr<const BlasApi> blas_;

  std::mutex mutex_;  ///< Guards all that follows.
  std::vector<std::unique_ptr<Lane>> idle_lanes_;
  std::map<size_t, std::vector<std::byte*>> idle_pinned_;
  size_t pinned_bytes_ = 0;
};

}  // namespace plait::cuda
