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
  m.lock();
  {
    int e = 1;
    std::atomic_compare_exchange_strong_explicit(&y, &e, 2, std::memory_order_seq_cst,
                                                 std::memory_order_seq_cst);
    last = e;
    seen = seen * 32 + last + 1;
  }
  m.unlock();
  {
    last = std::atomic_load_explicit(&z, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  if (last == 0) {
    last = std::atomic_load_explicit(&z, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  r0 = seen;
  return arg;
}
void* f1(void* arg) {
  int last = 0, seen = 0;
  { std::atomic_store_explicit(&y, 2, std::memory_order_seq_cst); }
  m.lock();
  {
    int e = 0;
    std::atomic_compare_exchange_strong_explicit(&z, &e, 1, std::memory_order_seq_cst,
                                                 std::memory_order_seq_cst);
    last = e;
    seen = seen * 32 + last + 1;
  }
  m.unlock();
  {
    last = std::atomic_load_explicit(&y, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  r1 = seen;
  return arg;
}
void* f2(void* arg) {
  int last = 0, seen = 0;
  {
    last = std::atomic_load_explicit(&z, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  if (last == 0) {
    last = std::atomic_fetch_add_explicit(&y, 2, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  { std::atomic_store_explicit(&x, 0, std::memory_order_seq_cst); }
  r2 = seen;
  return arg;
}
int main() {
  HEDDLE_ALWAYS(!(x == 0 && y == 4 && z == 0));
  std::thread t0(f0, nullptr);
  std::thread t1(f1, nullptr);
  std::thread t2(f2, nullptr);
  t0.join();
  t1.join();
  t2.join();
  return 0;
}
