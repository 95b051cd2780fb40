// Real files that a test reads back, and the arguments of calls into libstdc++.so.
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <sstream>

#include "together.hpp"

namespace fs = std::filesystem;

namespace {

/// Leaves no trace in memory of whether it has seen a rare schedule.
void printAfterRareSchedule(void (*print)(char)) {
  static std::atomic<int> flag;
  static std::atomic<int> contended;
  const auto count = [] {
    for (int value = 1; value < 5; ++value) flag = value;
    contended = 1, contended = 2;
  };
  std::thread counter = start(taskOf(count));
  print(flag == 2 && flag == 3 ? 'r' : 'u');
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
  const auto useInEachWay = [&] {
    std::error_code error;
    assert(fs::exists(root, error) && fs::canonical(root, error) == root &&
           fs::equivalent(root, root, error));
    assert(fs::relative(root, root, error) == "." && fs::space(root, error).capacity != 1);
    assert(!fs::current_path(error).empty() && !fs::temp_directory_path().empty());
  };
  together(useInEachWay, [&] { assert(fs::exists(root)); });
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
  heddle::choose(3);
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

HEDDLE_TEST("overwritten bytes come back") {
  const int file = fileno(std::tmpfile());
  std::atomic<bool> announced = false;
  assert(write(file, "a", 1) == 1);
  together([&] { announced = true, std::ignore = pwrite(file, "b", 1, 0); },
           [&] {
             char letter = 0;
             std::ignore = pread(file, &letter, 1, 0);
             assert(letter == 'b' || !announced);  // expect: assertion
           });
}

HEDDLE_TEST("removed files and folders come back, and new ones go") {
  fs::remove_all("folder");
  fs::create_directory("folder");
  std::ofstream log("folder/log", std::ios::app);
  std::mutex mutex;
  twice([&] {
    const std::lock_guard lock(mutex);
    log << 'a' << std::flush;
    std::ofstream("folder/more", std::ios::app) << 'b';
  });
  assert(fs::file_size("folder/log") == 2 && fs::file_size("folder/more") == 2);
  fs::rename("folder/log", "folder/old");
  assert(fs::remove_all("folder") == 3);
}

HEDDLE_TEST("a look for a file, and then its creation") {
  fs::remove("lock");
  std::atomic<int> owners = 0;
  twice([&] {
    if (!fs::exists("lock")) std::ofstream("lock").put('a'), ++owners;
  });
  assert(owners == 1);  // expect: assertion
}

HEDDLE_TEST("one date for two parsers") {
  std::tm date{};
  twice([&] { std::istringstream("2020") >> std::get_time(&date, "%Y"); });  // expect: data-race
}

HEDDLE_TEST("a periodic timer overruns while it is awaited") {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  together([&] {
    const itimerspec period{{1, 0}, {1, 0}};
    timerfd_settime(timer, 0, &period, nullptr);
    std::uint64_t expiries = 0;
    std::ignore = read(timer, &expiries, sizeof expiries);
    assert(expiries == 1);  // expect: assertion
  });
}

HEDDLE_TEST("a file as a signal") {
  fs::remove("ready");
  int result = 0;
  together(
      [&] {
        while (access("ready", F_OK) != 0) usleep(1);
        assert(result == 1);
      },
      [&] { result = 1, std::ofstream("ready").close(); });
}

HEDDLE_TEST("a listing, while a file is copied") {
  fs::remove_all("copies");
  fs::create_directory("copies");
  std::ofstream("original") << "text";
  together([] { fs::copy_file("original", "copies/copy"); },
           [] { assert(!fs::is_empty("copies")); });  // expect: assertion
}

HEDDLE_TEST("a file that only a later execution reads") {
  fs::remove("late");
  if (heddle::choose(2) == 0) return void(std::ofstream("late") << "text");
  assert(!fs::exists("late"));
}

HEDDLE_TEST("a new file is seen only by a listing, and its size only by fstat") {
  fs::remove_all("spool");
  fs::create_directory("spool");
  fs::remove("journal");
  const int journal = open("journal", O_WRONLY | O_CREAT | O_APPEND, 0600);
  heddle::choose(2);
  struct stat status {};
  assert(write(journal, "a", 1) == 1 && fstat(journal, &status) == 0 && status.st_size == 1);
  assert(fs::is_empty("spool"));
  std::ofstream("spool/job").close();
}

HEDDLE_TEST("a link is put back") {
  fs::remove("current");
  fs::create_symlink("old", "current");
  together([] { fs::create_symlink("new", "next"), fs::rename("next", "current"); },
           [] { assert(!fs::read_symlink("current").empty()); });
  fs::remove("current");
}
