// A logger's line counter guarded by flockfile. Right answer: verified.
#include <pthread.h>
#include <stdio.h>
int lines;
void* say(void* a) {
  flockfile(stdout);
  printf("%d\n", ++lines);
  funlockfile(stdout);
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, say, 0);
  say(0);
  pthread_join(t, 0);
}
