// Two producers and one consumer use the busy-waiting push and pop of atomic_queue::AtomicQueue2.
// BUG: the queue is put in single-producer mode, so both producers can claim the same slot.
#include <atomic_queue/atomic_queue.h>

#include <cassert>
#include <thread>

#ifdef BUG
constexpr bool single_producer = true;
#else
constexpr bool single_producer = false;
#endif

using Queue =
    atomic_queue::AtomicQueue2<int, 4, /*MINIMIZE_CONTENTION=*/false,
                               /*MAXIMIZE_THROUGHPUT=*/true, /*TOTAL_ORDER=*/false, single_producer>;

int main() {
  Queue queue;
  std::thread a([&] { queue.push(1); });
  std::thread b([&] { queue.push(10); });
  int sum = queue.pop();
  sum += queue.pop();
  a.join();
  b.join();
  assert(sum == 11);
}
