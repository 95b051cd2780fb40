// Carries out requests, as operations of the running thread.
#pragma once

#include "runtime/kernel/transaction.hpp"

namespace heddle::kernel {

/// The first id of a new home. The test's calling line is remembered as its origin.
ObjectId makeHome();
/// Lets the next `makeHome` give the same home, if it was the last to be given. It must be empty.
void giveBackHome(ObjectId id);
const Backtrace& originOf(ObjectId id);

/// The status is `Done` or `Closed`. The result is `-EINTR` if a signal's handler has ended the wait.
Reply submit(Request request);

/// Brings two objects into one domain, for good.
void unite(ObjectId first, ObjectId second);

}  // namespace heddle::kernel
