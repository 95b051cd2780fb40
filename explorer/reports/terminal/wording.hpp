// Phrases that all the reports share. Users' text in them is not yet escaped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "explorer/protocol/counted.hpp"
#include "explorer/protocol/result.hpp"

namespace heddle {

/// "src/queue.cpp:12"; empty if the file is unknown.
std::string place(const SourceLine& where);
/// "queue.cpp:12".
std::string shortPlace(const SourceLine& where);
/// "assertion: counter == 2".
std::string headline(const Violation& violation);
/// "3 turns (minimal)", or "5 turns (minimal without stale reads)".
std::string storyLength(const Violation& violation);
/// Whether the bug needs weak memory, as a sentence; empty if that was not established.
std::string_view weakMemoryRemark(const Violation& violation);

/// The options that a verdict holds under: "--model rc11 --spurious 1 --switch-at all".
std::string coverage(const Settings& settings);
/// What the verdict means for this test, with its counts.
std::string outcome(const TestResult& test);
/// A sentence for each limit reached, assumption made and caveat.
std::vector<std::string> qualifications(const Tally& tally);

/// For a POSIX shell. Empty if the script was not saved.
std::string replayCommand(const Violation& violation, const std::string& binary, const std::string& explorer);
/// Empty unless stronger memory orders might repair the violation.
std::string ordersCommandFor(const Violation& violation, const std::string& binary,
                             const std::string& explorer);
/// Each quoted for a POSIX shell.
std::string shellWords(const std::vector<std::string>& words);

}  // namespace heddle
