/// A function of NVIDIA's that returns a status, which is checked unless the caller asks for it.
///
/// The types and constants in this folder are declared by hand, so that no build needs the toolkit.
/// A comment at the end of a line gives NVIDIA's name for one. By those names,
/// tests/backend/cuda/test_declarations.py checks them and every `Call` against NVIDIA's headers.
#pragma once

#include <optional>

#include "base/shared_library.h"

namespace plait::cuda {

template <class Signature>
class Call;

template <class Result, class... Arguments>
class Call<Result(Arguments...)> {
 public:
  Call(const SharedLibrary& library, const char* symbol)
      : entry_(library, symbol), symbol_(symbol) {}

  void operator()(Arguments... arguments) const { check(entry_(arguments...)); }

  /// Returns false if the status is `excused`.
  bool succeeds_unless(Result excused, Arguments... arguments) const {
    const Result status = entry_(arguments...);
    if (status != excused) check(status);
    return status != excused;
  }

  /// For destructors and error messages, which can do nothing about a failure.
  Result unchecked(Arguments... arguments) const { return entry_(arguments...); }

 private:
  void check(Result status) const {
    if (status != Result::success) raise_failure(symbol_, status);
  }

  Entry<Result(Arguments...)> entry_;
  const char* symbol_;
};

/// One that older versions lack.
template <class Signature>
struct OptionalCall : std::optional<Call<Signature>> {
  OptionalCall(const SharedLibrary& library, const char* symbol) {
    if (library.has(symbol)) this->emplace(library, symbol);
  }
};

}  // namespace plait::cuda
