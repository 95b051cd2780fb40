// Adds the hooks that gcc's own sanitizer pass leaves out.
#include "runtime/toolchain/gcc_plugin/passes.hpp"
// It needs the others first.
#include <plugin-version.h>

__attribute__((visibility("default"))) int plugin_is_GPL_compatible;

__attribute__((visibility("default"))) int plugin_init(plugin_name_args* plugin, plugin_gcc_version* host) {
  if (strcmp(host->basever, gcc_version.basever) != 0) return 1;
  // Before control flow is lowered, a statement can be added after any call, even one that may throw.
  register_pass_info operands{makeCallOperandPass(), "lower", 1, PASS_POS_INSERT_BEFORE};
  // By then the optimiser has put all the variables that it can into registers.
  register_pass_info scopes{makeScopeEndPass(), "sanopt", 1, PASS_POS_INSERT_BEFORE};
  for (register_pass_info* pass : {&operands, &scopes})
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, pass);
  return 0;
}
