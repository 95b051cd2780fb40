/* One binary for all the cases of test_gate.py. Its first argument says which. */
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int counter;
static sem_t arrived;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void* addAtomically(void* unused) {
  atomic_fetch_add(&counter, 1);
  return unused;
}

static void* addInTwoSteps(void* unused) {
  const int seen = atomic_load(&counter);
  atomic_store(&counter, seen + 1);
  return unused;
}

static void* waitAtGate(void* unused) {
  const int ticket = 77;
  sem_post(&arrived);
  pthread_mutex_lock(&gate);
  return ticket == 0 ? &gate : unused;
}

static void runThreads(int count, void* (*body)(void*)) {
  pthread_t threads[32];
  for (int index = 0; index < count; ++index) pthread_create(&threads[index], NULL, body, NULL);
  for (int index = 0; index < count; ++index) pthread_join(threads[index], NULL);
}

/* N threads give N! traces. */
static void count(int threads) {
  runThreads(threads, addAtomically);
  assert(counter == threads);
}

static void loseAnUpdate(void) {
  pthread_t bystander;
  pthread_mutex_lock(&gate);
  sem_init(&arrived, 0, 0);
  pthread_create(&bystander, NULL, waitAtGate, NULL);
  sem_wait(&arrived);
  runThreads(2, addInTwoSteps);
  const int total = counter;
  printf("total is %d\n", total);
  assert(total == 2);
}

static void dependOnChance(void) {
  runThreads(2, addAtomically);
  for (unsigned bits = (unsigned)getpid(); bits != 0; bits /= 2) {
    if (bits % 2 == 0) {
      atomic_store(&counter, 0);
    } else {
      atomic_fetch_add(&counter, 1);
    }
  }
}

/* Each leaves no file behind. */
static void useFile(const char* call) {
  char name[] = "madeXXXXXX";
  if (strcmp(call, "mkstemp") == 0) assert(close(mkstemp(name)) == 0);
  if (strcmp(call, "mkdtemp") == 0) assert(mkdtemp(name) != NULL);
  if (strcmp(call, "freopen") == 0) assert(freopen(name, "wx", stdout) != NULL);
  if (strcmp(call, "fopen") == 0) assert(fclose(fopen(name, "wx")) == 0);
  assert(remove(name) == 0);
  count(2);
}

int main(int words, char** word) {
  const char* name = words > 1 ? word[1] : "";
  if (strcmp(name, "count") == 0) count(atoi(word[2]));
  if (strcmp(name, "lose") == 0) loseAnUpdate();
  if (strcmp(name, "chance") == 0) dependOnChance();
  if (strcmp(name, "file") == 0) useFile(word[2]);
  if (strcmp(name, "fork") == 0) return fork();
  while (strcmp(name, "stuck") == 0) __asm__ volatile("");
  return 0;
}
