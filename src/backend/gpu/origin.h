/// No GPU driver survives `fork`: its threads stay behind, perhaps holding its locks. So a child
/// neither uses nor gives back what it has inherited.
#pragma once

#include <memory>

namespace plait::gpu {

/// The process in which it was made.
class Origin {
 public:
  bool is_this_process() const { return forks_ == forks_so_far(); }

 private:
  static int forks_so_far();

  int forks_ = forks_so_far();
};

struct DeleteUnlessInherited {
  DeleteUnlessInherited() = default;

  template <class T>
  DeleteUnlessInherited(std::default_delete<T> /*plain*/) {}  // NOLINT(google-explicit-constructor)

  template <class T>
  void operator()(T* resource) const {
    if (origin.is_this_process()) delete resource;
  }

  Origin origin;
};

template <class T>
using Owned = std::unique_ptr<T, DeleteUnlessInherited>;

}  // namespace plait::gpu
