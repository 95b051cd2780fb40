// Boost.Atomic's operations in inline assembly, and the fence that is an intrinsic.
#include <emmintrin.h>

#include <boost/atomic/atomic.hpp>
#include <boost/atomic/fences.hpp>

#include "together.hpp"

HEDDLE_TEST("extra operations") {
  boost::atomic<int> bits(0);
  twice([&] { bits.opaque_add(1), bits.bit_test_and_set(4); });
  assert(bits == 18);
}

HEDDLE_TEST("fences") {
  std::array<std::atomic<bool>, 2> wants{};
  std::array<bool, 2> saw{};
  together(
      [&] {
        wants[0].store(true, kRelaxed);
        boost::atomic_thread_fence(boost::memory_order_seq_cst);
        saw[0] = wants[1].load(kRelaxed);
      },
      [&] {
        wants[1].store(true, kRelaxed);
        _mm_mfence();
        saw[1] = wants[0].load(kRelaxed);
      });
  assert(saw[0] || saw[1]);
}
