// What the program could ever ask of the kernel, as its modules' imports tell.
//
// Some models cost every thread something. This is known before any thread runs, so they cost only the
// programs that need them, and no schedule can change it.
#pragma once

namespace heddle::kernel {

struct Imports {
  bool processes;  ///< It can start another.
  bool timers;
  bool signalDescriptors;
  bool sendsSignals;  ///< To another thread.
  bool cancels;
  bool binds;
  bool timesJoins;
  bool processId;
  bool barriers;  ///< It may call `membarrier`.
  bool readsFiles;
  bool changesFiles;
};

const Imports& imports();

/// A program that can start processes, if it is run directly, keeps the real kernel: they may share its
/// pipes.
bool usesRealKernel();
/// The same, for a call that the real kernel can only serve while there is one thread.
bool goesToRealKernel(const char* call);

}  // namespace heddle::kernel
