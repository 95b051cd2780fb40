#include "reductions/states/memory_share.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace heddle::states {

std::uint64_t memoryShare(const Settings& settings) {
  if (settings.stateBytes != 0) return settings.stateBytes;
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  std::uint64_t allowed =
      std::min<std::uint64_t>(addresses.rlim_cur, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    allowed = std::min(allowed, limit);
  return std::min(allowed / 4, kMaxStateBytes);
}

}  // namespace heddle::states
