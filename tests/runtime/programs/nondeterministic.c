// Usage: nondeterministic process|run. Stores a number that differs between processes, or between runs in
// one.
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int shared;

static int isFirstRun(void) {
  char name[32];
  snprintf(name, sizeof name, "mark.%d", getpid());
  const int file = open(name, O_CREAT | O_WRONLY | O_APPEND, 0600);
  const int isFirst = write(file, "x", 1) == lseek(file, 0, SEEK_END);
  close(file);
  return isFirst;
}

static void* store(void* mode) {
  atomic_store(&shared, 1);
  const int number = *(char*)mode == 'p' ? getpid() : isFirstRun();
  atomic_store(&shared, number);  // differs
  return NULL;
}

int main(int count, char** arguments) {
  pthread_t thread;
  pthread_create(&thread, NULL, store, arguments[count - 1]);
  pthread_join(thread, NULL);
}
