// OpenMP, as gcc compiles it.
#include <omp.h>

#include <cassert>
#include <heddle/heddle.hpp>

namespace {

int own;
#pragma omp threadprivate(own)

}  // namespace

HEDDLE_TEST("a region is joined, and keeps its threads") {
  int seen[3] = {};
#pragma omp parallel num_threads(3)
  own = omp_get_thread_num() + omp_get_num_threads();
#pragma omp parallel num_threads(3)
  seen[omp_get_thread_num()] = own;
  assert(seen[0] == 3 && seen[1] == 4 && seen[2] == 5 && !omp_in_parallel());
}

HEDDLE_TEST("a shared sum races") {
  int sum = 0;
#pragma omp parallel for schedule(dynamic)               // expect: data-race
  for (int index = 0; index < 2; ++index) sum += index;  // expect: data-race
}

HEDDLE_TEST("each schedule runs each iteration once") {
  long sum = 0;
  double product = 1;
  volatile unsigned long long limit = 4;
#pragma omp parallel num_threads(2)
  {
#pragma omp for schedule(dynamic, 2) reduction(+ : sum)
    for (int index = 9; index > 0; index -= 2) sum += index;
#pragma omp for schedule(guided) reduction(+ : sum) reduction(* : product)
    for (unsigned long long index = 1; index < limit; ++index) sum += index, product *= 4;
  }
  assert(sum == 31 && product == 64);
}

HEDDLE_TEST("ordered parts come in order") {
  int next = 0;
#pragma omp parallel for ordered schedule(dynamic) num_threads(2)
  for (int index = 0; index < 3; ++index) {
#pragma omp ordered
    assert(next++ == index);
  }
}

HEDDLE_TEST("single, sections, critical and locks exclude") {
  int single = 0, first = 0, second = 0, critical = 0, locked = 0;
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(2)
  {
    int copied = 0;
#pragma omp single copyprivate(copied)
    copied = ++single;
#pragma omp sections
    {
      ++first;
#pragma omp section
      ++second;
    }
#pragma omp critical
    critical += copied + first + second;
    omp_set_nest_lock(&lock);
    locked += omp_test_nest_lock(&lock);
    omp_unset_nest_lock(&lock), omp_unset_nest_lock(&lock);
  }
  omp_destroy_nest_lock(&lock);
  assert(single == 1 && critical == 6 && locked == 4);
}

HEDDLE_TEST("critical sections of two names do not") {
  int count = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
#pragma omp critical(one)
    ++count;  // expect: data-race
  } else {
#pragma omp critical(other)
    ++count;  // expect: data-race
  }
}

HEDDLE_TEST("a barrier that one thread skips") {
  // says: waits for the rest of its team
#pragma omp parallel num_threads(2)  // expect: deadlock
  if (omp_get_thread_num() == 0) {
#pragma omp barrier
  }
}

HEDDLE_TEST("tasks are awaited") {
  int first = 0, second = 0, third[2] = {};
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : first)
    first = 1;
#pragma omp task depend(in : first)
    second = first + 1;
#pragma omp taskwait
    assert(second == 2);
#pragma omp taskloop num_tasks(2)
    for (int index = 0; index < 2; ++index) third[index] = second;
    assert(third[0] + third[1] == 4);
  }
}

HEDDLE_TEST("a task that is not awaited races") {
  int result = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task
    result = 1;   // expect: data-race
    result += 2;  // expect: data-race
  }
}

HEDDLE_TEST("nesting is refused") {
  // says: omp_set_max_active_levels is not modelled
  omp_set_max_active_levels(2);  // expect: error
}
