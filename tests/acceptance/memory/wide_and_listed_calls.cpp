// Races through calls: -DK=1 swprintf, 2 dprintf, 3 strtoimax, 4 wostringstream, 5 nrand48. With 6, a block
// from vasprintf is freed twice.
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <sstream>
#include <thread>
#ifndef K
#define K 1
#endif
wchar_t wide[8];
char text[8] = "12";
unsigned short seed[3];
std::wostringstream out;
char* format(const char* f, ...) {
  va_list a;
  va_start(a, f);
  char* p;
  vasprintf(&p, f, a);
  va_end(a);
  return p;
}
int main() {
  std::thread t([] {
    if (K == 1) swprintf(wide, 8, L"%d", 1);
    if (K == 2) dprintf(1, "%s", text);
    if (K == 3) strtoimax(text, nullptr, 10);
    if (K == 4) out << 1;
    if (K == 5) nrand48(seed);
    if (K == 6) {
      char* p = format("%d", 1);
      free(p);
      free(p);
    }
  });
  wide[0] = 1;
  text[0] = '3';
  seed[0] = 1;
  if (K == 4) out << 2;
  t.join();
}
