// Lets the critical sections of a lock commute: its operations change memory, and are no events.
//
// Lemma (commuting-sections): if no section has an event, none can block, so without the lock no deadlock is
// lost. It only takes edges from the graph, and two sections that conflict then race. So a search with no
// violation has shown that no thread can tell their order. That needs every access to be seen, and the models
// of the libraries miss some, so a section's code may call only a few of their functions. Unlike LAPOR
// (Kokologiannakis, Raad and Vafeiadis, OOPSLA 2019), one conflict brings back all of the orders.
#pragma once

#include "runtime/memory/split_locations.hpp"

namespace heddle {

Performed openSection(Split& lock, const Operation& operation);
/// Whether it is on the lock of the section that the running thread is in.
bool isOfOpenSection(const Operation& operation);
Performed performInSection(const Operation& operation);

/// Call before an event.
void requireNoOpenSection();

}  // namespace heddle
