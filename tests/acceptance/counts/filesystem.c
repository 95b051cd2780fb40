/* N threads each lock an inode and give it the first free disk block, with one mutex per
   inode and per block. Threads start to compete for blocks at N = 14. N must be at most 26. */
#include <assert.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#ifndef N
#define N 14
#endif

enum { INODES = 32, BLOCKS = 26 };

static pthread_mutex_t inode_lock[INODES], block_lock[BLOCKS];
static int inode_block[INODES], block_used[BLOCKS];

static int take_block(int block) {
  pthread_mutex_lock(&block_lock[block]);
  int was_free = !block_used[block];
  if (was_free) block_used[block] = 1;
  pthread_mutex_unlock(&block_lock[block]);
  return was_free;
}

static void* allocate(void* arg) {
  int inode = (int)(intptr_t)arg % INODES;
  pthread_mutex_lock(&inode_lock[inode]);
  if (inode_block[inode] == 0) {
    int block = 2 * inode % BLOCKS;
    while (!take_block(block)) block = (block + 1) % BLOCKS;
    inode_block[inode] = block + 1;
  }
  pthread_mutex_unlock(&inode_lock[inode]);
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  for (int i = 0; i < INODES; i++) pthread_mutex_init(&inode_lock[i], NULL);
  for (int i = 0; i < BLOCKS; i++) pthread_mutex_init(&block_lock[i], NULL);
  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, allocate, (void*)(intptr_t)i);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < N; i++) assert(inode_block[i] != 0);
  return 0;
}
