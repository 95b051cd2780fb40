// Each thread makes a stream of its own, whose base reads a string. Unoptimised, that runs in libstdc++.so.
// Right answer: verified; data-race with -DBUG, where the other thread changes the string.
#include <sstream>
#include <string>
#include <thread>

struct Parser : std::istringstream {
  explicit Parser(const std::string& text) : std::istringstream(text) {}
  explicit Parser(std::string&& text) : std::istringstream(std::move(text)) {}
};

int main() {
  std::string shared = "12";
  std::thread other([&] {
    const Parser own("1");
    const Parser copied(shared);
  });
  const Parser own("2");
#ifdef BUG
  shared += '3';
#endif
  other.join();
}
