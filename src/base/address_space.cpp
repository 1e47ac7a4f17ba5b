#include "base/address_space.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

namespace plait {
namespace {

constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

int64_t limit_on(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return unlimited;
  return static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, unlimited));
}

}  // namespace

int64_t address_space_left() {
  const int64_t most_mapped = limit_on(RLIMIT_AS);
  const int64_t most_data = limit_on(RLIMIT_DATA);
  if (std::min(most_mapped, most_data) == unlimited) return unlimited;

  int64_t mapped = 0;
  int64_t data = 0;
  int64_t other = 0;
  std::ifstream("/proc/self/statm") >> mapped >> other >> other >> other >> other >> data;
  const int64_t page = sysconf(_SC_PAGESIZE);
  return std::max<int64_t>(std::min(most_mapped - mapped * page, most_data - data * page), 0);
}

}  // namespace plait
