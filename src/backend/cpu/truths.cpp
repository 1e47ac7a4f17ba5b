#include "backend/cpu/truths.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "backend/cpu/lines.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// Bools are counted in this many bytes side by side, which is two of the narrowest vectors.
constexpr int64_t counters = 32;

/// No counter overflows in a stretch this long.
constexpr int64_t stretch_length = 255 * counters;

/// A thread counts fewer in less time than it takes to wake another.
constexpr int64_t task_length = int64_t{1} << 18;

int64_t count_stretch(const std::byte* bools, int64_t length) {
  std::array<uint8_t, counters> zeros{};
  int64_t i = 0;
  for (; i + counters <= length; i += counters) {
    for (int lane = 0; lane < counters; ++lane) zeros[lane] += bools[i + lane] == std::byte{0};
  }
  const int in_counters = std::accumulate(zeros.begin(), zeros.end(), uint16_t{0});
  return length - in_counters - std::count(bools + i, bools + length, std::byte{0});
}

/// Counts the false elements for `all`, and otherwise the true ones. For `any` and `all` it stops
/// once there are some.
int64_t count_witnesses(Question question, const std::byte* bools, int64_t length) {
  int64_t count = 0;
  for (int64_t first = 0; first < length; first += stretch_length) {
    const int64_t size = std::min(stretch_length, length - first);
    const int64_t trues = count_stretch(bools + first, size);
    count += question == Question::all ? size - trues : trues;
    if (count > 0 && question != Question::how_many) break;
  }
  return count;
}

int64_t count_on_threads(Question question, const std::byte* bools, int64_t length) {
  // The start often settles it, with no thread woken.
  std::atomic<int64_t> count = count_witnesses(question, bools, stretch_length);
  const auto is_settled = [&] { return count > 0 && question != Question::how_many; };
  if (is_settled()) return count;
  for_each_task((length - stretch_length - 1) / task_length + 1, num_threads(), [&](int64_t task) {
    if (is_settled()) return;
    const int64_t first = stretch_length + task * task_length;
    count += count_witnesses(question, bools + first, std::min(task_length, length - first));
  });
  return count;
}

}  // namespace

void ask_of_lines(Question question, Elements result, Elements mask) {
  const int64_t length = mask.layout.shape.back();
  const int64_t lines = result.layout.size();
  const Cursor answers{result.base + result.layout.offset, itemsize(result.dtype)};
  const bool shares_each_line = length >= 2 * task_length;
  const auto answer = [&](int64_t line) {
    const std::byte* const bools = line_of(mask, line).place;
    const int64_t count =
        (shares_each_line ? count_on_threads : count_witnesses)(question, bools, length);
    if (question == Question::how_many) return store_element(answers.at(line), count);
    store_element(answers.at(line), (count > 0) == (question == Question::any));
  };
  const int64_t each = std::max<int64_t>(1, task_length / length);
  const auto answer_some = [&](int64_t task) {
    for (int64_t line = task * each; line < std::min(lines, (task + 1) * each); ++line) {
      answer(line);
    }
  };
  if (lines <= each) return answer_some(0);
  for_each_task((lines - 1) / each + 1, shares_each_line ? 1 : num_threads(), answer_some);
}

}  // namespace plait::cpu
