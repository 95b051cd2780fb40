// The `always` rules in force.
#pragma once

namespace heddle {

void beginRule(void* rule, int (*holds)(void*), const char* name, const char* file, int line);
void endRule(void* rule);
/// Tells the rules apart, while one is evaluated.
const void* evaluatedRule();

}  // namespace heddle
