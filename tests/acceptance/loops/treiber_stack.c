/* N threads each push one node onto a Treiber stack and then pop one, retrying a failed
   compare-and-swap. Nodes are never reused. Every value must be popped exactly once. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#ifndef N
#define N 2
#endif

struct node {
  int value;
  struct node* below;
};

static struct node nodes[N];
static _Atomic(struct node*) top;
static int popped[N];

static void push(struct node* node) {
  for (;;) {
    struct node* old = atomic_load_explicit(&top, memory_order_relaxed);
    node->below = old;
    if (atomic_compare_exchange_strong_explicit(&top, &old, node, memory_order_release, memory_order_relaxed))
      return;
  }
}

static struct node* pop(void) {
  for (;;) {
    struct node* old = atomic_load_explicit(&top, memory_order_acquire);
    if (old == NULL) return NULL;
    if (atomic_compare_exchange_strong_explicit(&top, &old, old->below, memory_order_relaxed,
                                                memory_order_relaxed))
      return old;
  }
}

static void* push_then_pop(void* arg) {
  int id = (int)(intptr_t)arg;
  nodes[id].value = id;
  push(&nodes[id]);
  struct node* node = pop();
  assert(node != NULL);
  popped[id] = node->value;
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, push_then_pop, (void*)(intptr_t)i);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  int seen = 0;
  for (int i = 0; i < N; i++) seen |= 1 << popped[i];
  assert(seen == (1 << N) - 1);
  return 0;
}
