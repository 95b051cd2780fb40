// The modelled kernel's descriptors, between threads. Each socket is the test's own.
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "together.hpp"

namespace {

struct Pipe {
  explicit Pipe(int flags = 0) { assert(pipe2(&out, flags) == 0); }
  int out = -1, in = -1;
};

char byteFrom(int number) {
  char byte = 0;
  return read(number, &byte, 1) == 1 ? byte : 0;
}

int watch(int number, unsigned events) {
  const int loop = epoll_create1(0);
  epoll_event event{events};
  epoll_ctl(loop, EPOLL_CTL_ADD, number, &event);
  return loop;
}

int awaitEvent(int loop, int timeout = -1) {
  epoll_event event;
  return epoll_wait(loop, &event, 1, timeout);
}

struct Bound {
  explicit Bound(int type) : number(socket(AF_INET, type, 0)) {
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    assert(bind(number, name(), size) == 0 && getsockname(number, name(), &size) == 0);
  }
  sockaddr* name() { return reinterpret_cast<sockaddr*>(&address); }

  int number;
  sockaddr_in address{AF_INET};
  socklen_t size = sizeof address;
};

}  // namespace

HEDDLE_TEST("a write happens before its read") {
  const Pipe pipe;
  int data = 0;
  together([&] { data = 1, write(pipe.in, "x", 1); },
           [&] { assert(byteFrom(pipe.out) == 'x' && data == 1); });
}

HEDDLE_TEST("what follows a write does not") {
  const Pipe pipe;
  int data = 0;
  together([&] { write(pipe.in, "x", 1), data = 1; },
           [&] { byteFrom(pipe.out), data = 2; });  // expect: data-race
}

HEDDLE_TEST("unrelated descriptors commute") {
  // says: 1 execution
  // options: --reduction optimal
  const Pipe first, second;
  const auto use = [](const Pipe& pipe) { write(pipe.in, "ab", 2), byteFrom(pipe.out), byteFrom(pipe.out); };
  together([&] { use(first); }, [&] { use(second); });
}

HEDDLE_TEST("a second close hits whoever has the number") {
  const int old = eventfd(0, 0);
  together([&] { close(old), close(old); },
           [] { assert(eventfd_write(eventfd(0, 0), 1) == 0); });  // expect: assertion
}

HEDDLE_TEST("a full pipe holds its writer up") {
  const Pipe pipe;
  static char sent[70000], received[sizeof sent];
  sent[sizeof sent - 1] = 1;
  together([&] { assert(write(pipe.in, sent, sizeof sent) == sizeof sent), close(pipe.in); },
           [&] {
             std::size_t count = 0;
             while (const ssize_t more = read(pipe.out, received + count, sizeof received - count))
               count += more;
             assert(count == sizeof sent && received[count - 1] == 1);
           });
}

HEDDLE_TEST("a write to a closed pipe ends the program") {
  // says: SIGPIPE ends the program
  const Pipe pipe;
  together([&] { write(pipe.in, "x", 1); },  // expect: crash
           [&] { close(pipe.out); });
}

HEDDLE_TEST("closing wakes no reader") {
  // says: waits in read for the pipe from descriptors.cpp
  const Pipe pipe;
  char byte = 0;
  together([&] { read(pipe.out, &byte, 1); },  // expect: deadlock
           [&] { close(pipe.out); });
}

HEDDLE_TEST("a story names what epoll watches") {
  // says: waits in epoll_wait for the eventfd from descriptors.cpp
  // says: which is empty
  epoll_event event;
  epoll_wait(watch(eventfd(0, 0), EPOLLIN), &event, 1, -1);  // expect: deadlock
}

HEDDLE_TEST("an edge comes once") {
  // says: is ready, but has had no new edge
  const Pipe pipe;
  const int loop = watch(pipe.out, EPOLLIN | EPOLLET);
  epoll_event event;
  together([&] { write(pipe.in, "a", 1), write(pipe.in, "b", 1); },
           [&] {
             for (int count = 0; count < 2; ++count) {
               epoll_wait(loop, &event, 1, -1);  // expect: deadlock
               byteFrom(pipe.out);
             }
           });
}

HEDDLE_TEST("one shot goes to one thread") {
  const int loop = watch(eventfd(1, 0), EPOLLIN | EPOLLONESHOT);
  std::atomic<int> events;
  twice([&] { events += awaitEvent(loop, 0); });
  assert(events == 1);
}

HEDDLE_TEST("a poll may time out first") {
  // says: times out
  const Pipe pipe;
  pollfd entry{pipe.out, POLLIN};
  together([&] { write(pipe.in, "x", 1); },
           [&] { assert(poll(&entry, 1, 1000) == 1); });  // expect: assertion
}

HEDDLE_TEST("with patience it does not") {
  // options: --patience 1s --spurious 0
  const Pipe pipe;
  pollfd entry{pipe.out, POLLIN};
  together([&] { write(pipe.in, "x", 1); }, [&] { assert(poll(&entry, 1, 5000) == 1); });
  assert(byteFrom(pipe.out) == 'x' && poll(&entry, 1, 5000) == 0);
}

HEDDLE_TEST("a loop of timed waits ends") {
  const int loop = watch(eventfd(0, 0), EPOLLIN);
  std::atomic<bool> stop;
  together([&] { stop = true; },
           [&] {
             while (!stop) awaitEvent(loop, 10);
           });
}

HEDDLE_TEST("a wait may be interrupted") {
  const int bell = eventfd(0, 0), loop = watch(bell, EPOLLIN);
  together([&] { eventfd_write(bell, 1); }, [&] { assert(awaitEvent(loop) == 1); });  // expect: assertion
}

HEDDLE_TEST("time passes in a timer's wait") {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  twice([] {});
  const auto before = std::chrono::steady_clock::now();
  const itimerspec setting{{1, 0}, {5, 0}};
  timerfd_settime(timer, 0, &setting, nullptr);
  std::uint64_t total = 0;
  for (std::uint64_t count = 0; total < 2; total += count) read(timer, &count, sizeof count);
  assert(std::chrono::steady_clock::now() - before >= 6s);
}

HEDDLE_TEST("a loop on a periodic timer ends") {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0), bell = eventfd(0, 0);
  const itimerspec setting{{1, 0}, {1, 0}};
  timerfd_settime(timer, 0, &setting, nullptr);
  pollfd entries[] = {{timer, POLLIN}, {bell, POLLIN}};
  together([&] { eventfd_write(bell, 1); },
           [&] {
             for (std::uint64_t count = 0; entries[1].revents == 0;) {
               if (poll(entries, 2, -1) > 0 && entries[0].revents != 0) read(timer, &count, sizeof count);
             }
           });
}

HEDDLE_TEST("a stream's read may be short") {
  // says: a short transfer
  int ends[2];
  char text[8];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  together([&] { write(ends[0], "abcdefgh", 8); },
           [&] { assert(read(ends[1], text, 8) != 7); });  // expect: assertion
}

HEDDLE_TEST("a datagram is whole") {
  Bound server(SOCK_DGRAM);
  char text[8];
  together([&] { sendto(socket(AF_INET, SOCK_DGRAM, 0), "abcde", 5, 0, server.name(), server.size); },
           [&] { assert(recv(server.number, text, sizeof text, 0) == 5); });
}

HEDDLE_TEST("a connection may come before listen") {
  Bound server(SOCK_STREAM);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  together([&] { listen(server.number, 1); },
           [&] { assert(connect(client, server.name(), server.size) == 0); });  // expect: assertion
}

HEDDLE_TEST("shutdown ends an accept") {
  Bound server(SOCK_STREAM);
  listen(server.number, 1);
  together([&] { shutdown(server.number, SHUT_RDWR); },
           [&] { assert(accept(server.number, nullptr, nullptr) < 0 && errno == EINVAL); });
}

HEDDLE_TEST("localhost can be looked up") {
  Bound server(SOCK_STREAM);
  listen(server.number, 1);
  char port[8];
  std::snprintf(port, sizeof port, "%d", ntohs(server.address.sin_port));
  addrinfo* found = nullptr;
  assert(getaddrinfo("localhost", port, nullptr, &found) == 0);
  assert(connect(socket(found->ai_family, found->ai_socktype, 0), found->ai_addr, found->ai_addrlen) == 0);
  freeaddrinfo(found);
}

HEDDLE_TEST("other families are refused") {
  // says: use a stream or datagram socket
  socket(AF_UNIX, SOCK_SEQPACKET, 0);  // expect: error
}

HEDDLE_TEST("a stream on a pipe is refused") {
  // says: use read and write
  fdopen(Pipe().in, "w");  // expect: error
}

HEDDLE_TEST("a real file orders its users") {
  const int file = fileno(std::tmpfile());
  int data = 0;
  together([&] { data = 1, pwrite(file, "x", 1, 0); },
           [&] {
             char byte = 0;
             if (pread(file, &byte, 1, 0) == 1) assert(data == 1);
           });
}

HEDDLE_TEST("and so does a stream on one") {
  FILE* stream = std::tmpfile();
  char byte = 0;
  together([&] { std::fputc('x', stream), std::fflush(stream); },
           [&] { assert(pread(fileno(stream), &byte, 1, 0) == 1); });  // expect: assertion
}

HEDDLE_TEST("in either order") {
  const int file = fileno(std::tmpfile());
  char byte = 0;
  together([&] { pwrite(file, "x", 1, 0); },
           [&] { assert(pread(file, &byte, 1, 0) == 1); });  // expect: assertion
}

HEDDLE_TEST("timers, which epoll reports in order of expiry") {
  // says: a timer was not tried at each place
  const std::array timers{timerfd_create(CLOCK_MONOTONIC, 0), timerfd_create(CLOCK_MONOTONIC, 0)};
  const int loop = watch(timers[0], EPOLLIN);
  std::array<epoll_event, 2> events{{{EPOLLIN, {.fd = timers[1]}}}};
  epoll_ctl(loop, EPOLL_CTL_ADD, timers[1], events.data());
  const std::array<itimerspec, 2> settings{{{.it_value = {0, 50'000'000}}, {.it_value = {0, 10'000'000}}}};
  timerfd_settime(timers[1], 0, &settings[1], nullptr);
  timerfd_settime(timers[0], 0, settings.data(), nullptr);
  usleep(100'000);
  if (epoll_wait(loop, events.data(), 2, -1) > 0) assert(events[0].data.fd == timers[1]);
}

HEDDLE_TEST("poll, that finds two descriptors ready") {
  // says: Linux looks at them in turn
  const Pipe data;
  const Pipe stop;
  std::array<pollfd, 2> entries{{{data.out, POLLIN}, {stop.out, POLLIN}}};
  together([&] { assert(write(data.in, "d", 1) + write(stop.in, "s", 1) == 2); },
           [&] { poll(entries.data(), 2, -1); });
}

HEDDLE_TEST("timer, set long after a patient wait for it began") {
  // options: --patience 1s
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  std::atomic<bool> hasFired = false;
  const auto await = [&] {
    std::uint64_t expiries = 0;
    hasFired = read(timer, &expiries, sizeof expiries) > 0;
  };
  together(await, [&] {
    const itimerspec soon{.it_value = {0, 1'000'000}};
    sleep(5);
    timerfd_settime(timer, 0, &soon, nullptr);
    usleep(100'000);
    assert(!hasFired);  // expect: assertion
  });
}

HEDDLE_TEST("a loop of short polls reaches its timer") {
  together([] {
    pollfd timer{timerfd_create(CLOCK_MONOTONIC, 0), POLLIN, 0};
    const itimerspec once{{}, {0, 900'000'000}};
    timerfd_settime(timer.fd, 0, &once, nullptr);
    while (poll(&timer, 1, 100) == 0) continue;
    close(timer.fd);
  });
}

HEDDLE_TEST("a loop of short polls reaches its timer before a longer sleep ends") {
  // options: --patience 1s
  std::atomic<bool> stops = false;
  together(
      [&] {
        pollfd timer{timerfd_create(CLOCK_MONOTONIC, 0), POLLIN, 0};
        const itimerspec once{{}, {2, 0}};
        timerfd_settime(timer.fd, 0, &once, nullptr);
        while (!stops) assert(poll(&timer, 1, 100) == 0);  // expect: assertion
        close(timer.fd);
      },
      [&] { sleep(4), stops = true; });
}
