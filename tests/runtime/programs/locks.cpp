// Mutexes, condition variables, waits on atomics, latches, barriers and semaphores.
#include <barrier>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>

#include "together.hpp"

HEDDLE_TEST("recursive mutex") {
  std::recursive_mutex mutex;
  int count = 0;
  twice([&] {
    const std::lock_guard outer(mutex);
    { const std::lock_guard inner(mutex); }
    ++count;
  });
  assert(count == 2);
}

HEDDLE_TEST("recursive mutex, unlocked once too few") {
  std::recursive_mutex mutex;
  twice([&] {
    mutex.lock();  // expect: deadlock
    mutex.lock();
    mutex.unlock();
  });
}

HEDDLE_TEST("mutex, locked twice") {
  std::mutex mutex;
  mutex.lock();
  mutex.lock();  // expect: deadlock
}

HEDDLE_TEST("mutex, unlocked by another thread") {
  std::mutex mutex;
  mutex.lock();
  together([&] { mutex.unlock(); });  // expect: misuse
}

HEDDLE_TEST("mutex, freed before its unlock") {
  auto* mutex = new std::mutex;
  std::atomic<bool> done = false;
  together(
      [&] {
        mutex->lock();
        done = true;
        mutex->unlock();  // expect: use-after-free
      },
      [&] {
        done.wait(false);
        delete mutex;  // expect: use-after-free
      },
      [&] {
        while (!done) {
        }
        done.notify_one();
      });
}

HEDDLE_TEST("try_lock and timed mutex") {
  std::timed_mutex mutex;
  int count = 0;
  const auto increment = [&](bool locked) {
    if (!locked) return;
    ++count;
    mutex.unlock();
  };
  together([&] { increment(mutex.try_lock()); }, [&] { increment(mutex.try_lock_for(1s)); });
  assert(count > 0);
  HEDDLE_SOMETIMES(count == 1);
  HEDDLE_SOMETIMES(count == 2);
}

HEDDLE_TEST("timed mutex, time-out ignored") {
  std::recursive_timed_mutex mutex;
  twice([&] {
    static_cast<void>(mutex.try_lock_until(std::chrono::system_clock::now() + 1h));
    mutex.unlock();  // expect: misuse
  });
}

HEDDLE_TEST("shared mutex") {
  std::shared_timed_mutex mutex;
  int value = 0;
  std::atomic<int> readers = 0;
  const auto read = [&] {
    const std::shared_lock lock(mutex, 1s);
    if (!lock) return;
    HEDDLE_SOMETIMES(++readers == 2);
    assert(value != 1);
    --readers;
  };
  together(read, read, [&] {
    const std::lock_guard lock(mutex);
    value = 1;
    assert(readers == 0);
    value = 2;
  });
}

HEDDLE_TEST("shared mutex, written under a shared lock") {
  std::shared_mutex mutex;
  int value = 0;
  twice([&] {
    const std::shared_lock lock(mutex);
    ++value;  // expect: data-race
  });
}

HEDDLE_TEST("shared mutex, upgraded") {
  std::shared_mutex mutex;
  const std::shared_lock lock(mutex);
  mutex.lock();  // expect: deadlock
}

HEDDLE_TEST("shared mutex, tried by its holder") {
  std::shared_mutex mutex;
  const std::shared_lock lock(mutex);
  assert(!mutex.try_lock());  // expect: misuse
}

HEDDLE_TEST("shared mutex, locked shared and unlocked as exclusive") {
  std::shared_mutex mutex;
  mutex.lock_shared();
  mutex.unlock();  // expect: misuse
}

HEDDLE_TEST("shared mutex, locked as exclusive and unlocked shared") {
  std::shared_timed_mutex mutex;
  mutex.lock();
  const std::shared_lock adopted(mutex, std::adopt_lock);
}  // expect: misuse

HEDDLE_TEST("shared mutex, used through pointers to its members") {
  std::shared_mutex mutex;
  for (const auto member : {&std::shared_mutex::lock_shared, &std::shared_mutex::unlock_shared})
    (mutex.*member)();
}

HEDDLE_TEST("scoped_lock in both orders") {
  std::mutex a;
  std::mutex b;
  int count = 0;
  const auto increment = [&](std::mutex& first, std::mutex& second) {
    const std::scoped_lock lock(first, second);
    ++count;
  };
  together([&] { increment(a, b); }, [&] { increment(b, a); });
  assert(count == 2);
}

HEDDLE_TEST("scoped_lock on three threads") {
  // options: --reduction optimal
  // says: (6 executions
  std::mutex a;
  std::shared_mutex b;
  std::recursive_mutex c;
  int count = 0;
  const auto increment = [&](auto&... mutexes) {
    const std::scoped_lock lock(mutexes...);
    ++count;
  };
  together([&] { increment(a, b, c); }, [&] { increment(c, b, a); }, [&] { increment(b, a); });
  assert(count == 3);
}

HEDDLE_TEST("scoped_lock holds nothing while it waits") {
  std::mutex a;
  std::mutex b;
  together([&] { const std::scoped_lock both(a, b); },
           [&] {
             const std::lock_guard outer(b);
             const std::lock_guard inner(a);
           });
}

HEDDLE_TEST("scoped_lock on a mutex that stays locked") {
  std::mutex a;
  std::mutex b;
  const std::lock_guard held(b);
  together([&] { const std::scoped_lock both(a, b); });  // expect: deadlock
}

HEDDLE_TEST("two locks in both orders") {
  std::mutex a;
  std::mutex b;
  const auto take = [](std::mutex& first, std::mutex& second) {
    const std::lock_guard outer(first);
    const std::lock_guard inner(second);  // expect: deadlock
  };
  together([&] { take(a, b); }, [&] { take(b, a); });
}

struct Mailbox {
  std::mutex mutex;
  std::condition_variable changed;
  int letters = 0;

  void post() {
    const std::lock_guard lock(mutex);
    ++letters;
    changed.notify_one();
  }
};

HEDDLE_TEST("condition variable") {
  Mailbox box;
  const auto take = [&] {
    std::unique_lock lock(box.mutex);
    box.changed.wait(lock, [&] { return box.letters > 0; });
    --box.letters;
  };
  together(take, take, [&] { box.post(), box.post(); });
  assert(box.letters == 0);
}

HEDDLE_TEST("condition variable, woken spuriously") {
  Mailbox box;
  together([&] { box.post(); },
           [&] {
             std::unique_lock lock(box.mutex);
             if (box.letters == 0) box.changed.wait(lock);
             assert(box.letters == 1);  // expect: assertion
           });
}

HEDDLE_TEST("condition variable, any waiter wakes") {
  // options: --spurious 0
  Mailbox box;
  std::atomic<int> waiting = 0;
  const auto waiter = [&](int turn) {
    while (waiting != turn) {
    }
    std::unique_lock lock(box.mutex);
    ++waiting;
    box.changed.wait(lock);
    assert(box.letters == turn + 1);  // expect: assertion
    ++box.letters;
    box.changed.notify_one();
  };
  together([&] { waiter(0); }, [&] { waiter(1); },
           [&] {
             while (waiting != 2) {
             }
             box.post();
           });
}

HEDDLE_TEST("condition variable, flag set without the lock") {
  Mailbox box;
  std::atomic<bool> ready = false;
  together(
      [&] {
        std::unique_lock lock(box.mutex);
        while (!ready) box.changed.wait(lock);  // expect: deadlock
      },
      [&] {
        ready = true;
        box.changed.notify_all();
      });
}

HEDDLE_TEST("condition variable, time-out") {
  Mailbox box;
  together([&] { box.post(); },
           [&] {
             const auto begin = std::chrono::steady_clock::now();
             std::unique_lock lock(box.mutex);
             const bool came = box.changed.wait_for(lock, 1min, [&] { return box.letters > 0; });
             assert(came || std::chrono::steady_clock::now() - begin >= 1min);
             HEDDLE_SOMETIMES(came);
             HEDDLE_SOMETIMES(!came);
           });
}

HEDDLE_TEST("condition variable, a time-out swallows the notification") {
  Mailbox box;
  together(
      [&] {
        std::unique_lock lock(box.mutex);
        while (box.letters == 0) {
          if (box.changed.wait_for(lock, 1s) == std::cv_status::timeout) return;
        }
        box.changed.notify_one();
      },
      [&] {
        std::unique_lock lock(box.mutex);
        while (box.letters == 0) box.changed.wait(lock);  // expect: deadlock
      },
      [&] { box.post(); });
}

HEDDLE_TEST("condition variable, polled with wait_for") {
  Mailbox box;
  std::atomic<bool> ready = false;
  together([&] { ready = true; },
           [&] {
             std::unique_lock lock(box.mutex);
             while (!ready) box.changed.wait_for(lock, 10ms);
           });
}

HEDDLE_TEST("condition variable, polled for ever") {
  Mailbox box;
  std::unique_lock lock(box.mutex);
  while (box.letters == 0) box.changed.wait_for(lock, 10ms);  // expect: livelock
}

HEDDLE_TEST("condition variable, destroyed before its notification") {
  std::thread notifier;
  std::mutex mutex;
  bool ready = false;
  {
    std::condition_variable changed;
    notifier = std::thread([&] {
      mutex.lock();
      ready = true;
      mutex.unlock();
      changed.notify_one();  // expect: data-race
    });
    std::unique_lock lock(mutex);
    while (!ready) changed.wait(lock);
  }  // expect: data-race
  notifier.join();
}

HEDDLE_TEST("condition variable, destroyed after a notification under the lock") {
  std::thread notifier;
  {
    Mailbox box;
    notifier = std::thread([&box] { box.post(); });
    std::unique_lock lock(box.mutex);
    while (box.letters == 0) box.changed.wait(lock);
  }
  notifier.join();
}

HEDDLE_TEST("condition_variable_any") {
  std::shared_mutex mutex;
  std::condition_variable_any changed;
  bool ready = false;
  together(
      [&] {
        std::shared_lock lock(mutex);
        changed.wait(lock, [&] { return ready; });
      },
      [&] {
        const std::lock_guard lock(mutex);
        ready = true;
        changed.notify_all();
      });
}

HEDDLE_TEST("stop token wakes a wait") {
  std::mutex mutex;
  std::condition_variable_any changed;
  const std::jthread worker([&](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    assert(!changed.wait(lock, stop, [] { return false; }));
  });
}

HEDDLE_TEST("stop callback") {
  const std::stop_source source;
  int calls = 0;
  together([&] { source.request_stop(); },
           [&] {
             {
               const std::stop_callback callback(source.get_token(), [&] { ++calls; });
             }
             HEDDLE_SOMETIMES(calls == 0);
             assert(calls == 0);  // expect: assertion
           });
}

HEDDLE_TEST("atomic wait") {
  std::atomic<long> turn = 0;
  int data = 0;
  const auto read = [&] {
    turn.wait(0);
    assert(data == 1);
  };
  together(read, read, [&] {
    data = 1;
    turn = 1;
    turn.notify_all();
  });
}

HEDDLE_TEST("atomic wait, one notification for two") {
  std::atomic_flag flag;
  const auto wait = [&] { flag.wait(false); };  // expect: deadlock
  together(wait, wait, [&] {
    flag.test_and_set();
    flag.notify_one();
  });
}

HEDDLE_TEST("latch") {
  std::latch latch(2);
  std::array<int, 2> parts{};
  const auto work = [&](int own) {
    parts[own] = 1;
    latch.arrive_and_wait();
    assert(parts[1 - own] == 1);
  };
  together([&] { work(0); }, [&] { work(1); });
}

HEDDLE_TEST("latch, count too high") {
  std::latch latch(3);
  twice([&] { latch.arrive_and_wait(); });  // expect: deadlock
}

HEDDLE_TEST("barrier") {
  int phase = 0;
  std::barrier barrier(2, [&]() noexcept { ++phase; });
  twice([&] {
    for (int round = 1; round <= 2; ++round) {
      barrier.arrive_and_wait();
      assert(phase == round);
    }
  });
}

HEDDLE_TEST("barrier, written in the same phase") {
  std::barrier barrier(2);
  int sum = 0;
  twice([&] {
    barrier.arrive_and_wait();
    ++sum;  // expect: data-race
  });
}

HEDDLE_TEST("barrier, whose arrivals do not order each other") {
  std::barrier barrier(3);
  std::atomic<bool> arrived = false;
  int data = 0;
  together([&] { data = 1, barrier.arrive_and_drop(), arrived.store(true, kRelaxed); },  // expect: data-race
           [&] {
             while (!arrived.load(kRelaxed)) continue;
             barrier.arrive_and_drop();
             assert(data == 1);  // expect: data-race
           });
}

HEDDLE_TEST("barrier, which one thread leaves") {
  std::barrier barrier(2);
  int data = 0;
  together([&] { data = 1, barrier.arrive_and_drop(); },
           [&] {
             barrier.wait(barrier.arrive());
             assert(data == 1);
             barrier.arrive_and_wait();
           });
}

HEDDLE_TEST("latches, with four workers") {
  // says: (576 executions
  // options: --reduction optimal
  std::latch go(1);
  std::latch done(4);
  const auto work = [&] { go.wait(), done.count_down(); };
  together(work, work, work, work, [&] { go.count_down(), done.wait(); });
}

HEDDLE_TEST("semaphore") {
  std::binary_semaphore permit(1);
  int count = 0;
  const auto increment = [&] {
    ++count;
    permit.release();
  };
  together([&] { permit.acquire(), increment(); },
           [&] {
             while (!permit.try_acquire_for(1ms)) {
             }
             increment();
           });
  assert(count == 2);
}

HEDDLE_TEST("semaphore, a permit too many") {
  std::counting_semaphore<2> permits(2);
  int count = 0;
  twice([&] {
    permits.acquire();
    ++count;  // expect: data-race
    permits.release();
  });
}

HEDDLE_TEST("shared mutex, freed by the reader that follows its last writer") {
  struct Job {
    std::shared_mutex mutex;
    bool isDone = false;
  };
  auto* const job = new Job;
  const auto isDone = [&] {
    const std::shared_lock lock(job->mutex);
    return job->isDone;
  };
  together(
      [&] {
        const std::lock_guard lock(job->mutex);
        job->isDone = true;
      },
      [&] {
        while (!isDone()) continue;
        delete job;
      });
}

HEDDLE_TEST("shared mutex, freed before its writer unlocks it") {
  auto* const mutex = new std::shared_mutex;
  std::atomic<bool> isHeld = false;
  together([&] { mutex->lock(), isHeld = true, mutex->unlock(); },  // expect: use-after-free
           [&] {
             while (!isHeld) continue;
             delete mutex;  // expect: use-after-free
           });
}

HEDDLE_TEST("spin lock, never initialised") {
  static pthread_spinlock_t lock;
  pthread_spin_lock(&lock);  // expect: misuse
}
