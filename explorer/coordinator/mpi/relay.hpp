#pragma once

#include "explorer/coordinator/mpi/communicator.hpp"

namespace heddle {

/// What every rank but 0 does: it runs workers for rank 0 and passes their messages on, until told to quit.
/// Each worker is answered for by exactly one `kGone`.
void relay(Communicator& communicator);

}  // namespace heddle
