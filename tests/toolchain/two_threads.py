"""Small test programs, in the part of C that is also C++, because that compiles quickly."""

COMPILERS = {"gcc": {"HEDDLE_CC": "gcc", "HEDDLE_CXX": "g++"},
             "clang": {"HEDDLE_CC": "clang", "HEDDLE_CXX": "clang++"}}

LOST_UPDATE = "__atomic_store_n(&counter, __atomic_load_n(&counter, __ATOMIC_SEQ_CST) + 1, __ATOMIC_SEQ_CST);"
SAFE_UPDATE = "__atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);"


def in_two_threads(statement, declarations="", check="counter == 2"):
    """A program whose two threads each run `statement`."""
    return f"""
        #include <assert.h>
        #include <pthread.h>
        #include <string.h>
        int counter;
        {declarations}
        static void* work(void* unused) {{
          {statement}
          return unused;
        }}
        int main(void) {{
          pthread_t threads[2];
          for (int i = 0; i < 2; ++i) pthread_create(&threads[i], 0, work, 0);
          for (int i = 0; i < 2; ++i) pthread_join(threads[i], 0);
          assert({check});
        }}
        """
