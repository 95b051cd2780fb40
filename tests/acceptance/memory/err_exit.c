// errx() ends the program with status 3 in one schedule. Right answer: an exit violation with a script.
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
atomic_int x;
void* work(void* a) {
  x = 1;
  return 0;
}
int main(int n, char** v) {
  pthread_t t;
  pthread_create(&t, 0, work, 0);
  if (x) errx(3, "early");
  pthread_join(t, 0);
}
