/* N threads share a Michael-Scott queue: even threads enqueue one value, odd threads try to
   dequeue one. Nodes are never reused. No value may be lost or duplicated. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#ifndef N
#define N 3
#endif

struct node {
  int value;
  _Atomic(struct node*) next;
};

static struct node sentinel, nodes[N];
static _Atomic(struct node*) head, tail;
static int taken[N];

static int swing(_Atomic(struct node*)* link, struct node* from, struct node* to) {
  return atomic_compare_exchange_strong_explicit(link, &from, to, memory_order_release, memory_order_relaxed);
}

static void enqueue(struct node* node) {
  for (;;) {
    struct node* last = atomic_load_explicit(&tail, memory_order_acquire);
    struct node* next = atomic_load_explicit(&last->next, memory_order_acquire);
    if (next != NULL) {
      swing(&tail, last, next);
    } else if (swing(&last->next, NULL, node)) {
      swing(&tail, last, node);
      return;
    }
  }
}

/* Returns 0 when the queue is empty. */
static int dequeue(void) {
  for (;;) {
    struct node* first = atomic_load_explicit(&head, memory_order_acquire);
    struct node* last = atomic_load_explicit(&tail, memory_order_acquire);
    struct node* next = atomic_load_explicit(&first->next, memory_order_acquire);
    if (next == NULL) return 0;
    if (first == last)
      swing(&tail, last, next);
    else if (swing(&head, first, next))
      return next->value;
  }
}

static void* client(void* arg) {
  int id = (int)(intptr_t)arg;
  if (id % 2 == 0) {
    nodes[id].value = 1 << id;
    enqueue(&nodes[id]);
  } else {
    taken[id] = dequeue();
  }
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  atomic_store_explicit(&head, &sentinel, memory_order_relaxed);
  atomic_store_explicit(&tail, &sentinel, memory_order_relaxed);
  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, client, (void*)(intptr_t)i);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);

  int put = 0, got = 0;
  for (int i = 0; i < N; i++) {
    put += nodes[i].value;
    got += taken[i];
  }
  struct node* node = atomic_load_explicit(&head, memory_order_relaxed);
  while ((node = atomic_load_explicit(&node->next, memory_order_relaxed)) != NULL) got += node->value;
  assert(got == put);
  return 0;
}
