/// Turns C source into a function in this process, through the compiler and the disk cache, either
/// at once or on a background thread. All of it is thread-safe and independent of the engine lock.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "compile/compiler.h"

namespace plait::compile {

struct Request {
  std::string source;
  std::vector<std::string> flags;  ///< Besides -shared and -fPIC, which are always given.
  std::string symbol;
  Language language = Language::c;
};

/// The symbol's address, from the cache or else by compiling. Its library stays loaded for good.
/// Throws on failure.
void* build_now(const Request& request);

/// Queues the request for one background thread, which runs the compiler at low priority and then
/// calls `done` with the symbol's address, or with null on any failure. Where there is no compiler,
/// `done(nullptr)` may be called before this returns. A request that is unfinished at exit, or in
/// the child after a fork, is dropped and `done` is not called. Exit and fork wait for a running
/// `done`, so it must be brief and take no lock that is held around either.
void build_later(Request request, std::function<void(void*)> done);

/// How many compilers this process has started.
int64_t compilers_started();

}  // namespace plait::compile
