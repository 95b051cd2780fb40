// Makes seeded random calls on descriptors and signals, and prints what each returns. Usage: FIRST_SEED COUNT
//
// Every socket that it sends or connects to is its own, and is held open meanwhile. No call can block for
// long. It leaves out what depends on the kernel's release: filling a socket, FIONREAD on epoll, and a local
// datagram socket's shutdown for writing and edges of room. So it does the edges of a nested epoll and of a
// signalfd, which the model has only roughly.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

enum { kFirst = 3, kEnd = 16, kHeld = 64, kCalls = 120, kLarge = 70000 };
enum Kind { Closed, Pipe, Counter, Timer, Epoll, Signals, Local, LocalDatagram, Tcp, Udp, Kinds };

static uint64_t state;
static enum Kind kinds[kHeld];
static int held, names, last;
static unsigned char bytes[kLarge];
static sigset_t blocked;

static unsigned below(unsigned limit) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 33) % limit;
}
#define ONE_OF(...) ((const int[]){__VA_ARGS__}[below(sizeof(int[]){__VA_ARGS__} / sizeof(int))])

static long shown(const char* call, int number, long result) {
  printf("%s %d (kind %d) -> %ld %s\n", call, number, number < 0 ? 0 : kinds[number], result,
         result < 0 ? strerrorname_np(errno) : "");
  return result;
}
#define SHOW(call, number, ...) shown(#call, number, call(number, ##__VA_ARGS__))

// Mostly an open one, and often the same again.
static int anyNumber(void) {
  if (below(3) == 0) return last;
  for (int tries = 0; tries < 4 && kinds[last = kFirst + below(kEnd - kFirst)] == Closed;) ++tries;
  return last;
}

static int numberOf(enum Kind one, enum Kind other) {
  for (int tries = 0; tries < 30; ++tries) {
    const int number = anyNumber();
    if (kinds[number] == one || kinds[number] == other) return number;
  }
  return -1;
}

static int anySocket(void) { return below(2) ? numberOf(Tcp, Local) : numberOf(Udp, LocalDatagram); }

static void made(int number, enum Kind kind) {
  if (number < 0) return;
  printf("made %d (kind %d)\n", number, kinds[number] = kind);
  if (kind == Tcp) setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  if (number >= kEnd) close(number), kinds[number] = Closed;
}

static void makePair(enum Kind kind) {
  int ends[2];
  if (kind == Pipe) {
    pipe2(ends, O_NONBLOCK | ONE_OF(0, O_CLOEXEC));
  } else {
    socketpair(AF_UNIX, (kind == Local ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK, 0, ends);
  }
  made(ends[0], kind);
  made(ends[1], kind);
}

static int makeSocket(enum Kind kind) {
  const int type = kind == Tcp || kind == Local ? SOCK_STREAM : SOCK_DGRAM;
  return socket(kind >= Tcp ? AF_INET : AF_UNIX, type | SOCK_NONBLOCK, 0);
}

static void bindToOwnName(int number, enum Kind kind) {
  struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  struct sockaddr_un local = {AF_UNIX};
  snprintf(local.sun_path + 1, sizeof local.sun_path - 1, "heddle-test-%d-%d", getpid(), names++);
  kind >= Tcp ? SHOW(bind, number, &loopback, sizeof loopback) : SHOW(bind, number, &local, sizeof local);
}

// A datagram socket is held to the end, so that its name never becomes another program's.
static void makeConnection(enum Kind kind) {
  const int isStream = kind == Tcp || kind == Local;
  const int server = makeSocket(kind), client = makeSocket(kind);
  struct sockaddr_storage name;
  socklen_t size = sizeof name;
  bindToOwnName(server, kind);
  if (getsockname(server, (struct sockaddr*)&name, &size) != 0) abort();
  if (!isStream) held = fcntl(server, F_DUPFD, held) + 1;
  if (isStream && below(6) != 0) SHOW(listen, server, 8);
  SHOW(connect, client, (struct sockaddr*)&name, size);
  if (kind == Tcp) poll(&(struct pollfd){client, POLLOUT}, 1, 1000);
  if (isStream && below(4) != 0) made(SHOW(accept4, server, NULL, NULL, SOCK_NONBLOCK), kind);
  made(server, kind);
  made(client, kind);
}

static void makeObject(void) {
  const enum Kind kind = 1 + below(Kinds - 1);
  switch (kind) {
    case Counter: return made(eventfd(below(3), EFD_NONBLOCK | ONE_OF(0, EFD_SEMAPHORE)), kind);
    case Timer: return made(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK), kind);
    case Epoll: return made(epoll_create1(0), kind);
    case Signals: return made(signalfd(-1, &blocked, SFD_NONBLOCK), kind);
    default: return kind == Pipe || (kind < Tcp && below(2)) ? makePair(kind) : makeConnection(kind);
  }
}

static size_t sizeFor(int number) {
  if (number >= 0 && kinds[number] == Pipe && below(3) == 0) return ONE_OF(4000, 4096, 4097, 30000, kLarge);
  return ONE_OF(0, 1, 3, 8, 8, 8, 20, 128, 300);
}

static void showBytes(int number, long count) {
  uint64_t sum = 0;
  for (long index = 0; index < count && (kinds[number] != Signals || index % 128 < 12); ++index) {
    sum = sum * 31 + bytes[index];
  }
  if (count > 0) printf("  bytes %lx\n", sum);
}

static void readSome(void) {
  const int number = anyNumber();
  const size_t size = sizeFor(number);
  const struct iovec parts[] = {{bytes, size / 2}, {bytes + size / 2, size - size / 2}};
  showBytes(number, below(4) || size < 16 ? SHOW(read, number, bytes, size) : SHOW(readv, number, parts, 2));
}

static void writeSome(void) {
  const int number = anyNumber();
  const size_t size = sizeFor(number);
  memset(bytes, below(256), size);
  if (size == 8) memcpy(bytes, &(int64_t){ONE_OF(0, 1, 2, 5, -1, -2)}, 8);
  SHOW(write, number, bytes, size);
}

static void useSocket(void) {
  const int number = below(8) ? anySocket() : anyNumber();
  int value = 0;
  struct sockaddr_storage name;
  switch (below(9)) {
    case 0: SHOW(shutdown, number, number >= 0 && kinds[number] == LocalDatagram ? SHUT_RD : below(3)); break;
    case 1:
      SHOW(getsockopt, number, SOL_SOCKET, ONE_OF(SO_ERROR, SO_ERROR, SO_TYPE, SO_ACCEPTCONN), &value,
           &(socklen_t){4});
      printf("  option %d\n", value);
      break;
    case 2: SHOW(getpeername, number, (struct sockaddr*)&name, &(socklen_t){sizeof name}); break;
    case 3:
      value = SHOW(accept4, number, NULL, NULL, SOCK_NONBLOCK),
      made(value, value < 0 ? Closed : kinds[number]);
      break;
    case 4:
    case 5:
      showBytes(number, SHOW(recv, number, bytes, 1 + below(30), ONE_OF(0, MSG_PEEK, MSG_DONTWAIT)));
      break;
    default: SHOW(send, number, "abcdefghijkl", below(12), MSG_NOSIGNAL);
  }
}

static void controlEpoll(void) {
  const int epoll = below(12) ? numberOf(Epoll, Epoll) : anyNumber(), target = anyNumber();
  struct epoll_event event = {ONE_OF(EPOLLIN, EPOLLIN, EPOLLOUT, EPOLLIN | EPOLLOUT | EPOLLRDHUP),
                              {.fd = target}};
  event.events |= ONE_OF(0, 0, EPOLLET, EPOLLET, EPOLLONESHOT);
  if (kinds[target] == Epoll || kinds[target] == Signals) event.events &= ~EPOLLET;
  if (kinds[target] == LocalDatagram && (event.events & EPOLLOUT) != 0) event.events &= ~EPOLLET;
  const int operation = ONE_OF(EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD, EPOLL_CTL_DEL);
  printf("  operation %d on %d (kind %d) for %x\n", operation, target, kinds[target], event.events);
  SHOW(epoll_ctl, epoll, operation, target, &event);
}

// Their order is not promised, so all are taken.
static void waitOnEpoll(void) {
  const int epoll = numberOf(Epoll, Epoll);
  struct epoll_event events[kHeld];
  unsigned found[kHeld] = {0};
  for (long count = SHOW(epoll_wait, epoll, events, kHeld, 0); count-- > 0;) {
    found[events[count].data.fd] += events[count].events;
  }
  for (int number = 0; number < kHeld; ++number) {
    if (found[number] != 0) printf("  event %x of %d (kind %d)\n", found[number], number, kinds[number]);
  }
}

static void pollSome(void) {
  struct pollfd entries[3];
  fd_set reading, writing;
  FD_ZERO(&reading);
  FD_ZERO(&writing);
  for (int index = 0; index < 3; ++index) {
    entries[index].fd = anyNumber();
    entries[index].events = ONE_OF(POLLIN, POLLOUT, POLLIN | POLLOUT | POLLRDHUP);
    FD_SET(entries[index].fd, index == 0 ? &writing : &reading);
  }
  if (below(3) == 0) {
    if (shown("select", -1, select(kEnd, &reading, &writing, NULL, &(struct timeval){0})) < 0) return;
    printf("  sets %lx %lx\n", reading.fds_bits[0], writing.fds_bits[0]);
    return;
  }
  shown("poll", -1, poll(entries, 3, 0));
  for (int index = 0; index < 3; ++index) {
    printf("  found %x on %d (kind %d)\n", entries[index].revents, entries[index].fd,
           kinds[entries[index].fd]);
  }
}

// It is disarmed, or due in an hour, or due at once and then awaited.
static void setTimer(void) {
  const int timer = numberOf(Timer, Timer), when = below(3);
  const struct itimerspec setting = {.it_value = {when == 1 ? 3600 : 0, when == 2 ? 1000 : 0}};
  struct itimerspec previous = {0};
  if (SHOW(timerfd_settime, timer, 0, &setting, &previous) != 0) return;
  printf("  was armed %d\n", previous.it_value.tv_sec != 0);
  if (when == 2) shown("poll", timer, poll(&(struct pollfd){timer, POLLIN}, 1, -1));
}

static int takeSignal(void) { return sigtimedwait(&blocked, NULL, &(struct timespec){0}); }

static void useSignals(void) {
  const int number = ONE_OF(SIGUSR1, SIGUSR2, SIGRTMIN);
  sigset_t pending;
  if (below(3) == 0) shown("sigtimedwait", -1, takeSignal());
  below(2) ? shown("raise", -1, raise(number)) : shown("kill", -1, kill(getpid(), number));
  sigpending(&pending);
  printf("  pending %lx\n", pending.__val[0]);
}

static void useDescriptor(void) {
  const int number = anyNumber(), target = kFirst + below(kEnd - kFirst);
  int value = 0;
  struct stat status = {0};
  switch (below(11)) {
    case 0: made(SHOW(dup, number), kinds[number]); break;
    case 1: made(SHOW(dup2, number, target), kinds[number]); break;
    case 2: made(SHOW(fcntl, number, F_DUPFD_CLOEXEC, target), kinds[number]); break;
    case 3: SHOW(fcntl, number, ONE_OF(F_GETFD, F_GETFL)); break;
    case 4: SHOW(fcntl, number, F_SETFD, below(2)); break;
    case 5:
      if (kinds[number] != Epoll) SHOW(ioctl, number, FIONREAD, &value), printf("  unread %d\n", value);
      break;
    case 7: SHOW(fcntl, number, ONE_OF(F_GETPIPE_SZ, F_SETPIPE_SZ), ONE_OF(1, 4096, 9000, 70000)); break;
    case 6:
      SHOW(fstat, number, &status),
          printf("  fifo %d socket %d\n", S_ISFIFO(status.st_mode), S_ISSOCK(status.st_mode));
      break;
    default: SHOW(close, number), kinds[number] = Closed;
  }
}

int main(int count, char** arguments) {
  static void (*const steps[])(void) = {makeObject, readSome,  readSome,     writeSome,     writeSome,
                                        useSocket,  useSocket, controlEpoll, controlEpoll,  waitOnEpoll,
                                        pollSome,   setTimer,  useSignals,   useDescriptor, useDescriptor};
  if (count != 3) return 2;
  signal(SIGPIPE, SIG_IGN);
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1), sigaddset(&blocked, SIGUSR2), sigaddset(&blocked, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  for (int seed = atoi(arguments[1]); seed < atoi(arguments[1]) + atoi(arguments[2]); ++seed) {
    printf("seed %d\n", seed);
    state = seed, held = kHeld, last = kFirst;
    made(epoll_create1(0), Epoll);
    makeObject(), makeObject();
    for (int call = 0; call < kCalls; ++call) steps[below(sizeof steps / sizeof *steps)]();
    for (int number = kFirst; number < held; ++number) close(number);
    memset(kinds, 0, sizeof kinds);
    while (takeSignal() > 0) continue;
  }
}
