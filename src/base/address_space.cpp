#include "base/address_space.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

namespace plait {
namespace {

constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

int64_t limit_on(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return unlimited;
  return static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, unlimited));
}

/// The first numbers of /proc/self/statm, in pages, or zeros if it can't be read.
std::array<int64_t, 6> page_counts() {
  std::array<char, 256> text{};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const bool has_read = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  if (!has_read) return {};

  std::array<int64_t, 6> counts{};
  char* next = text.data();
  for (int64_t& count : counts) count = std::strtoll(next, &next, 10);
  return counts;
}

}  // namespace

int64_t address_space_left() {
  const int64_t most_mapped = limit_on(RLIMIT_AS);
  const int64_t most_data = limit_on(RLIMIT_DATA);
  if (std::min(most_mapped, most_data) == unlimited) return unlimited;

  const auto [mapped, resident, shared, code, unused, data] = page_counts();
  const int64_t page = sysconf(_SC_PAGESIZE);
  return std::max<int64_t>(std::min(most_mapped - mapped * page, most_data - data * page), 0);
}

}  // namespace plait
