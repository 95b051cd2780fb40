// Hooks for the memory and the clock that inline assembly and the processor's intrinsics use.
#include "runtime/toolchain/assembly_text.hpp"
#include "runtime/toolchain/gcc_plugin/passes.hpp"
// They need the others first.
#include <fold-const.h>
#include <gimplify-me.h>
#include <gimplify.h>

namespace {

void noteAssemblyAccess(gimple_stmt_iterator* position, tree address, HOST_WIDE_INT size, bool writes) {
  address = force_gimple_operand_gsi(position, address, true, NULL_TREE, true, GSI_SAME_STMT);
  gcall* call = gimple_build_call(runtimeFunction(kAssemblyAccess), 3, address,
                                  build_int_cst(size_type_node, size > 0 ? size : 0),
                                  build_int_cst(integer_type_node, writes));
  gimple_set_location(call, gimple_location(gsi_stmt(*position)));
  gsi_insert_before(position, call, GSI_SAME_STMT);
}

void noteOperand(gimple_stmt_iterator* position, tree operand, bool writes) {
  tree base = get_base_address(operand);
  if (base == NULL_TREE || is_gimple_reg(operand)) return;
  const bool mayBeShared =
      TREE_CODE(base) == MEM_REF || (DECL_P(base) && (is_global_var(base) || TREE_ADDRESSABLE(base)));
  if (!mayBeShared || (VAR_P(base) && (DECL_HARD_REGISTER(base) || TREE_READONLY(base)))) return;
  if (TREE_CODE(operand) == COMPONENT_REF && DECL_BIT_FIELD(TREE_OPERAND(operand, 1))) return;
  if (DECL_P(base)) TREE_ADDRESSABLE(base) = 1;
  noteAssemblyAccess(position, build_fold_addr_expr(unshare_expr(operand)),
                     int_size_in_bytes(TREE_TYPE(operand)), writes);
}

/// The variable that receives the register, or null.
tree outputIn(const gasm* assembly, const char* constraint) {
  for (unsigned number = 0; number < gimple_asm_noutputs(assembly); ++number) {
    tree output = gimple_asm_output_op(assembly, number);
    if (strcmp(TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(output))), constraint) == 0 &&
        INTEGRAL_TYPE_P(TREE_TYPE(TREE_VALUE(output))))
      return TREE_VALUE(output);
  }
  return NULL_TREE;
}

// The outputs keep the hooks that `noteAssembly` has given them.
void replaceCycleCounter(gimple_stmt_iterator* position, const gasm* assembly) {
  tree low = outputIn(assembly, "=a");
  tree high = outputIn(assembly, "=d");
  if (strcmp(gimple_asm_string(assembly), "rdtsc") != 0 || gimple_asm_noutputs(assembly) != 2 ||
      gimple_asm_nlabels(assembly) != 0 || low == NULL_TREE || high == NULL_TREE)
    return;
  tree cycles = make_ssa_name(long_long_unsigned_type_node);
  gcall* call = gimple_build_call(runtimeFunction(kCycleCounter), 0);
  gimple_call_set_lhs(call, cycles);
  gimple_set_location(call, gimple_location(assembly));
  gsi_insert_before(position, call, GSI_SAME_STMT);
  const auto assignment = [&](tree output, int shift) {
    tree half = fold_convert(uint32_type_node, fold_build2(RSHIFT_EXPR, TREE_TYPE(cycles), cycles,
                                                           build_int_cst(integer_type_node, shift)));
    return gimple_build_assign(
        output, force_gimple_operand_gsi(position, fold_convert(TREE_TYPE(output), half), true, NULL_TREE,
                                         true, GSI_SAME_STMT));
  };
  gsi_insert_before(position, assignment(low, 0), GSI_SAME_STMT);
  gassign* last = assignment(high, 32);
  unlink_stmt_vdef(gsi_stmt(*position));
  gsi_replace(position, last, false);
}

void noteAssembly(gimple_stmt_iterator* position, const gasm* assembly) {
  const char* text = gimple_asm_string(assembly);
  if (!heddle::mayAccessMemory(text)) return;
  if (heddle::followsRegister(text)) noteAssemblyAccess(position, null_pointer_node, 0, true);
  for (unsigned number = 0; number < gimple_asm_noutputs(assembly); ++number)
    noteOperand(position, TREE_VALUE(gimple_asm_output_op(assembly, number)), true);
  for (unsigned number = 0; number < gimple_asm_ninputs(assembly); ++number)
    noteOperand(position, TREE_VALUE(gimple_asm_input_op(assembly, number)), false);
  replaceCycleCounter(position, assembly);
}

/// A parameter's type gives the size, unless it points to bytes or a mask or an index picks among them.
void noteIntrinsic(gimple_stmt_iterator* position, gcall* call) {
  tree callee = gimple_call_fndecl(call);
  if (callee == NULL_TREE || !fndecl_built_in_p(callee, BUILT_IN_MD)) return;
  const char* name = IDENTIFIER_POINTER(DECL_NAME(callee));
  if (heddle::isCacheHint(name)) return;
  if (strcmp(name, "__builtin_ia32_rdtsc") == 0) {
    gimple_call_set_fndecl(call, runtimeFunction(kCycleCounter));
    return update_stmt(call);
  }
  const bool isSparse = heddle::mentionsAny(name, {"mask", "gather", "scatter"});
  tree parameter = TYPE_ARG_TYPES(TREE_TYPE(callee));
  for (unsigned number = 0; number < gimple_call_num_args(call) && parameter != NULL_TREE;
       ++number, parameter = TREE_CHAIN(parameter)) {
    if (!POINTER_TYPE_P(TREE_VALUE(parameter))) continue;
    tree target = TREE_TYPE(TREE_VALUE(parameter));
    const HOST_WIDE_INT size = int_size_in_bytes(target);
    noteAssemblyAccess(position, unshare_expr(gimple_call_arg(call, number)),
                       isSparse || size == 1 ? 0 : size, !TYPE_READONLY(target));
  }
}

}  // namespace

unsigned addAssemblyHooks(function* compiled) {
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
      if (const auto* assembly = dyn_cast<gasm*>(gsi_stmt(position))) noteAssembly(&position, assembly);
      if (auto* call = dyn_cast<gcall*>(gsi_stmt(position))) noteIntrinsic(&position, call);
    }
  }
  return TODO_update_ssa;
}
