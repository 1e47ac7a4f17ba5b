#include "base/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "base/cgroup.h"
#include "base/error.h"

namespace plait {
namespace {

int affinity_count() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::optional<int> parse_positive(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  int number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < 1) return std::nullopt;
  return number;
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

int usable_cpu_count(const std::string& root) {
  const double cpus = affinity_count();
  return static_cast<int>(std::min(cpus, std::ceil(cgroup_cpu_quota(root).value_or(cpus))));
}

std::optional<int> requested_thread_count(std::string_view plait_value,
                                          std::string_view omp_value) {
  // OpenMP takes a list, with a count for each level of nesting.
  if (plait_value.empty()) return parse_positive(omp_value.substr(0, omp_value.find(',')));
  if (const std::optional<int> count = parse_positive(plait_value)) return count;
  throw ValueError("PLAIT_NUM_THREADS must be a positive integer, not '", plait_value, "'");
}

int default_thread_count() {
  const std::optional<int> requested =
      requested_thread_count(environment("PLAIT_NUM_THREADS"), environment("OMP_NUM_THREADS"));
  return requested ? *requested : usable_cpu_count();
}

}  // namespace plait
