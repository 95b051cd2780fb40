// Each scene fails only after a rare schedule, whose trace is not in the test's memory.
#include <assert.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static atomic_int flag, contended;
static char source[8], usual[8], rare[8];
static volatile int length = 4;
static long took;
static int output;

static void* count(void* racy) {
  for (int value = 1; value < 16; ++value) flag = value;
  contended = 1;
  contended = 2;
  if (racy) source[0] = 1;
  return 0;
}

__attribute__((noinline)) static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec;
}

__attribute__((noinline)) static void takeLong(void) {
  const long start = now();
  sleep(5);
  took = now() - start;
}

__attribute__((noinline)) static void divide(int isExtended) {
  static volatile double zero;
  assert((isExtended ? (double)(1.0L / zero) : 1.0 / zero) > 0);
}

static const char* const kPath = "rarity";

__attribute__((noinline)) static void store(int isRare) {
  FILE* file = fopen(kPath, "w");
  fputc(isRare, file);
  fclose(file);
}

static int stored(void) {
  FILE* file = fopen(kPath, "r");
  const int isRare = fgetc(file);
  fclose(file);
  return isRare;
}

__attribute__((noinline)) static void print(char isRare) { assert(write(STDOUT_FILENO, &isRare, 1) == 1); }

static int printed(void) {
  char isRare = 0;
  assert(pread(output, &isRare, 1, 0) == 1);
  return isRare;
}

int main(int words, char** arguments, char** environment) {
  const char scene = arguments[words - 1][0];
  const int size = length;
  memset(source, 1, sizeof source);
  if (scene == 'o') dup2(output = fileno(tmpfile()), STDOUT_FILENO);
  char* page = mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_t counter;
  pthread_create(&counter, 0, count, scene == 'c' ? source : 0);
  if (scene == 't') now();
  const int isRare = flag == 7 && flag == 8 && flag == 12;  // NOLINT(misc-redundant-expression)
  if (scene == 'c') memcpy(isRare ? rare : usual, source, size);
  if (scene == 'r' && isRare) fesetround(FE_UPWARD);
  if ((scene == 'd' || scene == 'e') && isRare) divide(scene == 'e');
  if (scene == 't' && isRare) takeLong();
  if (scene == 'u' && isRare) munmap(page, 1);
  if (scene == 'a') arguments[words - 1][1] = (char)!isRare;
  if (scene == 'v') environment[0][0] = (char)!isRare;
  if (scene == 'i' && isRare) getchar();
  if (scene == 'f') store(isRare);
  if (scene == 'o') print((char)isRare);
  contended = 3;
  contended = 4;
  pthread_join(counter, 0);
  assert(!fetestexcept(FE_DIVBYZERO) && *page == 0 && arguments[words - 1][1] != 0);
  assert(environment[0][0] != 0 && !feof_unlocked(stdin));
  assert(rare[1] == 0 && fegetround() == FE_TONEAREST && took < 3 && (scene != 'f' || !stored()) &&
         (scene != 'o' || !printed()));
}
