/// Runs the C++ tests. One that hangs is named, and ends the run as a failure.
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

namespace {

/// Far more than the slowest test takes under a sanitizer, on a busy machine.
constexpr unsigned seconds_per_test = 600;

class Deadline final : public testing::EmptyTestEventListener {
 public:
  Deadline() { std::signal(SIGALRM, give_up); }

  void OnTestStart(const testing::TestInfo& test) override {
    alarm(seconds_per_test);
    message_ = std::string("[  HUNG    ] ") + test.test_suite_name() + "." + test.name() + "\n";
  }

 private:
  static void give_up(int /*signal*/) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message_.data(), message_.size());
    _exit(EXIT_FAILURE);
  }

  static inline std::string message_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new Deadline);
  // A forked child that hangs must not outlive its parent.
  pthread_atfork(nullptr, nullptr, [] { prctl(PR_SET_PDEATHSIG, SIGKILL); });
  return RUN_ALL_TESTS();
}
