// Leaves out of a reference count the increments that their own thread takes back, as when it copies a
// `shared_ptr` for a while. Neither of the pair is an event, or changes memory.
//
// Lemma (paired-counts): call an operation on the count blind if it adds, leaves at least 1, and its thread
// goes on alike with any higher value; call any other an observer, such as the last release. If each pair
// begins on at least 1 and has ended before each observer, then no operation can tell that it was left out.
// That only takes edges from the graph, so every real behaviour remains, up to the first operation that
// breaks the premise, which some run therefore has. There may be more, so a violation is confirmed without
// this.
#pragma once

#include "runtime/memory/split_locations.hpp"

namespace heddle {

/// Empty if the operation is to be an event.
std::optional<Performed> performIfPaired(Split& count, const Operation& operation);
/// Call after such an event.
void requireOrderWithPairs(Split& count, const Operation& operation, const Performed& performed);

}  // namespace heddle
