#include "explorer/worker/order_sites.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "explorer/reports/terminal/sources.hpp"
#include "explorer/symbols/source_files.hpp"
#include "runtime/host/host.hpp"
#include "runtime/host/order_rewriter.hpp"

namespace heddle {
namespace {

/// These pass their caller's order on. Any other library header chooses its own.
constexpr std::array<std::string_view, 5> kAtomicHeaders = {
    "/atomic", "/bits/atomic_base.h", "/bits/atomic_wait.h", "/stdatomic.h", "/prelude.h"};

AtomicKind atomicKindOf(const Operation& operation) {
  switch (operation.kind) {
    case OpKind::Load: return AtomicKind::Load;
    case OpKind::Store: return AtomicKind::Store;
    case OpKind::Fence: return AtomicKind::Fence;
    default:
      return operation.action == Action::CompareExchange ? AtomicKind::CompareExchange : AtomicKind::Update;
  }
}

class OrderSites {
 public:
  OrderSites(OrderAssignment assignment, Symbols& symbols)
      : assignment_(std::move(assignment)), symbols_(symbols) {}

  void rewrite(Operation& operation, std::uintptr_t pc) {
    const AtomicKind kind = atomicKindOf(operation);
    Call* call = &callAt(pc, operation);
    if (call->chooser == Chooser::Caller) {
      for (const Frame& frame : captureStack()) {
        call = &callAt(frame.pc, operation);
        if (call->chooser != Chooser::Caller) break;
      }
    }
    if (call->chooser != Chooser::Test) return;
    const Orders written{operation.order, operation.failureOrder};
    const auto [entry, isNew] = call->orders.try_emplace({kind, written});
    if (isNew) {
      const OrderSite site{std::filesystem::path(sourcePath(call->where)).lexically_normal(),
                           call->where.line, kind, written};
      entry->second = assignment_.at(site);
      met_.emplace(site, call->where);
    }
    operation.order = entry->second.order;
    operation.failureOrder = entry->second.onFailure;
  }

  [[nodiscard]] const std::map<OrderSite, SourceLine>& met() const { return met_; }

 private:
  /// Who chooses the order at a call instruction.
  enum class Chooser : std::uint8_t { Test, Library, Caller };
  struct Call {
    Chooser chooser = Chooser::Library;
    SourceLine where;
    std::map<std::pair<AtomicKind, Orders>, Orders> orders;  ///< By what was written.
  };

  Call& callAt(std::uintptr_t pc, const Operation& operation) {
    const auto [entry, isNew] = calls_.try_emplace(pc);
    if (isNew && !isGuardOfStatic(operation)) entry->second = describe(pc, operation);
    return entry->second;
  }

  /// The compiler's test of whether a function's `static` is built stands on the user's line.
  bool isGuardOfStatic(const Operation& operation) {
    return operation.kind == OpKind::Load && operation.size == 1 &&
           symbols_.globalName(operation.address).value_or("").find("_ZGV") != std::string::npos;
  }

  Call describe(std::uintptr_t pc, const Operation& operation) {
    Call call;
    for (const SourceLine& line : symbols_.linesAt(pc)) {
      const bool isBoostAtomic = line.file.find("boost/atomic/") != std::string::npos;
      if (!isBoostAtomic &&
          symbols::describeFile(line.file, {line.file, line.directory}).origin == symbols::Origin::User)
        return {line.file.empty() ? Chooser::Library : Chooser::Test, line};
      const auto isIn = [&](std::string_view header) { return line.file.ends_with(header); };
      // Arithmetic on a floating-point atomic starts with a load of the library's own.
      const bool isOwnLoad = operation.kind == OpKind::Load && line.function.ends_with("_flt");
      if (isOwnLoad || !(isBoostAtomic || std::ranges::any_of(kAtomicHeaders, isIn))) return {};
      call.chooser = Chooser::Caller;
    }
    return call;
  }

  OrderAssignment assignment_;
  Symbols& symbols_;
  std::unordered_map<std::uintptr_t, Call> calls_;
  std::map<OrderSite, SourceLine> met_;
};

OrderSites* orderSites = nullptr;

}  // namespace

void imposeOrders(const OrderAssignment& assignment, Symbols& symbols) {
  static OrderSites instance(assignment, symbols);
  orderSites = &instance;
  orderRewriter = [](Operation& operation, std::uintptr_t pc) { orderSites->rewrite(operation, pc); };
}

void addOrderSites(Tally& tally) {
  if (orderSites != nullptr) tally.orderSites = orderSites->met();
}

}  // namespace heddle
