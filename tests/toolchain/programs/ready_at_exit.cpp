// The future becomes ready only after the thread's thread_local objects are gone, and orders their writes.
#include <cassert>
#include <future>
#include <thread>

namespace {

int flushed = 0;

struct Buffer {
  ~Buffer() { flushed = 1; }
};

}  // namespace

int main() {
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  std::thread thread([&] {
    thread_local Buffer buffer;
    promise.set_value_at_thread_exit(7);
  });
  assert(future.get() == 7 && flushed == 1);
  thread.join();
}
