// What the prelude has to say about how a file of the test was built.
#include "runtime/hooks/hook.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle {

HEDDLE_LEAF(void, heddle_note_build, (const char* text, int bounds)) {
  (bounds != 0 ? noteBound : noteCaveat)(text);
}

}  // namespace heddle
