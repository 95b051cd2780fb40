// Containers, strings and streams, much of whose code is in libstdc++.so and has no hooks.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <string>

#include "together.hpp"

HEDDLE_TEST("map, searched before an insertion") {
  std::map<int, int> table{{1, 1}};
  together([&] { assert(table.count(2) < 2 && table.count(1) == 1); },  // expect: data-race
           [&] { table[2] = 2; });                                      // expect: data-race
}

HEDDLE_TEST("map, searched after an erasure") {
  std::map<int, int> table{{1, 1}, {2, 2}};
  together([&] { table.erase(2); },                // expect: data-race
           [&] { assert(table.count(1) == 1); });  // expect: data-race
}

HEDDLE_TEST("map, whose values are changed during an insertion") {
  std::map<int, int> table{{1, 1}};
  int& first = table[1];
  together([&] { ++first; }, [&] { table[0] = table[2] = 2; });
}

HEDDLE_TEST("set, read by two threads") {
  const std::set<int> values{1, 2, 3};
  twice([&] { assert(std::distance(values.begin(), values.end()) == 3 && *values.rbegin() == 3); });
}

HEDDLE_TEST("list, walked before an insertion") {
  std::list<int> values{1};
  together([&] { assert(values.back() > 0); },  // expect: data-race
           [&] { values.push_back(2); });       // expect: data-race
}

HEDDLE_TEST("list, reordered under a reader") {
  std::list<int> recent{1, 2};
  together([&] { assert(recent.front() > 0); },  // expect: data-race
           [&] { recent.reverse(); });           // expect: data-race
}

HEDDLE_TEST("string, appended to by two threads") {
  std::string text;
  twice([&] { text.append("ab"); });  // expect: data-race
}

HEDDLE_TEST("string, read before an assignment") {
  std::string text = "a";
  together([&] { assert(!text.empty()); },  // expect: data-race
           [&] { text = "bc"; });           // expect: data-race
}

HEDDLE_TEST("standard streams") {
  std::atomic<int> next = 0;
  twice([&] {
    std::cout << "thread " << std::this_thread::get_id() << ' ' << ++next << ' ' << 0.5 << std::endl;
    std::cerr << std::to_string(next) << '\n';
  });
}

HEDDLE_TEST("string stream, one each") {
  twice([] {
    std::stringstream stream;
    int number = 0;
    stream << 12 << std::endl;
    assert(stream >> number && number == 12);
  });
}

HEDDLE_TEST("string stream, written by two threads") {
  std::ostringstream log;
  twice([&] { log << "line\n"; });  // expect: data-race
}

HEDDLE_TEST("string stream, read by two threads") {
  std::istringstream input("1 2");
  twice([&] {
    int number = 0;
    input >> number;  // expect: data-race
  });
}

HEDDLE_TEST("file, one each") {
  std::atomic<int> next = 0;
  twice([&] {
    const std::string name = "own" + std::to_string(next++);
    std::ofstream(name) << name;
  });
  for (const std::string name : {"own0", "own1"}) {
    std::string text;
    assert(std::ifstream(name) >> text && text == name);
  }
}

// Even one worker has a second process beside it.
static std::string ownFile() { return "file" + std::to_string(getpid()); }

HEDDLE_TEST("file, opened first and read under a lock") {
  std::ofstream(ownFile()) << "1 2\n";
  std::ifstream input(ownFile());
  std::mutex mutex;
  int sum = 0;
  twice([&] {
    const std::lock_guard lock(mutex);
    int number = 0;
    input >> number;
    sum += number;
  });
  assert(sum == 3);
}

HEDDLE_TEST("file, opened first and written under a lock") {
  std::ofstream log(ownFile());
  std::mutex mutex;
  twice([&] {
    const std::lock_guard lock(mutex);
    log << "x" << std::flush;
  });
  log.close();
  std::string text;
  assert(std::ifstream(ownFile()) >> text && text == "xx");
}

HEDDLE_TEST("map, walked far from an insertion") {
  std::map<int, int> numbers{{1, 1}, {2, 2}, {3, 3}, {4, 4}};
  auto position = numbers.begin();
  together([&] { numbers.emplace(5, 5); }, [&] { ++position; });  // expect: data-race
}

HEDDLE_TEST("stream, asked for its state as it fails") {
  std::istringstream text;
  together([&] { text.get(); }, [&] { assert(!text.bad()); });  // expect: data-race
}

HEDDLE_TEST("stream, asked for its state as it is written") {
  std::ostringstream text;
  together([&] { text << 1; }, [&] { assert(text.good()); });
}

HEDDLE_TEST("file, tested as it is opened") {
  std::ofstream log;
  together([&] { log.open("/dev/null"); }, [&] { static_cast<void>(log.is_open()); });  // expect: data-race
}

HEDDLE_TEST("standard stream, redirected as it is written") {
  together([] { std::cout.rdbuf(std::cerr.rdbuf()); }, [] { std::cout << "text"; });  // expect: data-race
}

HEDDLE_TEST("standard stream, unsynchronised") {
  std::ios::sync_with_stdio(false);
  twice([] { std::cout << "text"; });  // expect: data-race
}

HEDDLE_TEST("thread, tested as it is joined") {
  const auto idle = [] {};
  std::thread worker = start(taskOf(idle));
  together([&] { worker.join(); }, [&] { static_cast<void>(worker.joinable()); });  // expect: data-race
}

HEDDLE_TEST("stream, drained as it is written") {
  std::stringstream text;
  together([&] { text << 1; }, [&] { std::cout << text.rdbuf(); });  // expect: data-race
}

HEDDLE_TEST("stream, given a fill as it is written") {
  std::ostringstream text;
  together([&] { text << 1; }, [&] { text.fill('0'); });  // expect: data-race
}

HEDDLE_TEST("path, changed as it is read") {
  std::filesystem::path path = "/a/b.log";
  together([&] { path.remove_filename(); }, [&] { assert(path.has_root_path()); });  // expect: data-race
}

HEDDLE_TEST("path, read by two threads") {
  const std::filesystem::path path = "/a/b.log";
  twice([&] { assert(path.parent_path() / path.stem() == "/a/b"); });
}

HEDDLE_TEST("string, printed while it is filled") {
  std::string text;
  together([&] { std::cout << text; },  // expect: data-race
           [&] { text = "done"; });     // expect: data-race
}

HEDDLE_TEST("string, parsed while it grows") {
  std::string text = "12";
  together([&] { std::istringstream{text}; },  // expect: data-race
           [&] { text += '3'; });              // expect: data-race
}

HEDDLE_TEST("string stream, whose text is taken while it is written") {
  std::ostringstream log;
  together([&] { assert(log.str().size() < 5); },  // expect: data-race
           [&] { log << "done"; });                // expect: data-race
}

HEDDLE_TEST("string stream, whose text two threads take") {
  const std::ostringstream log("done");
  twice([&] { assert(log.str() == "done"); });
}

HEDDLE_TEST("stream, that fills an array one character at a time") {
  std::istringstream input("abcd");
  std::array<char, 8> text{};
  together([&] { input.get(text.data(), text.size()); },  // expect: data-race
           [&] { assert(text[2] != 'x'); });              // expect: data-race
}

HEDDLE_TEST("stream, that extracts a word of one character into an array") {
  std::istringstream input("a");
  char text[8] = {};                          // NOLINT(modernize-avoid-c-arrays)
  together([&] { input >> text; },            // expect: data-race
           [&] { assert(text[0] != 'x'); });  // expect: data-race
}

HEDDLE_TEST("stream, whose buffer has been freed") {
  auto* buffer = new std::stringbuf;
  std::ostream log(buffer);
  delete buffer;
  together([&] { log << "late"; });  // expect: use-after-free
}

HEDDLE_TEST("log sink, derived from a string buffer and shared by two streams") {
  struct Sink : std::stringbuf {
    int sync() override { return 0; }
  } sink;
  twice([&] { std::ostream(&sink) << ""; });  // expect: data-race
}

HEDDLE_TEST("string stream, reset while its text is taken") {
  std::stringstream log;
  together([&] { log = std::stringstream(); },   // expect: data-race
           [&] { assert(log.str().empty()); });  // expect: data-race
}

HEDDLE_TEST("exception, assigned while it is copied") {
  const std::runtime_error first("first");
  const std::runtime_error second("second");
  std::runtime_error latest = first;
  together([&] { latest = second; },                                   // expect: data-race
           [&] { assert(*std::runtime_error(latest).what() != 0); });  // expect: data-race
}

HEDDLE_TEST("stream, made from a string of one character that changes") {
  std::string text = "a";
  char& letter = text[0];
  together([&] { const std::istringstream stream(text); },  // expect: data-race
           [&] { letter = 'b'; });                          // expect: data-race
}

HEDDLE_TEST("stream, asked for its count while it reads") {
  std::istringstream stream("ab");
  together([&] { stream.ignore(); },               // expect: data-race
           [&] { assert(stream.gcount() < 2); });  // expect: data-race
}

HEDDLE_TEST("stream, untied while it writes") {
  together([] { std::cerr << ""; },          // expect: data-race
           [] { std::cerr.tie(nullptr); });  // expect: data-race
}

HEDDLE_TEST("stream, whose format is copied") {
  // says: calls std::basic_ios::copyfmt, whose accesses to its arguments are not checked
  together([] { std::ostringstream().copyfmt(std::cout); });
}

HEDDLE_TEST("stream buffer with a put area of its own") {
  // says: uses a stream buffer with a put or get area
  struct Fixed : std::streambuf {
    Fixed() { setp(area.begin(), area.end()); }
    std::array<char, 8> area{};
  } buffer;
  together([&] { std::ostream(&buffer) << 1; });
}

HEDDLE_TEST("stream buffer whose flush takes the writers' lock") {
  static std::mutex mutex;
  struct Log : std::stringbuf {
    int sync() override {
      const std::lock_guard lock(mutex);
      return 0;
    }
  } log;
  twice([&] {
    std::ostream stream(&log);
    {
      const std::lock_guard lock(mutex);
      stream << "a";
    }
    stream.flush();
  });
}

HEDDLE_TEST("stream buffer, written past its stream") {
  std::ostringstream stream;
  together([&] { stream << "ab"; },                   // expect: data-race
           [&] { stream.rdbuf()->sputn("cd", 2); });  // expect: data-race
}

HEDDLE_TEST("stream buffer, positioned past its stream") {
  std::stringbuf buffer("ab");
  twice([&] { assert(buffer.pubseekpos(1) == 1); });  // expect: data-race
}

HEDDLE_TEST("stream buffer of a file, flushed by two threads") {
  std::filebuf buffer;
  twice([&] { buffer.pubsync(); });  // expect: data-race
}

HEDDLE_TEST("stream buffer that overrides only its flush") {
  struct Log : std::stringbuf {
    int sync() override { return 0; }
  } log;
  twice([&] { std::ostream(&log) << 1; });  // expect: data-race
}
