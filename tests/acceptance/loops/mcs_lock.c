/* N threads each increment a plain counter under a queue lock, in which each spins on a node of its own
   (after Mellor-Crummey and Scott, 1991). */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 3
#endif

struct node {
  _Atomic(struct node*) next;
  atomic_int may_enter;
};

static struct node nodes[N];
static _Atomic(struct node*) tail;
static int counter;

static void lock(struct node* own) {
  struct node* ahead = atomic_exchange_explicit(&tail, own, memory_order_acq_rel);
  if (ahead == NULL) return;
  atomic_store_explicit(&ahead->next, own, memory_order_release);
  while (!atomic_load_explicit(&own->may_enter, memory_order_acquire))
    ;
}

static void unlock(struct node* own) {
  struct node* last = own;
  if (atomic_compare_exchange_strong_explicit(&tail, &last, NULL, memory_order_release, memory_order_relaxed))
    return;
  struct node* behind;
  while ((behind = atomic_load_explicit(&own->next, memory_order_acquire)) == NULL)
    ;
  atomic_store_explicit(&behind->may_enter, 1, memory_order_release);
}

static void* increment(void* arg) {
  lock(arg);
  counter++;
  unlock(arg);
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, increment, &nodes[i]);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  assert(counter == N);
  return 0;
}
