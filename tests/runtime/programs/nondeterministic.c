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
  const int file = open(name, O_CREAT | O_EXCL, 0600);
  if (file >= 0) close(file);
  return file >= 0;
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
