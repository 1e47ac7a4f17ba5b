/// Runs a program from an argument list, with no shell, and collects what it prints. It inherits no
/// input, descriptor, blocked or ignored signal, and it is killed if this process exits first.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compile/environment.h"

namespace plait::compile {

enum class Priority : uint8_t { normal, low };

struct Outcome {
  /// Its output and its errors, in the order written.
  std::string messages;

  /// Such as "exited with status 1". It is empty after success, but also where the host took the
  /// status first, by ignoring SIGCHLD or by waiting for any child.
  std::string failure;
};

/// The first argument is the program's path. The caller holds the guard, which is released during
/// the wait. An interrupt kills the program and is thrown.
Outcome run_process(const std::vector<std::string>& arguments, const Environment& environment,
                    Priority priority);

/// In this process, which starts at zero when it is forked.
int64_t processes_started();

}  // namespace plait::compile
