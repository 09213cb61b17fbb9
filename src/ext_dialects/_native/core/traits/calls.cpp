#include "core/traits/calls.h"

#include "core/runtime/pass_hooks.h"
#include "core/runtime/run.h"
#include "core/runtime/runtime.h"
#include "core/traits/effects.h"
#include "core/traits/inliner.h"
#include "core/traits/traits.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

/// Attributes may mean anything, unless the op says that it can be inlined.
bool hasOnly(Operation *op, SmallVector<StringRef, 6> attributes) {
  attributes.append({"arg_attrs", "res_attrs", "no_inline"});
  return !hasOtherAttributes(op, attributes) || allowsInlining(op);
}

/// Before the callee's name of a stock call, while it is hidden.
constexpr StringLiteral hiddenPrefix = "\x01hidden ";

FlatSymbolRefAttr findStockCallee(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  return call && !DynamicOpDefinition::lookup(op)
             ? dyn_cast_if_present<FlatSymbolRefAttr>(
                   dyn_cast_if_present<SymbolRefAttr>(
                       call.getCallableForCallee()))
             : FlatSymbolRefAttr();
}

void renameCallee(Operation *call, const Twine &name) {
  cast<CallOpInterface>(call).setCalleeFromCallable(
      FlatSymbolRefAttr::get(StringAttr::get(call->getContext(), name)));
}

/// Whether what the function's body returns is what its calls get.
bool returnsAsDeclared(CallableOpInterface function) {
  Region *body = function.getCallableRegion();
  return isPlainFunction(function) &&
         (!body || llvm::all_of(*body, [&](Block &block) {
           Operation *last = findTerminator(block);
           return !last || !last->hasTrait<OpTrait::ReturnLike>() ||
                  (!DynamicOpDefinition::lookup(last) &&
                   !DynamicOpDefinition::lookup(function)) ||
                  (isPlainReturn(last) &&
                   llvm::equal(last->getOperandTypes(),
                               function.getResultTypes()));
         }));
}

/// The stock passes that carry facts across calls. They fold every op.
PassHook solving(
    {"sccp", "remove-dead-values", "int-range-optimizations",
     "arith-int-range-narrowing", "arith-unsigned-when-equivalent"},
    [](Operation *root, function_ref<void()> proceed) {
      CallBarrier barrier(root);
      Runtime::get(root->getContext())->pythonOps.rewriteIn(root, proceed);
    });

} // namespace

bool isPlainCall(Operation *op) {
  const auto *state = findState<CallState>(op);
  if (!state)
    return true;
  bool isDirect = state->callee->kind == FieldKind::Attribute;
  return op->getNumOperands() ==
             getOperands(op, state->arguments).size() + !isDirect &&
         !hasContents(op) &&
         hasOnly(op, {isDirect ? state->callee->attrName.strref() : ""});
}

bool isPlainFunction(Operation *function) {
  return hasOnly(function, {"sym_name", "sym_visibility", "function_type"});
}

bool isPlainReturn(Operation *terminator) {
  return !DynamicOpDefinition::lookup(terminator) ||
         (!hasContents(terminator) && !declaresEffects(terminator) &&
          hasOnly(terminator, {}));
}

DenseSet<Operation *> findOpaqueCalls(Operation *root) {
  SymbolTableCollection tables;
  DenseSet<Operation *> indirect, calls;
  forEachOp(root, [&](Operation *op) {
    if (auto function = dyn_cast<CallableOpInterface>(op);
        function && !returnsAsDeclared(function))
      indirect.insert(op);
  });
  auto isTransparent = [&](CallOpInterface call) {
    auto callee = dyn_cast_if_present<CallableOpInterface>(
        call.resolveCallableInTable(&tables));
    if (!callee)
      return isPlainCall(call);
    return !indirect.contains(callee) && isPlainCall(call) &&
           llvm::equal(call.getArgOperands().getTypes(),
                       callee.getArgumentTypes()) &&
           llvm::equal(call->getResultTypes(), callee.getResultTypes());
  };
  forEachOp(root, [&](Operation *op) {
    if ((findState<CallState>(op) ||
         (!indirect.empty() && findStockCallee(op))) &&
        !isTransparent(cast<CallOpInterface>(op)))
      calls.insert(op);
  });
  return calls;
}

CallBarrier::CallBarrier(Operation *root)
    : root(root), calls(findOpaqueCalls(root)),
      outer(std::exchange(Run::thread().barrier, this)) {
  SymbolTableCollection tables;
  for (Operation *op : calls) {
    op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
      Operation *symbol = tables.lookupNearestSymbolFrom(op, name);
      if (symbol && root->isProperAncestor(symbol))
        if (Attribute was = symbol->getAttr("sym_visibility"))
          visibilities.try_emplace(symbol, was);
      return WalkResult::skip();
    });
    if (FlatSymbolRefAttr callee = findStockCallee(op))
      renameCallee(op, hiddenPrefix + callee.getValue());
  }
  for (Operation *symbol : visibilities.keys())
    symbol->setAttr("sym_visibility",
                    StringAttr::get(root->getContext(), "public"));
}

CallBarrier::~CallBarrier() {
  Run::thread().barrier = outer;
  // By a walk, since some may have been erased.
  if (!calls.empty())
    forEachOp(root, [&](Operation *op) {
      if (Attribute was = visibilities.lookup(op);
          was && isa<SymbolOpInterface>(op))
        op->setAttr("sym_visibility", was);
      if (FlatSymbolRefAttr callee = findStockCallee(op);
          callee && callee.getValue().starts_with(hiddenPrefix))
        renameCallee(op, callee.getValue().drop_front(hiddenPrefix.size()));
    });
}

bool CallBarrier::hides(Operation *call) {
  const CallBarrier *barrier = Run::thread().barrier;
  return barrier && barrier->calls.contains(call);
}

} // namespace ext
