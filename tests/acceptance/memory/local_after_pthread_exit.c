// A thread publishes a local and ends by pthread_exit (or by return, with an argument); another may write it
// afterwards. Right answer: use-after-free both ways.
#include <pthread.h>
#include <stdatomic.h>
int* _Atomic slot;
void* owner(void* by_return) {
  int local = 0;
  slot = &local;
  if (!by_return) pthread_exit(0);
  return 0;
}
int main(int argc, char** argv) {
  pthread_t t;
  pthread_create(&t, 0, owner, argv[1]);
  int* seen = slot;
  if (seen) *seen = 1;
  pthread_join(t, 0);
}
