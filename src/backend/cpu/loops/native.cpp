#include "backend/cpu/loops/native.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <string>
#include <unordered_map>

#include "base/error.h"
#include "compile/background.h"

namespace plait::cpu {

namespace {

/// Times a loop's first compiled runs against tiled ones, since a compiler that fails to vectorise
/// makes it slower. The two take turns, so that a slow spell of the machine hits both. Threads may
/// lose each other's updates, which only makes it less sure.
class Trial {
 public:
  bool is_over() const { return runs_ >= length; }
  bool wants_tiles() const {
    return is_over() ? best_native_ > tolerance * best_tiled_ && best_native_ < never
                     : runs_ % turn == turn - 1;
  }

  void record(bool is_native, int64_t elements, double seconds) {
    if (runs_++ == 0) elements_ = elements;
    std::atomic<double>& best = is_native ? best_native_ : best_tiled_;
    if (elements == elements_) best = std::min(best.load(), seconds);
  }

 private:
  static constexpr int length = 24;
  static constexpr int turn = 4;
  static constexpr double tolerance = 1.5;
  static constexpr double never = std::numeric_limits<double>::infinity();

  std::atomic<int64_t> elements_ = 0;
  std::atomic<double> best_tiled_ = never;
  std::atomic<double> best_native_ = never;
  std::atomic<int> runs_ = 0;
};

}  // namespace

/// The compiled segments of every loop with one structure.
struct Tiers::Kernels {
  std::atomic<const Kernel*> table = nullptr;
  std::atomic<int64_t> nanoseconds = 0;
  Trial trial;
  std::atomic<int> requested_in = 0;  ///< The generation that last asked for them.
};

namespace {

enum class Mode : uint8_t { never, background, sync, unread };
constexpr std::array<std::string_view, 3> mode_names{"0", "1", "sync"};

/// A loop that takes less gains about as much from compiled code as looking that code up costs.
constexpr int64_t worth_examining_nanoseconds = 15'000;

/// A loop is compiled once its earlier runs have taken about as long as the compiler will.
constexpr int64_t hot_nanoseconds = 40'000'000;

/// Bounds the memory of a program that keeps making new loops.
constexpr size_t max_structures = 4096;

std::atomic<Mode> chosen_mode = Mode::unread;

/// The child of a fork is a new generation. Its parent's unfinished requests are lost to it.
std::atomic<int> generation = 1;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { ++generation; });

Mode mode() {
  if (chosen_mode == Mode::unread) {
    const char* const variable = std::getenv("PLAIT_NATIVE");
    set_native_mode(variable == nullptr || *variable == '\0' ? "1" : variable);
  }
  return chosen_mode;
}

Tiers::Kernels* kernels_for(const Segments& segments) {
  struct Registry {
    std::mutex mutex;
    std::unordered_map<std::string, Tiers::Kernels> by_structure;
  };
  // Never freed: a compilation may finish while the process exits.
  static Registry& registry = *new Registry;
  const std::string key = structure_of(segments).append(instruction_set());
  const std::scoped_lock lock(registry.mutex);
  if (registry.by_structure.size() >= max_structures && !registry.by_structure.contains(key))
    return nullptr;
  return &registry.by_structure[key];
}

compile::Request request_for(const Segments& segments) {
  const auto language = has_custom_code(segments) ? compile::Language::cpp : compile::Language::c;
  return {source_of(segments), kernel_flags(language), "plait_kernels", language};
}

void build_now(Tiers::Kernels& kernels, const Segments& segments) {
  try {
    kernels.table = static_cast<const Kernel*>(compile::build_now(request_for(segments)));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the tile program still serves
  }
}

}  // namespace

std::vector<std::string> kernel_flags(compile::Language language) {
  // The options that decide results are those of the prebuilt kernels.
  std::vector<std::string> flags{"-O3",
                                 "-ffp-contract=off",
                                 "-fwrapv",
                                 "-fno-math-errno",
                                 "-fno-trapping-math",
                                 "-fno-strict-aliasing",
                                 "-pipe",
                                 "-w"};
  flags.emplace_back(language == compile::Language::c ? "-nostdlib" : "-std=c++17");
  if (instruction_set() != "baseline") flags.emplace_back("-mavx2");
  if (instruction_set() == "avx512") {
    flags.insert(flags.end(), {"-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl",
                               "-mprefer-vector-width=512"});
  }
  return flags;
}

std::string_view native_mode() { return mode_names[static_cast<int>(mode())]; }

void set_native_mode(std::string_view mode) {
  const auto* const found = std::ranges::find(mode_names, mode);
  if (found == mode_names.end())
    throw ValueError("PLAIT_NATIVE must be 0, 1 or sync, not '", mode, "'");
  chosen_mode = static_cast<Mode>(found - mode_names.begin());
}

Tiers::Tiers(const plan::Loop& loop) : loop_(loop), tiled_(loop, count_calls(loop, false)) {}

void Tiers::examine() {
  native_ = std::make_unique<TiledLoop>(loop_, count_calls(loop_, true));
  segments_ = find_segments(loop_, native_->program);
  if (!segments_.empty()) kernels_ = kernels_for(segments_);
}

const TiledLoop& Tiers::choose(double microseconds) {
  const Mode now = mode();
  const auto cost = static_cast<int64_t>(microseconds * 1000) + 1;
  if (now == Mode::never) return tiled_;
  if (now == Mode::background && nanoseconds_ < worth_examining_nanoseconds &&
      (nanoseconds_ += cost) < worth_examining_nanoseconds) {
    return tiled_;
  }
  std::call_once(examined_, [&] { examine(); });
  Kernels* const kernels = kernels_;
  if (kernels == nullptr || (now == Mode::background && kernels->trial.wants_tiles()))
    return tiled_;

  if (kernels->table == nullptr && kernels->requested_in != generation) {
    const bool is_hot = kernels->nanoseconds.fetch_add(cost) >= hot_nanoseconds;
    const auto is_first = [&] { return kernels->requested_in.exchange(generation) != generation; };
    if (now == Mode::sync && is_first()) build_now(*kernels, segments_);
    if (is_hot && is_first()) {
      compile::build_later(request_for(segments_), [kernels](void* table) {
        kernels->table = static_cast<const Kernel*>(table);
      });
    }
  }
  const Kernel* const table = kernels->table;
  if (table == nullptr) return tiled_;
  std::call_once(linked_,
                 [&] { native_->program = with_kernels(native_->program, segments_, table); });
  return *native_;
}

void Tiers::run(double microseconds, FunctionRef<void(const TiledLoop&)> work) {
  const TiledLoop& form = choose(microseconds);
  Kernels* const kernels = kernels_;
  if (kernels == nullptr || kernels->table == nullptr || kernels->trial.is_over())
    return work(form);
  const auto start = std::chrono::steady_clock::now();
  work(form);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  kernels->trial.record(&form != &tiled_, element_count(loop_.shape), took.count());
}

}  // namespace plait::cpu
