// What a scene calls to have `Symbols` describe its memory, as the engine does at a switch point.
#pragma once

#include <cstddef>

/// Prints the user's file, line and function, then the name and the value of those bytes, between tabs.
extern "C" void describe(const volatile void* address, std::size_t size);
/// The same, for memory that must not be read.
extern "C" void describeAddress(const volatile void* address);
/// Prints the place, the address's name among the globals, and whether that name leads back to it.
extern "C" void describeGlobal(const volatile void* address);

#define DESCRIBE(object) describe(&(object), sizeof(object))
