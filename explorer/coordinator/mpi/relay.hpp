#pragma once

#include "explorer/coordinator/mpi/post.hpp"

namespace heddle {

/// What every rank but 0 does: it runs workers for rank 0 and passes their messages on, until told to quit.
/// Each worker is answered for by exactly one `kGone`.
void relay(Post& post);

}  // namespace heddle
