// What the generated programs share.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <future>
#include <heddle/heddle.hpp>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Order = std::memory_order;

/// A lambda without its type, so that std::thread is instantiated once for all the programs.
class Body {
 public:
  template <typename Lambda>
  explicit Body(const Lambda* lambda)
      : lambda_(lambda), call_([](const void* erased) { (*static_cast<const Lambda*>(erased))(); }) {}
  void operator()() const { call_(lambda_); }

 private:
  const void* lambda_;
  void (*call_)(const void*);
};

inline void relax() { __builtin_ia32_pause(); }

class BackOff {
 public:
  void pause() {
    if (rounds_ > 4) return std::this_thread::yield();
    for (int round = 0; round < rounds_; ++round) relax();
    rounds_ *= 2;
  }

 private:
  int rounds_ = 1;
};

template <int kWords>
struct Record {
  long words[kWords];
};

template <int kWords>
[[gnu::noinline]] Record<kWords> makeRecord() {
  return {{1}};
}

template <int kWords>
[[gnu::noinline]] long firstOf(Record<kWords> record) {
  return record.words[0];
}

struct Fields {
  unsigned char first = 1;
  unsigned char second = 0;
  unsigned short third = 3;
  unsigned low : 3 = 1;
  unsigned high : 3 = 0;
  unsigned char last = 0;
};

struct Shape {
  virtual ~Shape() = default;
  [[nodiscard]] virtual int sides() const { return 1; }
};

struct Named {
  explicit Named(long value) : id(value) {}
  ~Named() { id = 0; }
  long id;
};
