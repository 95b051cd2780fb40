// Signals, cancellation, timed joins, membarrier and the cycle counter.
#include <linux/membarrier.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include <csignal>
#include <cstdio>

#include "together.hpp"

namespace {

std::atomic<int> handled, stage;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void handle(int number, void (*handler)(int), int flags = 0) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}

void count(int) { ++handled; }

sigset_t block(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return set;
}

pthread_t launch(void* (*body)(void*), void* argument = nullptr) {
  pthread_t thread;
  pthread_create(&thread, nullptr, body, argument);
  return thread;
}

void* cancelAndJoin(pthread_t thread) {
  void* result = nullptr;
  pthread_cancel(thread);
  pthread_join(thread, &result);
  return result;
}

template <typename Heavy>
void storeThenLoad(Heavy heavy, int& first, int& second) {
  std::atomic<int> x, y;
  together(
      [&] {
        x.store(1, kRelaxed), std::atomic_signal_fence(std::memory_order_seq_cst), first = y.load(kRelaxed);
      },
      [&] { y.store(1, kRelaxed), heavy(), second = x.load(kRelaxed); });
}

}  // namespace

HEDDLE_TEST("a handler may run at any switch point") {
  handle(SIGUSR1, [](int) { assert(stage != 1); });  // expect: assertion
  std::jthread sender([target = pthread_self()] { pthread_kill(target, SIGUSR1); });
  stage = 1;
  stage = 2;
}

HEDDLE_TEST("but not while its signal is blocked") {
  handle(SIGUSR1, [](int) { assert(stage != 1), ++handled; });
  std::thread sender([target = pthread_self()] { pthread_kill(target, SIGUSR1); });
  const sigset_t set = block(SIGUSR1);
  stage = 1;
  stage = 2;
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  sender.join();
  while (handled == 0) continue;
}

HEDDLE_TEST("a handler ends a loop on a plain flag") {
  static volatile std::sig_atomic_t stop;
  handle(SIGINT, [](int) { stop = 1; });
  std::jthread sender([] { kill(getpid(), SIGINT); });
  while (stop == 0) continue;
}

HEDDLE_TEST("a signal may come just before pause") {
  // says: waits in pause for a signal
  handle(SIGUSR1, count);
  std::thread sender([target = pthread_self()] { pthread_kill(target, SIGUSR1); });
  if (handled == 0) pause();  // expect: deadlock
  sender.join();
}

HEDDLE_TEST("sigsuspend leaves no such gap") {
  handle(SIGUSR1, count);
  block(SIGUSR1);
  std::jthread sender([] { kill(getpid(), SIGUSR1); });
  sigset_t none;
  sigemptyset(&none);
  while (handled == 0) sigsuspend(&none);
}

HEDDLE_TEST("a handler interrupts a read") {
  // options: --spurious 0
  handle(SIGUSR1, count);
  int ends[2];
  pipe(ends);
  std::jthread sender(
      [&, target = pthread_self()] { pthread_kill(target, SIGUSR1), write(ends[1], "x", 1); });
  char byte = 0;
  assert(read(ends[0], &byte, 1) == 1);  // expect: assertion
}

HEDDLE_TEST("unless it asks for a restart") {
  handle(SIGUSR1, count, SA_RESTART);
  int ends[2];
  pipe(ends);
  std::jthread sender(
      [&, target = pthread_self()] { pthread_kill(target, SIGUSR1), write(ends[1], "x", 1); });
  char byte = 0;
  assert(read(ends[0], &byte, 1) == 1);
}

HEDDLE_TEST("a handler wakes a loop through a pipe") {
  static int ends[2];
  pipe(ends);
  handle(SIGTERM, [](int) { write(ends[1], "x", 1); });
  std::jthread sender([] { kill(getpid(), SIGTERM); });
  pollfd entry{ends[0], POLLIN};
  while (poll(&entry, 1, -1) != 1) continue;
}

HEDDLE_TEST("a thread takes the signals that all block") {
  const sigset_t set = block(SIGTERM);
  int number = 0;
  signalfd_siginfo information;
  together([&] { sigwait(&set, &number); }, [] { kill(getpid(), SIGTERM); });
  together([&] { read(signalfd(-1, &set, 0), &information, sizeof information); },
           [] { kill(getpid(), SIGTERM); });
  assert(number == SIGTERM && information.ssi_signo == SIGTERM);
}

HEDDLE_TEST("blocking them after a start is too late") {
  // says: SIGTERM ends the program
  std::jthread early([] { stage.wait(0); });
  block(SIGTERM);
  kill(getpid(), SIGTERM);  // expect: crash
}

HEDDLE_TEST("a cancelled wait runs its cleanup with the mutex") {
  assert(cancelAndJoin(launch([](void*) -> void* {
           pthread_mutex_lock(&mutex);
           pthread_cleanup_push([](void*) { pthread_mutex_unlock(&mutex); }, nullptr);
           for (;;) pthread_cond_wait(&changed, &mutex);
           pthread_cleanup_pop(0);
         })) == PTHREAD_CANCELED);
  assert(pthread_mutex_trylock(&mutex) == 0);
}

HEDDLE_TEST("each kind of wait is a cancellation point") {
  static sem_t permits;
  sem_init(&permits, 0, 0);
  cancelAndJoin(launch([](void*) -> void* { return sem_wait(&permits), nullptr; }));
  cancelAndJoin(launch([](void*) -> void* { return pause(), nullptr; }));
  cancelAndJoin(launch([](void*) -> void* {
    for (;;) sleep(1);
  }));
  cancelAndJoin(launch([](void*) -> void* {
    for (;;) pthread_testcancel();
  }));
}

HEDDLE_TEST("a cancelled join leaves its thread joinable") {
  static pthread_t sleeper;
  sleeper = launch([](void*) -> void* { return stage.wait(0), nullptr; });
  cancelAndJoin(launch([](void*) -> void* { return pthread_join(sleeper, nullptr), nullptr; }));
  stage = 1;
  stage.notify_all();
  pthread_join(sleeper, nullptr);
}

HEDDLE_TEST("cancellation leaks what nothing frees") {
  cancelAndJoin(launch([](void*) -> void* {
    int* volatile block = new int;  // expect: leak
    usleep(1);
    delete block;
    return nullptr;
  }));
}

HEDDLE_TEST("unless it is disabled") {
  assert(cancelAndJoin(launch([](void*) -> void* {
           pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
           return usleep(1), nullptr;
         })) == nullptr);
}

HEDDLE_TEST("a join may time out") {
  const timespec deadline{time(nullptr) + 5};
  const pthread_t thread = launch([](void*) -> void* { return nullptr; });
  assert(pthread_timedjoin_np(thread, nullptr, &deadline) == 0);  // expect: assertion
}

HEDDLE_TEST("one that succeeds orders the thread") {
  int data = 0;
  const pthread_t thread =
      launch([](void* shared) -> void* { return ++*static_cast<int*>(shared), nullptr; }, &data);
  while (pthread_tryjoin_np(thread, nullptr) == EBUSY) continue;
  assert(data == 1);
}

HEDDLE_TEST("membarrier is a fence in the other thread too") {
  int first = 0, second = 0;
  assert(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == -1 && errno == EPERM);
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
  storeThenLoad([] { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); }, first, second);
  assert(first + second != 0);
}

HEDDLE_TEST("a plain fence is not") {
  int first = 0, second = 0;
  storeThenLoad([] { std::atomic_thread_fence(std::memory_order_seq_cst); }, first, second);
  assert(first + second != 0);  // expect: assertion
}

HEDDLE_TEST("rdtsc reads the virtual clock") {
  twice([] {
    unsigned processor = 0;
    const auto before = __rdtsc();
    ++stage;
    sleep(2);
    assert(__rdtscp(&processor) - before >= 2'000'000'000);
  });
}

HEDDLE_TEST("printing is a cancellation point") {
  static std::atomic<int> printing;
  cancelAndJoin(launch([](void*) -> void* {
    ++printing;
    std::fputs("working\n", stderr);
    --printing;
    return nullptr;
  }));
  assert(printing == 0);  // expect: assertion
}

HEDDLE_TEST("a signal cuts a sleep short") {
  std::signal(SIGUSR1, [](int) {});
  std::thread sleeper([] {
    const auto start = std::chrono::steady_clock::now();
    sleep(1);
    assert(std::chrono::steady_clock::now() - start >= 1s);  // expect: assertion
  });
  pthread_kill(sleeper.native_handle(), SIGUSR1);
  sleeper.join();
}

HEDDLE_TEST("a back-off's sleep is a cancellation point") {
  static std::atomic<bool> isDone;
  const auto spin = [](void* /*unused*/) -> void* {
    for (int tries = 0; !isDone; ++tries) {
      if (tries > 3) usleep(1);
    }
    return nullptr;
  };
  pthread_t spinner{};
  pthread_create(&spinner, nullptr, spin, nullptr);
  pthread_cancel(spinner);
  isDone = true;
  void* result = nullptr;
  pthread_join(spinner, &result);
  assert(result != PTHREAD_CANCELED);  // expect: assertion
}

HEDDLE_TEST("a signal that has been sent arrives before its handler is removed") {
  handle(SIGUSR1, count);
  std::thread([root = pthread_self()] { pthread_kill(root, SIGUSR1); }).join();
  handle(SIGUSR1, SIG_DFL);
  assert(handled == 1);
}

HEDDLE_TEST("signal, that ends a timed wait on a semaphore") {
  handle(SIGUSR1, count);
  const pthread_t waiter = launch([](void*) -> void* {
    sem_t permits;
    sem_init(&permits, 0, 0);
    const timespec deadline{time(nullptr) + 5, 0};
    assert(sem_timedwait(&permits, &deadline) != 0 && errno == ETIMEDOUT);  // expect: assertion
    return nullptr;
  });
  pthread_kill(waiter, SIGUSR1);
  pthread_join(waiter, nullptr);
}

HEDDLE_TEST("signal for the process, whose first taker blocks it") {
  static sem_t permits;
  sem_init(&permits, 0, 0);
  handle(SIGTERM, [](int) { sem_post(&permits); });
  std::thread waiter([] {
    while (sem_wait(&permits) != 0) continue;
  });
  std::thread sender([] { kill(getpid(), SIGTERM); });
  block(SIGTERM);
  sender.join();
  waiter.join();
}

HEDDLE_TEST("cancellation, of a sleep that outlasts the patience") {
  // options: --patience 1s
  // says: takes effect only when that times out
  const pthread_t sleeper = launch([](void*) -> void* { return sleep(60), nullptr; });
  sleep(2);
  assert(cancelAndJoin(sleeper) == PTHREAD_CANCELED);
}

HEDDLE_TEST("cancellation, in fsync and in a stream's input") {
  static FILE* const file = std::tmpfile();
  const pthread_t flusher = launch([](void*) -> void* {
    for (;;) fsync(fileno(file)), sched_yield();
  });
  assert(cancelAndJoin(flusher) == PTHREAD_CANCELED);
  static std::atomic<bool> isCancelled;
  const pthread_t reader = launch([](void*) -> void* {
    while (!isCancelled) continue;
    return std::fgetc(file), nullptr;
  });
  pthread_cancel(reader);
  isCancelled = true;
  assert(cancelAndJoin(reader) == PTHREAD_CANCELED);
}
