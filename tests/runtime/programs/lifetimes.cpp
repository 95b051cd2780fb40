// The lifetimes and bounds of heap blocks, mappings, streams and threads' own storage.
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "together.hpp"

namespace {

volatile std::size_t ten = 10;
volatile char sink;

char* newPage() {
  return static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace

HEDDLE_TEST("a byte past the end") {
  // says: write of 1 byte at offset 10 of a heap block of 10
  auto* block = static_cast<volatile char*>(std::malloc(ten));
  block[ten] = 0;  // expect: out-of-bounds
}

HEDDLE_TEST("a word before the start") {
  // says: read of 8 bytes at offset -8 of a heap block of 80
  auto* block = new long[ten]{};
  together([&] { assert(block[9 - static_cast<long>(ten)] == 0); });  // expect: out-of-bounds
}

HEDDLE_TEST("a copy that leaves no room for its terminator") {
  auto* block = static_cast<char*>(std::malloc(ten));
  std::snprintf(block, ten + 1, "%010d", 1);  // expect: out-of-bounds
}

HEDDLE_TEST("an atomic past the end") {
  auto* counters = new std::atomic<int>[ten];
  together([&] { ++counters[ten]; });  // expect: out-of-bounds
}

HEDDLE_TEST("each byte of blocks of each size") {
  twice([] {
    for (std::size_t size = 0; size < 40; ++size) {
      void* block = std::memset(std::malloc(size), 1, size);
      std::free(std::memset(std::realloc(block, size + 1), 2, size + 1));
    }
  });
}

HEDDLE_TEST("a fresh block is not zero") {
  auto* zeroed = static_cast<volatile char*>(std::calloc(ten, 1));
  auto* fresh = static_cast<volatile char*>(std::malloc(ten));
  assert(zeroed[9] == 0);
  assert(fresh[9] == 0);  // expect: assertion
}

HEDDLE_TEST("a large block, published too weakly") {
  // says: races with another thread's allocation
  static std::atomic<char*> table;
  together([] { table.store(static_cast<char*>(std::calloc(1 << 20, 1)), kRelaxed); },
           [] {
             if (const char* seen = table.load(kRelaxed)) sink = seen[50000];  // expect: data-race
           });
}

HEDDLE_TEST("a mapping, used after munmap") {
  char* page = newPage();
  munmap(page, 4096);
  sink = page[100];  // expect: use-after-free
}

HEDDLE_TEST("a mapping, unmapped in time") {
  char* page = newPage();
  together([&] { page[100] = 1; });
  munmap(page, 4096);
}

HEDDLE_TEST("a file's mapping, used after munmap") {
  auto* text =
      static_cast<char*>(mmap(nullptr, 4, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0));
  together([&] { munmap(text, 4); });
  sink = text[1];  // expect: use-after-free
}

HEDDLE_TEST("a block that only an unmapped page pointed to") {
  char* page = newPage();
  *reinterpret_cast<void* volatile*>(page) = std::malloc(ten);  // expect: leak
  munmap(page, 4096);
}

HEDDLE_TEST("a literal, freed") {
  const char* volatile text = "default";
  std::free(const_cast<char*>(text));  // expect: misuse
}

HEDDLE_TEST("a thread-local variable, after its thread") {
  // says: thread-local variable after that thread has ended
  static thread_local char own;
  char* kept = nullptr;
  together([&] { kept = &own; });
  sink = *kept;  // expect: use-after-free
}

HEDDLE_TEST("a stream, used after fclose") {
  std::FILE* volatile file = std::tmpfile();
  together([&] { std::fclose(file); });
  std::fputc('a', file);  // expect: use-after-free
}

HEDDLE_TEST("a stream, closed by whichever thread ends last") {
  std::FILE* file = std::tmpfile();
  std::atomic<int> users = 2;
  twice([&] {
    std::fputs("ab", file);
    if (--users != 0) return;
    assert(std::ftell(file) == 4);
    std::fclose(file);
  });
}

HEDDLE_TEST("a directory, read after closedir") {
  DIR* volatile directory = opendir("/");
  together([&] { closedir(directory); });
  readdir(directory);  // expect: use-after-free
}

HEDDLE_TEST("a block from realpath, never freed") {
  together([] { assert(realpath("/", nullptr) != nullptr); });  // expect: leak
}

HEDDLE_TEST("an over-aligned block, published too weakly") {
  struct alignas(64) Line {
    char first;
  };
  static std::atomic<Line*> line;
  together([] { line.store(new Line, kRelaxed); },
           [] {
             if (Line* seen = line.load(kRelaxed)) seen->first = 1;  // expect: data-race
           });
}

HEDDLE_TEST("a stream's buffer, freed before the stream is closed") {
  std::FILE* file = std::tmpfile();
  auto* buffer = static_cast<char*>(std::malloc(256));
  std::setvbuf(file, buffer, _IOFBF, 256);
  std::free(buffer);
  std::fclose(file);  // expect: use-after-free
}

HEDDLE_TEST("a freed address is a caveat") {
  // says: --reuse 1 finds ABA
  together([] {
    for (int round = 0; round < 2; ++round) std::free(std::malloc(ten));
  });
}

HEDDLE_TEST("an address comes back from another thread") {
  // options: --reuse 1
  void* first = std::malloc(ten);
  void* second = std::malloc(ten);
  together([&] { std::free(first), std::free(second); },
           [&] {
             void* volatile block = std::malloc(ten);
             assert(block != first);  // expect: assertion
             std::free(block);
           });
}

HEDDLE_TEST("no more addresses come back than --reuse allows") {
  // options: --reuse 1
  together([] {
    std::array<volatile std::uintptr_t, 3> seen{};
    for (volatile std::uintptr_t& address : seen) {
      auto* block = static_cast<char*>(std::calloc(ten, 1));
      assert(block[9]++ == 0);
      address = reinterpret_cast<std::uintptr_t>(block);
      std::free(block);
    }
    assert(seen[0] != seen[1] || seen[1] != seen[2]);
  });
}

HEDDLE_TEST("a block that is kept by the address of its end") {
  static char* volatile payload;
  together([] {
    char* block = static_cast<char*>(std::malloc(16));
    payload = block + 16;
  });
}

HEDDLE_TEST("lost by a call that has returned, in a thread that waits at exit") {
  static std::atomic<bool> done;
  static const auto lose = []() __attribute__((noinline)) {
    void* volatile blocks[64];
    blocks[0] = std::malloc(8);  // expect: leak
    for (auto& block : blocks) block = blocks[0];
  };
  std::thread([] { lose(), done = true, pause(); }).detach();
  while (!done) continue;
}

HEDDLE_TEST("held only by a stack at exit") {
  // says: a stale pointer there hides a leak
  void* volatile block = std::malloc(8);
  std::exit(block == nullptr);
}

HEDDLE_TEST("a static that a detached thread makes, destroyed at exit") {
  static std::atomic<bool> isGone = false;
  struct Logger {
    ~Logger() { isGone = true; }
  };
  std::thread([] {
    static const Logger logger;
    assert(!isGone);  // expect: assertion
  }).detach();
}

HEDDLE_TEST("two statics, whose making orders nothing") {
  static std::atomic<bool> isSet = false;
  together(
      [] {
        sink = 1;  // expect: data-race
        static const std::string first = "first";
        isSet.store(true, kRelaxed);
      },
      [] {
        if (!isSet.load(kRelaxed)) return;
        static const std::string second = "second";
        sink = 2;  // expect: data-race
      });
}
