// C's compound literals, which end with their block.
#include <heddle/abi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define HEDDLE_TEST(name) TEST_AT(name, __LINE__)
#define TEST_AT(name, line) NUMBERED_TEST(name, line)
#define NUMBERED_TEST(name, line)                                                                      \
  static void test##line(void);                                                                        \
  __attribute__((constructor)) static void add##line(void) { heddle_register_test(name, test##line); } \
  static void test##line(void)

static void* show(void* pair) { return printf("%d\n", ((int*)pair)[1]), NULL; }
static void showAtEnd(int** pair) { show(*pair); }

HEDDLE_TEST("used after its block") {
  int* pair = NULL;
  if (rand() >= 0) {
    pair = (int[]){1, 2};
  }
  printf("%d\n", pair[1]);  // expect: use-after-free
}

HEDDLE_TEST("used within its block, in each round") {
  for (int round = 0; round < 2; ++round) {
    __attribute__((cleanup(showAtEnd))) int* pair = (int[]){1, round};
    pthread_t thread;
    pthread_create(&thread, NULL, show, pair);
    if (round == 0) show(pair);
    pthread_join(thread, NULL);
  }
}
