// Instruments each function before gcc optimises it, so that the hooks are those of the source at any level.
#include "runtime/toolchain/assembly_text.hpp"
#include "runtime/toolchain/gcc_plugin/passes.hpp"
// They need the others first.
#include <plugin-version.h>
#include <target.h>

namespace {

tree runtimeFunctions[kRuntimeFunctionCount];
ggc_root_tab garbageRoots[] = {
    {runtimeFunctions, kRuntimeFunctionCount, sizeof(tree), gt_ggc_mx_tree_node, gt_pch_nx_tree_node},
    LAST_GGC_ROOT_TAB};

class Pass : public gimple_opt_pass {
 public:
  using Body = unsigned (*)(function*);
  Pass(const char* title, Body body)
      : gimple_opt_pass({GIMPLE_PASS, title, OPTGROUP_NONE, TV_NONE, PROP_gimple_any, 0, 0, 0, 0}, g),
        body_(body) {}
  unsigned execute(function* compiled) override { return body_(compiled); }

 private:
  Body body_;
};

struct Placement {
  const char* name;
  Pass::Body body;
  const char* before;  ///< One of gcc's passes.
};

constexpr Placement kPasses[] = {
    // Until control flow is lowered, a statement can be added after any call, even one that may throw.
    {"heddle_calls", prepareCalls, "lower"},
    {"heddle_parameters", markEndsOfParameters, "lower"},
    // Nothing has been inlined or optimised yet.
    {"heddle_accesses", addAccessHooks, "nothrow"},
    {"heddle_assembly", addAssemblyHooks, "nothrow"},
    {"heddle_scopes", addScopeHooks, "nothrow"},
    // After each round of inlining, and before locals are put into registers.
    {"heddle_early_private", dropPrivateHooks, "esra"},
    {"heddle_private", dropPrivateHooks, "alias"},
    {"heddle_remaining", announceRemainingLocals, "sanopt"},
    {"heddle_marks", dropStorageMarks, "sanopt"}};

// The parser optimises too: it turns `a.x == 1 && a.z == 3` into one wider load, and no option stops that.
// So the level is 0 while it is inside a function. Outside one, a pragma might save that level for later.
bool parsing = true;
void (*enterFunctionOnTarget)(tree) = nullptr;

void restoreLevel() { optimize = TREE_OPTIMIZATION(optimization_current_node)->x_optimize; }

void enterFunction(tree entered) {
  if (parsing) restoreLevel();
  enterFunctionOnTarget(entered);
  if (parsing && entered != NULL_TREE) optimize = 0;
}

void beforePass(void* runs, void* /*data*/) {
  if (parsing) restoreLevel();
  parsing = false;
  // gcc's own run of the sanitizer would add every hook again.
  if (current_pass->name != nullptr && startswith(current_pass->name, "tsan"))
    *static_cast<bool*>(runs) = false;
}

}  // namespace

tree runtimeFunction(RuntimeFunction which) {
  if (runtimeFunctions[which] == NULL_TREE) {
    tree ofScope = build_function_type_list(void_type_node, ptr_type_node, size_type_node, NULL_TREE);
    runtimeFunctions[kBeginScope] = build_fn_decl("heddle_begin_scope", ofScope);
    declareAddressUnused(runtimeFunctions[kBeginScope]);
    runtimeFunctions[kEndScope] = build_fn_decl("heddle_end_scope", ofScope);
    declareAddressUnused(runtimeFunctions[kEndScope]);
    runtimeFunctions[kAssemblyAccess] = build_fn_decl(
        heddle::kAssemblyHook, build_function_type_list(void_type_node, ptr_type_node, size_type_node,
                                                        integer_type_node, NULL_TREE));
    declareAddressUnused(runtimeFunctions[kAssemblyAccess]);
    runtimeFunctions[kCycleCounter] = build_fn_decl(
        heddle::kCycleCounterHook, build_function_type_list(long_long_unsigned_type_node, NULL_TREE));
    runtimeFunctions[kWeakExchangeFollows] =
        build_fn_decl("heddle_weak_exchange_follows", build_function_type_list(void_type_node, NULL_TREE));
  }
  return runtimeFunctions[which];
}

__attribute__((visibility("default"))) int plugin_is_GPL_compatible;

__attribute__((visibility("default"))) int plugin_init(plugin_name_args* plugin, plugin_gcc_version* host) {
  if (strcmp(host->basever, gcc_version.basever) != 0) return 1;
  for (const Placement& placement : kPasses) {
    register_pass_info pass{new Pass(placement.name, placement.body), placement.before, 1,
                            PASS_POS_INSERT_BEFORE};
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
  }
  register_callback(plugin->base_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr, garbageRoots);
  register_callback(plugin->base_name, PLUGIN_OVERRIDE_GATE, beforePass, nullptr);
  enterFunctionOnTarget = targetm.set_current_function;
  targetm.set_current_function = enterFunction;
  return 0;
}
