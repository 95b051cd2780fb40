#include <atomic>
#include <cassert>
#include <mutex>
#include <thread>
std::atomic<int> x, y, z;
std::mutex m;
int r0, r1, r2, r3;
void* f0(void* arg) {
  int last = 0, seen = 0;
  {
    int e = 1;
    std::atomic_compare_exchange_strong_explicit(&x, &e, 2, std::memory_order_seq_cst,
                                                 std::memory_order_seq_cst);
    last = e;
    seen = seen * 32 + last + 1;
  }
  m.lock();
  if (last == 0) {
    std::atomic_store_explicit(&z, 0, std::memory_order_seq_cst);
  }
  { std::atomic_store_explicit(&y, 1, std::memory_order_seq_cst); }
  m.unlock();
  r0 = seen;
  return arg;
}
void* f1(void* arg) {
  int last = 0, seen = 0;
  {
    int e = 1;
    std::atomic_compare_exchange_strong_explicit(&y, &e, 1, std::memory_order_seq_cst,
                                                 std::memory_order_seq_cst);
    last = e;
    seen = seen * 32 + last + 1;
  }
  { std::atomic_store_explicit(&x, 2, std::memory_order_seq_cst); }
  r1 = seen;
  return arg;
}
void* f2(void* arg) {
  int last = 0, seen = 0;
  {
    last = std::atomic_fetch_add_explicit(&y, 1, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  m.lock();
  {
    last = std::atomic_load_explicit(&y, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  m.unlock();
  r2 = seen;
  return arg;
}
void* f3(void* arg) {
  int last = 0, seen = 0;
  {
    last = std::atomic_load_explicit(&y, std::memory_order_seq_cst);
    seen = seen * 32 + last + 1;
  }
  {
    int e = 1;
    std::atomic_compare_exchange_strong_explicit(&z, &e, 1, std::memory_order_seq_cst,
                                                 std::memory_order_seq_cst);
    last = e;
    seen = seen * 32 + last + 1;
  }
  r3 = seen;
  return arg;
}
int main() {
  std::thread t0(f0, nullptr);
  std::thread t1(f1, nullptr);
  std::thread t2(f2, nullptr);
  std::thread t3(f3, nullptr);
  t0.join();
  t1.join();
  t2.join();
  t3.join();
  assert(!(x == 2 && y == 2 && z == 0 && r0 == 1 && r1 == 1 && r2 == 67 && r3 == 97));
  return 0;
}
