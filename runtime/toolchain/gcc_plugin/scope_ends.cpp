// Calls a hook where a local that another thread may know of goes out of scope.
//
// gcc marks those places in order to reuse stack slots. The marks are taken out, so that it reuses none.
#include "runtime/toolchain/gcc_plugin/passes.hpp"
// They need the others first.
#include <ssa.h>
#include <tree-ssa-alias.h>

namespace {

bool endsStorage(const gimple* statement) {
#if __GNUC__ >= 14
  return gimple_clobber_p(statement, CLOBBER_STORAGE_END);
#elif __GNUC__ >= 12
  return gimple_clobber_p(statement, CLOBBER_EOL);
#else
  return false;
#endif
}

bool mayBeKnownElsewhere(function* compiled, tree variable) {
  return DECL_P(variable) && !is_global_var(variable) && TREE_ADDRESSABLE(variable) &&
         !DECL_IN_SYSTEM_HEADER(variable) && !DECL_ARTIFICIAL(variable) &&
         !is_empty_type(TREE_TYPE(variable)) && int_size_in_bytes(TREE_TYPE(variable)) > 0 &&
         (optimize == 0 || pt_solution_includes(&compiled->gimple_df->escaped, variable));
}

void announceEnd(gimple_stmt_iterator* position, tree variable) {
  // A new declaration each time keeps it out of the garbage collector's way.
  tree type = build_function_type_list(void_type_node, ptr_type_node, size_type_node, NULL_TREE);
  tree size = build_int_cst(size_type_node, int_size_in_bytes(TREE_TYPE(variable)));
  gcall* call =
      gimple_build_call(build_fn_decl("heddle_end_scope", type), 2, build_fold_addr_expr(variable), size);
  // The end of a scope seldom has a line. The block says which calls the code is inlined in.
  gimple_set_location(call, DECL_SOURCE_LOCATION(variable));
  gimple_set_block(call, gimple_block(gsi_stmt(*position)));
  gsi_insert_before(position, call, GSI_SAME_STMT);
}

constexpr pass_data kScopeEndPass{
    GIMPLE_PASS, "heddle_scopes", OPTGROUP_NONE, TV_NONE, PROP_ssa | PROP_cfg, 0, 0, 0, TODO_update_ssa};

class ScopeEndPass : public gimple_opt_pass {
 public:
  ScopeEndPass() : gimple_opt_pass(kScopeEndPass, g) {}

  unsigned execute(function* compiled) override {
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, compiled) {
      for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position);) {
        gimple* statement = gsi_stmt(position);
        const bool returns = gimple_code(statement) == GIMPLE_RETURN;
        for (tree parameter = returns ? DECL_ARGUMENTS(compiled->decl) : NULL_TREE; parameter != NULL_TREE;
             parameter = DECL_CHAIN(parameter)) {
          if (mayBeKnownElsewhere(compiled, parameter)) announceEnd(&position, parameter);
        }
        if (!endsStorage(statement)) {
          gsi_next(&position);
          continue;
        }
        if (mayBeKnownElsewhere(compiled, gimple_assign_lhs(statement)))
          announceEnd(&position, gimple_assign_lhs(statement));
        unlink_stmt_vdef(statement);
        gsi_remove(&position, true);
        release_defs(statement);
      }
    }
    return 0;
  }
};

}  // namespace

opt_pass* makeScopeEndPass() { return new ScopeEndPass; }
