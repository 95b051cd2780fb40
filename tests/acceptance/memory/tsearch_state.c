// Two threads add to a POSIX tsearch tree under a lock. Right answer: verified.
#include <assert.h>
#include <pthread.h>
#include <search.h>
void* root;
pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
int cmp(const void* a, const void* b) { return (char*)a - (char*)b; }
void* work(void* k) {
  pthread_mutex_lock(&m);
  assert(!tfind(k, &root, cmp));
  tsearch(k, &root, cmp);
  pthread_mutex_unlock(&m);
  return 0;
}
int main(void) {
  pthread_t t;
  tsearch((void*)5, &root, cmp);
  pthread_create(&t, 0, work, (void*)1);
  work((void*)9);
  pthread_join(t, 0);
}
