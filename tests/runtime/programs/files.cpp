// Real files that a test reads back, and the arguments of calls into libstdc++.so.
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "together.hpp"

namespace fs = std::filesystem;

namespace {

/// Leaves no trace in memory of whether it has seen a rare schedule.
void printAfterRareSchedule(void (*print)(char)) {
  static std::atomic<int> flag;
  static std::atomic<int> contended;
  const auto count = [] {
    for (int value = 1; value < 8; ++value) flag = value;
    contended = 1, contended = 2;
  };
  std::thread counter = start(taskOf(count));
  print(flag == 3 && flag == 4 && flag == 6 ? 'r' : 'u');
  contended = 3, contended = 4;
  counter.join();
}

int firstByteOf(const char* path) { return std::ifstream(path).get(); }

}  // namespace

HEDDLE_TEST("one error_code for two calls") {
  const fs::path root = "/";
  std::error_code error;
  twice([&] { std::ignore = fs::status(root, error); });  // expect: data-race
}

HEDDLE_TEST("a path that changes during a call") {
  fs::path path = "/";
  together([&] { std::ignore = fs::absolute(path); },  // expect: data-race
           [&] { path = fs::path("/usr"); });          // expect: data-race
}

HEDDLE_TEST("one path for many calls") {
  const fs::path root = "/";
  twice([&] {
    std::error_code error;
    assert(fs::exists(root, error) && fs::canonical(root, error) == root &&
           fs::equivalent(root, root, error));
    assert(fs::relative(root, root, error) == "." && fs::space(root, error).capacity != 1);
    assert(!fs::current_path(error).empty() && !fs::temp_directory_path().empty());
  });
}

HEDDLE_TEST("one buffer for two numbers") {
  std::array<char, 32> text{};
  twice([&] { std::to_chars(text.begin(), text.end(), 1.5); });  // expect: data-race
}

HEDDLE_TEST("a locale that changes as it is copied") {
  std::locale shared;
  together([&] { std::ignore = std::locale(shared); },  // expect: data-race
           [&] { shared = std::locale::classic(); });   // expect: data-race
}

HEDDLE_TEST("standard output, reopened") {
  // options: --reduction states
  assert(std::freopen("reopened", "w", stdout));
  printAfterRareSchedule([](char letter) { std::printf("%c", letter); });
  std::fflush(stdout);
  assert(firstByteOf("reopened") == 'u');  // expect: assertion
}

HEDDLE_TEST("standard error, reopened") {
  // options: --reduction states
  assert(std::freopen("errors", "w", stderr));
  printAfterRareSchedule([](char letter) { std::cerr << letter; });
  assert(firstByteOf("errors") == 'u');  // expect: assertion
}

HEDDLE_TEST("cout, given a file's buffer") {
  // options: --reduction states
  std::ofstream file("lent");
  auto* const before = std::cout.rdbuf(file.rdbuf());
  printAfterRareSchedule([](char letter) { std::cout << letter << std::flush; });
  std::cout.rdbuf(before);
  assert(firstByteOf("lent") == 'u');  // expect: assertion
}

HEDDLE_TEST("standard output starts afresh in each execution") {
  assert(std::freopen("afresh", "w", stdout));
  std::printf("a");
  twice([] { std::printf("b"); });
  std::fflush(stdout);
  assert(fs::file_size("afresh") == 3);
  std::printf("left in the buffer");
}

HEDDLE_TEST("the order of buffered lines") {
  FILE* log = std::fopen("ordered", "w");
  together([&] { std::fputs("a", log); }, [&] { std::fputs("b", log); });
  std::fclose(log);
  assert(firstByteOf("ordered") == 'a');  // expect: assertion
}

HEDDLE_TEST("a named file has one worker") {
  // options: --workers 2 --reduction optimal
  // says: one worker searched it
  fs::remove("named");
  std::ofstream file("named");
  const auto letter = static_cast<char>('a' + heddle::choose(20));
  file << letter << std::flush;
  heddle::choose(60);
  assert(firstByteOf("named") == letter);
}

HEDDLE_TEST("a socket that may be full") {
  // says: a real one may have been full
  static const std::array<char, 100000> bytes{};
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  assert(write(ends[0], bytes.data(), bytes.size()) > 0);
}

HEDDLE_TEST("edges of a nested epoll") {
  // says: EPOLLET reports on the epoll instance are modelled only roughly
  epoll_event event{.events = EPOLLIN | EPOLLET};
  epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, epoll_create1(0), &event);
}
