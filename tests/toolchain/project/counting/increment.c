void increment(int* number) {
#ifdef FIXED
  __atomic_fetch_add(number, 1, __ATOMIC_SEQ_CST);
#else
  __atomic_store_n(number, __atomic_load_n(number, __ATOMIC_SEQ_CST) + 1, __ATOMIC_SEQ_CST);
#endif
}
