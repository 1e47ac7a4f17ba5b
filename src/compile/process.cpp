#include "compile/process.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <system_error>

#include "base/error.h"
#include "base/host.h"
#include "compile/files.h"
#include "compile/guard.h"

namespace plait::compile {
namespace {

/// Beside a busy thread this gets a quarter of a core. The lowest priority would get a seventieth,
/// and a loop that fills every core would wait seconds for its faster version.
constexpr int added_niceness = 5;

/// The end of the output usually marks the end of the program, but a daemon that it started may
/// keep the pipe open, so the wait wakes up to look.
constexpr int milliseconds_between_looks = 20;

/// Only the first errors are of use, and a runaway compiler must not fill the memory.
constexpr size_t longest_messages = 1 << 20;

std::atomic<int64_t> started = 0;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { started = 0; });

void check(int error, std::string_view action) {
  if (error != 0)
    throw RuntimeError("cannot ", action, ": ", std::generic_category().message(error));
}

class Pipe {
 public:
  Pipe() { check(pipe2(ends_.data(), O_CLOEXEC) == 0 ? 0 : errno, "make a pipe"); }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close_end(ends_[0]);
    close_end(ends_[1]);
  }

  int writing_end() const { return ends_[1]; }
  void close_writing_end() { close_end(ends_[1]); }

  /// Waits a moment for more text. Returns whether any came.
  bool read_some(std::string& text) {
    pollfd request{.fd = ends_[0], .events = POLLIN, .revents = 0};
    const int patience = ends_[0] == closed ? 1 : milliseconds_between_looks;
    if (poll(&request, 1, patience) <= 0) return false;

    std::array<char, PIPE_BUF> chunk;
    const ssize_t count = read(ends_[0], chunk.data(), chunk.size());
    if (count == 0) close_end(ends_[0]);
    if (count > 0 && text.size() < longest_messages) text.append(chunk.data(), count);
    return count > 0;
  }

 private:
  static constexpr int closed = -1;

  static void close_end(int& end) {
    if (end != closed) close(end);
    end = closed;
  }

  std::array<int, 2> ends_{};
};

/// What the program starts with: no input, one pipe for all output, default signals, and a process
/// group of its own, so that its children can be killed with it and Ctrl-C passes it by.
struct CleanStart {
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

  CleanStart() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  }
  CleanStart(const CleanStart&) = delete;
  CleanStart& operator=(const CleanStart&) = delete;
  ~CleanStart() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }

  void keep_only(int output) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      check(posix_spawn_file_actions_adddup2(&actions, output, stream), "redirect the output");
    }
    check(posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0),
          "redirect the input");
    for (const Path& path : list_folder("/dev/fd")) {
      const int descriptor = std::atoi(path.filename().c_str());
      if (descriptor > STDERR_FILENO) posix_spawn_file_actions_addclose(&actions, descriptor);
    }
  }
};

std::vector<char*> to_pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) {
    if (text.find('\0') != std::string::npos) {
      throw ValueError("the argument that begins '", text.c_str(), "' holds a null character");
    }
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const std::vector<std::string>& arguments, const Environment& environment, int output) {
  CleanStart start;
  start.keep_only(output);
  pid_t child = 0;
  check(posix_spawn(&child, arguments.front().c_str(), &start.actions, &start.attributes,
                    to_pointers(arguments).data(), to_pointers(environment.assignments()).data()),
        concat("start ", arguments.front()));
  ++started;
  return child;
}

/// The failure, as in `Outcome`, once the child has ended.
std::optional<std::string> reap(pid_t child) {
  int status = 0;
  if (waitpid(child, &status, WNOHANG) == 0) return std::nullopt;
  if (WIFSIGNALED(status)) return concat("was killed by signal ", WTERMSIG(status));
  return status == 0 ? "" : concat("exited with status ", WEXITSTATUS(status));
}

void kill_and_reap(pid_t child) {
  if (kill(-child, SIGKILL) != 0) return;
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

Outcome run_process(const std::vector<std::string>& arguments, const Environment& environment,
                    Priority priority) {
  Pipe pipe;
  const pid_t child = spawn(arguments, environment, pipe.writing_end());
  std::optional<std::string> failure;
  const Cleanup stop_child([&] {
    if (!failure) kill_and_reap(child);
  });
  pipe.close_writing_end();
  if (priority == Priority::low) {
    setpriority(PRIO_PGRP, child, getpriority(PRIO_PROCESS, 0) + added_niceness);
  }

  std::string messages;
  while (!(failure = reap(child))) {
    const Unguarded waiting;
    pipe.read_some(messages);
    poll_interrupt();
  }
  while (messages.size() < longest_messages && pipe.read_some(messages)) {
  }
  return {messages, *failure};
}

int64_t processes_started() { return started; }

}  // namespace plait::compile
