// Calls of heddle::explore whose bodies use the C library's objects. It prints what each call finds.
#include <pthread.h>
#include <threads.h>

#include <cstdio>
#include <heddle/heddle.hpp>

#include "bodies.hpp"

namespace {

int retired = 0;
void retire(void* /*value*/) { ++retired; }

void print(const heddle::Exploration& result) {
  std::puts((result.violations.empty() ? result.verdict : result.violations[0].kind).c_str());
}

void handOver(int (*notify)(cnd_t*)) {
  mtx_t mutex;
  cnd_t condition;
  mtx_init(&mutex, mtx_plain);
  cnd_init(&condition);
  bool ready = false;
  const auto produce = [&] {
    mtx_lock(&mutex);
    ready = true;
    notify(&condition);
    mtx_unlock(&mutex);
  };
  inParallel(produce, [&] {
    mtx_lock(&mutex);
    while (!ready) cnd_wait(&condition, &mutex);
    mtx_unlock(&mutex);
  });
}

void setOnTwoThreads(pthread_key_t key) {
  const auto set = [key] { pthread_setspecific(key, &retired); };
  inParallel(set, set);
}

}  // namespace

int main() {
  const std::vector<std::string> options = {"--workers=1"};
  print(heddle::explore([] { handOver(cnd_signal); }, options));
  print(heddle::explore([] { handOver(cnd_broadcast); }, options));

  pthread_key_t key = 0;
  tss_t storage = 0;
  pthread_key_create(&key, retire);
  tss_create(&storage, retire);
  print(heddle::explore([&] { setOnTwoThreads(key); }, options));
  print(heddle::explore([&] { setOnTwoThreads(storage); }, options));
  const auto deleteFirst = [&] {
    std::thread([&] {
      pthread_setspecific(key, &retired);
      if (heddle::choose(2) == 0) return;
      pthread_key_delete(key);
      ++retired;
    }).join();
    if (retired != 1) std::abort();
  };
  print(heddle::explore(deleteFirst, options));
}
