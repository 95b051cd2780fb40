// A line from getline(NULL) is freed while another thread reads it. Right answer: use-after-free.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
char* line;
volatile char sink;
void* work(void* a) {
  sink = line[0];
  return 0;
}
int main(void) {
  size_t room = 0;
  pthread_t t;
  FILE* f = tmpfile();
  fputs("job\n", f);
  rewind(f);
  getline(&line, &room, f);
  fclose(f);
  pthread_create(&t, 0, work, 0);
  free(line);
  pthread_join(t, 0);
}
