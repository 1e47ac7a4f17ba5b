/// What the tests of packed functions share.
#pragma once

#include <gtest/gtest.h>
#include <plait/ffi.h>

#include <atomic>
#include <string>

namespace plait::ffi {

/// Counts its living instances.
struct Animal : Derive<Animal, "test.Animal"> {
  explicit Animal(int64_t legs = 0) : legs(legs) { ++alive; }
  ~Animal() { --alive; }

  static inline std::atomic<int> alive = 0;
  int64_t legs;
  Any companion;
};

struct Dog : Derive<Dog, "test.Dog", Animal> {
  Dog() : Derive(4) {}
};

struct Stone : Derive<Stone, "test.Stone"> {};

/// The kind and message of what `work` throws.
template <class Work>
std::string failure_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return std::string(error.kind()) + ": " + error.what();
  }
  return "no error";
}

}  // namespace plait::ffi
