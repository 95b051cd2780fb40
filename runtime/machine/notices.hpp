// What a verdict has to say about a test that does something which the model covers only in part.
#pragma once

#include <string_view>

#include "runtime/host/host.hpp"

namespace heddle {

/// Each takes one short sentence, which names the option that covers the matter if there is one.
/// `{line}` in it stands for the line at which it is first noted.
void noteCaveat(std::string_view text);
void noteBound(std::string_view text);

}  // namespace heddle
