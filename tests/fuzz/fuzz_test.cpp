/// Runs each fuzz target on seeded mutations of its corpus, so that the sanitizers see the parsers
/// with any compiler. PLAIT_FUZZ_RUNS asks for more, and PLAIT_FUZZ_SEED for others.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

#include "fuzz/targets.h"

namespace plait::fuzz {
namespace {

constexpr int usual_runs = 1000;

/// One input that takes this long has hung, even under ASan, and the alarm ends the process.
constexpr unsigned hung_seconds = 60;

constexpr auto awkward_words = std::to_array<std::string_view>(
    {"0", "1", "-1", "2", "-2", "3", "5", "64", "65", "0.5", "1e308", "2147483648", "4294967297",
     "4611686018427387904", "9223372036854775807", "-9223372036854775808", "null", "true", "[]"});
constexpr auto awkward_fields = std::to_array<int64_t>(
    {0, 1, -1, 65, INT32_MAX, int64_t{1} << 32, int64_t{1} << 62, INT64_MIN});

int setting(const char* variable, int usual) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? std::atoi(text) : usual;
}

std::vector<std::string> read_corpus(std::string_view name) {
  std::vector<std::string> seeds;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(PLAIT_CORPUS) / name)) {
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    seeds.push_back(bytes.str());
  }
  std::ranges::sort(seeds);
  return seeds;
}

/// Most changes replace a whole number or word, since those get past the syntax.
class Mutator {
 public:
  explicit Mutator(const std::vector<std::string>& seeds) : seeds_(seeds) {}

  std::string next() {
    std::string bytes = pick(seeds_);
    do {
      change(bytes, below(bytes.size() + 1));
    } while (below(3) == 0);
    return bytes;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  template <class Items>
  const typename Items::value_type& pick(const Items& items) {
    return items[below(items.size())];
  }

  /// The start and length of the first run of such characters that reaches `place` or beyond.
  static std::pair<size_t, size_t> run_at(std::string_view text, size_t place,
                                          std::string_view kind) {
    const size_t inside = std::min(text.find_first_of(kind, place), text.size());
    const size_t start = text.substr(0, inside).find_last_not_of(kind) + 1;
    return {start, std::min(text.find_first_not_of(kind, inside), text.size()) - start};
  }

  void change(std::string& bytes, size_t place) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    constexpr size_t longest_piece = 24;
    const std::string& other = pick(seeds_);
    const size_t source = below(other.size());
    switch (below(12)) {
      case 0: bytes.resize(place); break;
      case 1: bytes.replace(place, 1, 1, static_cast<char>(random_())); break;
      case 2: bytes.erase(place, 1 + below(longest_piece)); break;
      case 3: bytes.insert(place, other, source, 1 + below(longest_piece)); break;
      case 4: {
        const size_t width = std::min<size_t>(below(2) == 0 ? 4 : 8, bytes.size() - place);
        std::memcpy(bytes.data() + place - place % 4, &pick(awkward_fields), width);
        break;
      }
      case 5:
      case 6: {
        const auto [start, length] = run_at(bytes, place, letters);
        const auto [from, count] = run_at(other, source, letters);
        bytes.replace(start, length, other, from, count);
        break;
      }
      default: {
        const auto [start, length] = run_at(bytes, place, "-0123456789");
        bytes.replace(start, length, pick(awkward_words));
      }
    }
  }

  const std::vector<std::string>& seeds_;
  std::mt19937_64 random_{static_cast<uint64_t>(setting("PLAIT_FUZZ_SEED", 0))};
};

class Fuzz : public testing::TestWithParam<Target> {
  void TearDown() override { alarm(0); }
};

TEST_P(Fuzz, SeedsAreAcceptedAndTheirMutationsAreAcceptedOrRefused) {
  const Target& target = GetParam();
  const std::vector<std::string> seeds = read_corpus(target.name);
  for (const std::string& seed : seeds) ASSERT_NO_THROW(target.parse(seed)) << seed;
  Mutator mutator(seeds);
  const int runs = setting("PLAIT_FUZZ_RUNS", usual_runs);
  int accepted = 0;
  for (int run = 0; run < runs; ++run) {
    const std::string bytes = mutator.next();
    alarm(hung_seconds);
    ASSERT_NO_THROW(accepted += target.run(bytes) ? 1 : 0) << bytes;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, runs);
}

INSTANTIATE_TEST_SUITE_P(Parsers, Fuzz, testing::ValuesIn(targets().begin(), targets().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace plait::fuzz
