// A logger thread writes to a stream that main closes without waiting. Right answer: use-after-free.
#include <pthread.h>
#include <stdio.h>
FILE* log_file;
void* work(void* a) {
  fputs("line\n", log_file);
  return 0;
}
int main(void) {
  pthread_t t;
  log_file = fopen("/dev/null", "w");
  pthread_create(&t, 0, work, 0);
  fclose(log_file);
  pthread_join(t, 0);
}
