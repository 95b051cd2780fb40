// The hooks of plain accesses of any size, and of the atomic updates that the sanitizer's pass lacks.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstVisitor.h>

#include "runtime/toolchain/clang_plugin/passes.hpp"

namespace heddle {
namespace {

using namespace llvm;

class AccessHooks : public InstVisitor<AccessHooks> {
 public:
  explicit AccessHooks(Function& function) : layout_(function.getParent()->getDataLayout()) {}

  void visitLoadInst(LoadInst& load) {
    if (!load.isAtomic()) add(load, "read", load.getPointerOperand(), sizeOf(load.getType()));
  }

  void visitStoreInst(StoreInst& store) {
    if (store.isAtomic()) return;
    Value* value = store.getValueOperand();
    const MDNode* tag = store.getMetadata(LLVMContext::MD_tbaa);
    if (tag != nullptr && tag->isTBAAVtableAccess() && value->getType()->isPointerTy()) {
      IRBuilder<> builder(&store);
      callHook(builder, "__tsan_vptr_update", {store.getPointerOperand(), value});
    } else {
      add(store, "write", store.getPointerOperand(), sizeOf(value->getType()));
    }
  }

  void visitMemIntrinsic(MemIntrinsic& call) {
    auto* copy = dyn_cast<MemTransferInst>(&call);
    if (const auto* size = dyn_cast<ConstantInt>(call.getLength())) {
      if (copy != nullptr) add(call, "read", copy->getRawSource(), size->getZExtValue());
      add(call, "write", call.getRawDest(), size->getZExtValue());
      return;
    }
    // The runtime watches the library's functions. The optimiser might learn the size, and not call them.
    IRBuilder<> builder(&call);
    Value* source = call.getArgOperand(1);
    callRuntime(
        builder, copy != nullptr ? "memmove" : "memset",
        {call.getRawDest(), copy != nullptr ? source : builder.CreateZExt(source, builder.getInt32Ty()),
         builder.CreateZExt(call.getLength(), builder.getInt64Ty())},
        PointerType::getUnqual(builder.getInt8Ty()));
    call.eraseFromParent();
  }

  /// The code that keeps a coroutine's state in its frame is generated later. Its first word stands for that.
  void visitIntrinsicInst(IntrinsicInst& call) {
    constexpr std::uint64_t kWord = 8;
    switch (call.getIntrinsicID()) {
      case Intrinsic::coro_begin: frame_ = &call; break;
      case Intrinsic::coro_save:
        if (frame_ != nullptr) add(call, "write", frame_, kWord);
        break;
      case Intrinsic::coro_resume:
      case Intrinsic::coro_destroy:
      case Intrinsic::coro_done: add(call, "read", call.getArgOperand(0), kWord); break;
      default: break;
    }
  }

  void visitCallBase(CallBase& call) {
    for (unsigned number = 0; number < call.arg_size(); ++number) {
      if (call.isByValArgument(number))
        add(call, "read", call.getArgOperand(number), sizeOf(call.getParamByValType(number)));
    }
    // The optimiser would drop an unused `new`, which may leak, and an unused `strlen`, which may race.
    call.removeFnAttr(Attribute::Builtin);
    if (call.onlyReadsMemory() && !call.doesNotAccessMemory()) {
      call.removeFnAttr(Attribute::WillReturn);
      if (Function* callee = call.getCalledFunction()) {
        callee->removeFnAttr(Attribute::WillReturn);
        callee->removeFnAttr(Attribute::MustProgress);
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t sizeOf(Type* type) const { return layout_.getTypeStoreSize(type); }

  bool needsHook(const Value* address) {
    if (address->getType()->getPointerAddressSpace() != 0) return false;
    const Value* object = getUnderlyingObject(address);
    if (const auto* global = dyn_cast<GlobalVariable>(object)) {
      // Counters for coverage are not the test's.
      const StringRef name = global->getName();
      return !global->isConstant() && name.find("__llvm_gcov") != 0 && name.find("__profc_") != 0;
    }
    const auto [entry, isNew] = shared_.try_emplace(object, false);
    if (isNew) entry->second = !isPrivate(object);
    return entry->second;
  }

  void add(Instruction& access, const char* kind, Value* address, std::uint64_t size) {
    if (size == 0 || !needsHook(address)) return;
    IRBuilder<> builder(&access);
    if (size <= 16 && isPowerOf2_64(size)) {
      callHook(builder, Twine("__tsan_") + kind + Twine(size), {address});
    } else {
      callHook(builder, Twine("__tsan_") + kind + "_range", {address, builder.getInt64(size)});
    }
  }

  const DataLayout& layout_;
  DenseMap<const Value*, bool> shared_;
  Value* frame_ = nullptr;
};

}  // namespace

void addAccessHooks(Function& function) {
  AccessHooks hooks(function);
  for (Instruction& instruction : make_early_inc_range(instructions(function))) hooks.visit(instruction);
}

void replaceRareUpdates(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    if (update == nullptr) continue;
    const StringRef name = AtomicRMWInst::getOperationName(update->getOperation());
    Type* type = update->getType();
    const unsigned bits = type->getScalarSizeInBits();
    const bool isExtreme = name == "max" || name == "min" || name == "umax" || name == "umin";
    const bool isReal = name == "fadd" || name == "fsub" || name == "fmax" || name == "fmin";
    if (!isExtreme && !(isReal && (type->isFloatTy() || type->isDoubleTy()))) continue;

    IRBuilder<> builder(update);
    Type* word = builder.getIntNTy(bits);
    Value* old =
        callRuntime(builder, "__tsan_atomic" + Twine(bits) + "_fetch_" + name,
                    {update->getPointerOperand(), builder.CreateBitCast(update->getValOperand(), word),
                     builder.getInt32(static_cast<int>(toCABI(update->getOrdering())))},
                    word);
    if (bits < 32) cast<CallInst>(old)->addParamAttr(1, Attribute::ZExt);
    update->replaceAllUsesWith(builder.CreateBitCast(old, type));
    update->eraseFromParent();
  }
}

}  // namespace heddle
