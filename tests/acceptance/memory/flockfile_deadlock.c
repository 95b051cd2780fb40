// Lock-order inversion between a mutex and stdout's lock (puts takes it too). Right answer: deadlock (hangs
// natively).
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
void* other(void* a) {
  pthread_mutex_lock(&m);
  usleep(200000);
  flockfile(stdout);
  funlockfile(stdout);
  pthread_mutex_unlock(&m);
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, other, 0);
  flockfile(stdout);
  usleep(100000);
  pthread_mutex_lock(&m);
  pthread_mutex_unlock(&m);
  funlockfile(stdout);
  pthread_join(t, 0);
}
