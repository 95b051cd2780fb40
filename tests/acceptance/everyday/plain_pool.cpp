// A pool that counts its jobs, with a wait for idleness. Arguments: WORKERS JOBS. BUG: the wait ignores
// running jobs.
#include <condition_variable>
#include <mutex>

#include "together.hpp"

std::mutex mutex;
std::condition_variable work, idle;
int queued, running, done;
bool stopping;

void serve() {
  std::unique_lock lock(mutex);
  for (;;) {
    work.wait(lock, [] { return stopping || queued > 0; });
    if (queued == 0) return;
    --queued, ++running;
    lock.unlock();
    lock.lock();
    --running, ++done;
    idle.notify_all();
  }
}

int main(int, char** argv) {
  const int jobs = atoi(argv[2]);
  std::vector<std::jthread> workers;
  for (int count = atoi(argv[1]); count > 0; --count) workers.emplace_back(serve);
  for (int job = 0; job < jobs; ++job) {
    {
      std::lock_guard lock(mutex);
      ++queued;
    }
    work.notify_one();
  }
  std::unique_lock lock(mutex);
#ifdef BUG
  idle.wait(lock, [] { return queued == 0; });
#else
  idle.wait(lock, [] { return queued == 0 && running == 0; });
#endif
  assert(done == jobs);
  stopping = true;
  work.notify_all();
}
