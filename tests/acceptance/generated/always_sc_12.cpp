#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <mutex>
#include <thread>
std::atomic<int> x, y, z;
std::mutex m;
int r0, r1, r2;
void* f0(void* arg) {
  int last = 0, seen = 0;
  { std::atomic_store_explicit(&y, 2, std::memory_order_seq_cst); }
  { std::atomic_store_explicit(&x, 1, std::memory_order_seq_cst); }
  r0 = seen;
  return arg;
}
void* f1(void* arg) {
  int last = 0, seen = 0;
  {
    last = std::atomic_exchange_explicit(&y, 2, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  m.lock();
  if (last == 0) {
    last = std::atomic_exchange_explicit(&y, 2, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  m.unlock();
  r1 = seen;
  return arg;
}
void* f2(void* arg) {
  int last = 0, seen = 0;
  m.lock();
  {
    last = std::atomic_exchange_explicit(&y, 2, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  m.unlock();
  {
    int e = 0;
    std::atomic_compare_exchange_strong_explicit(&x, &e, 2, std::memory_order_seq_cst,
                                                 std::memory_order_seq_cst);
    last = e;
    seen = seen * 32 + last + 1;
  }
  r2 = seen;
  return arg;
}
int main() {
  HEDDLE_ALWAYS(!(x == 1 && y == 0 && z == 0));
  std::thread t0(f0, nullptr);
  std::thread t1(f1, nullptr);
  std::thread t2(f2, nullptr);
  t0.join();
  t1.join();
  t2.join();
  return 0;
}
