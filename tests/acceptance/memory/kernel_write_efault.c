// The kernel fills a global after the first thread has started. Right answer: verified.
#include <assert.h>
#include <pthread.h>
#include <sys/stat.h>
struct {
  char before[8192];
  struct stat status;
} g;
void* work(void* a) {
  assert(stat("/", &g.status) == 0);
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, work, 0);
  pthread_join(t, 0);
}
