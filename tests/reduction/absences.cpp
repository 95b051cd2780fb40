// Looks for a file that is not there at first. Each test's name begins with its verdict or its violation.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

#include "../runtime/programs/together.hpp"

namespace {

std::atomic<int> turn;
std::string path;

bool isAbsent() { return open(path.c_str(), O_RDONLY) < 0 && errno == ENOENT; }

/// The file is absent in the first executions, and in a later one `make` comes first.
template <typename Make>
void lookBeside(const char* name, Make make) {
  path = std::filesystem::absolute(name);
  together([] { ++turn, assert(isAbsent()); },
           [&] {
             if (++turn == 1) make();
           });
}

}  // namespace

HEDDLE_TEST("verified: every way to open it fails") {
  path = std::filesystem::absolute("never");
  twice([] {
    ++turn;
    assert(isAbsent() && std::fopen(path.c_str(), "r") == nullptr && !std::ifstream(path).is_open());
  });
}

HEDDLE_TEST("assertion: a stream makes it") {
  lookBeside("streamed.made", [] { std::ofstream{path}; });
}

HEDDLE_TEST("assertion: a folder takes its name") {
  lookBeside("folder.made", [] { mkdir(path.c_str(), S_IRWXU); });
}

HEDDLE_TEST("assertion: a link takes its name") {
  lookBeside("link.made", [] { std::filesystem::create_symlink("/", path); });
}

HEDDLE_TEST("assertion: a temporary file takes its name") {
  lookBeside("renamed.made", [] {
    std::string pattern = "temporaryXXXXXX";
    close(mkstemp(pattern.data()));
    std::rename(pattern.c_str(), path.c_str());
  });
}

HEDDLE_TEST("assertion: it is made between two looks") {
  path = std::filesystem::absolute("between.made");
  together([] { assert(!isAbsent() || isAbsent()); },
           [] { close(open(path.c_str(), O_WRONLY | O_CREAT, S_IRWXU)); });
}
