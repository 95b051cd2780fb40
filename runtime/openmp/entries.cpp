#include "runtime/openmp/entries.hpp"

#include <algorithm>

#include "runtime/openmp/team.hpp"

namespace heddle::openmp {
namespace {

void addRegions(Entries& entries) {
  entries.add("GOMP_parallel",
              [](Body body, void* data, unsigned threads, unsigned) { runRegion(body, data, threads); });
  entries.add("GOMP_barrier", passBarrier);
  entries.add("omp_get_thread_num", [] { return member().index; });
  entries.add("omp_get_num_threads", [] { return member().team->members.size(); });
  entries.add("omp_get_max_threads", defaultTeamSize);
  entries.add("omp_get_num_procs", defaultTeamSize);
  entries.add("omp_set_num_threads", [](int count) { member().wantedThreads = std::max(count, 1); });
  entries.add("omp_in_parallel", []() -> int { return member().team->isActive; });
  entries.add("omp_get_level", [] { return member().team->level; });
  entries.add("omp_get_active_level", []() -> int { return member().team->isActive; });
  // A runtime is free to keep these as they are.
  entries.add("omp_set_dynamic", [](int) {});
  entries.add("omp_get_dynamic", [] { return 0; });
  entries.add("omp_get_nested", [] { return 0; });
  entries.add("omp_get_max_active_levels", [] { return 1; });
  entries.add("omp_get_wtime", [] { return static_cast<double>(readClock()) / kNanosecondsPerSecond; });
  entries.add("omp_get_wtick", [] { return 1.0 / kNanosecondsPerSecond; });
}

}  // namespace

bool isEntry(std::string_view name) {
  return name.starts_with("GOMP_") || name.starts_with("omp_") || name.starts_with("__kmpc_");
}

std::uintptr_t modelOf(std::string_view name) {
  if (!isEntry(name)) return 0;
  Entries entries;
  for (const auto add : {addRegions, addWorksharing, addTasks, addLocks}) add(entries);
  const auto found = entries.byName.find(name);
  return found != entries.byName.end() ? found->second : 0;
}

}  // namespace heddle::openmp
