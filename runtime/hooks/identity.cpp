// What tells threads apart, or declares that nothing does.
#include "runtime/hooks/hook.hpp"

namespace heddle {

HEDDLE_LEAF(void*, pthread_self, ()) {
  if (running->parent != nullptr) machine.identityWasRead = true;
  return __builtin_thread_pointer();
}

HEDDLE_LEAF(void, heddle_declare_symmetry, (int begins)) {
  if (!running->outside) running->symmetricFrom = begins != 0 ? running->children : ~0U;
}

}  // namespace heddle
