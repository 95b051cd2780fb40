// Calls a hook where a local, a temporary or a parameter goes out of scope.
//
// gcc marks those places in order to reuse stack slots. The marks are taken out, so that it reuses none.
#include "runtime/toolchain/gcc_plugin/passes.hpp"
#include "runtime/toolchain/library_files.hpp"

namespace {

bool endsStorage(const gimple* statement) {
#if __GNUC__ >= 14
  return gimple_clobber_p(statement, CLOBBER_STORAGE_END);
#else
  return gimple_clobber_p(statement, CLOBBER_EOL);
#endif
}

void announceEnd(gimple_stmt_iterator* position, tree variable) {
  if (!DECL_P(variable) || is_global_var(variable) || !TREE_ADDRESSABLE(variable)) return;
  const HOST_WIDE_INT size = int_size_in_bytes(TREE_TYPE(variable));
  if (size <= 0 || is_empty_type(TREE_TYPE(variable))) return;
  gcall* call = gimple_build_call(runtimeFunction(kEndScope), 2, build_fold_addr_expr(variable),
                                  build_int_cst(size_type_node, size));
  // The end of a scope seldom has a line.
  gimple_set_location(call, DECL_SOURCE_LOCATION(variable));
  gimple_set_block(call, gimple_block(gsi_stmt(*position)));
  gsi_insert_before(position, call, GSI_SAME_STMT);
}

}  // namespace

unsigned addScopeEnds(function* compiled) {
  const char* file = DECL_SOURCE_FILE(compiled->decl);
  if (file == nullptr || isStandardLibraryFile(file)) return 0;
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
      const gimple* statement = gsi_stmt(position);
      if (endsStorage(statement)) announceEnd(&position, gimple_assign_lhs(statement));
      if (gimple_code(statement) != GIMPLE_RETURN) continue;
      for (tree parameter = DECL_ARGUMENTS(compiled->decl); parameter; parameter = DECL_CHAIN(parameter))
        announceEnd(&position, parameter);
    }
  }
  return TODO_update_ssa;
}

unsigned dropStorageMarks(function* compiled) {
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position);) {
      if (endsStorage(gsi_stmt(position))) {
        removeStatement(&position);
      } else {
        gsi_next(&position);
      }
    }
  }
  return TODO_update_ssa;
}
