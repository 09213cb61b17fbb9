#include "core/traits/calls.h"

#include "core/runtime/run.h"
#include "core/traits/effects.h"
#include "core/traits/inliner.h"
#include "core/traits/traits.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

/// Attributes may mean anything, unless the op says when it can be inlined.
bool hasOnly(Operation *op, SmallVector<StringRef, 6> attributes) {
  attributes.append({"arg_attrs", "res_attrs", "no_inline"});
  return decidesOnInlining(op) || !hasOtherAttributes(op, attributes);
}

bool hasContents(Operation *op) {
  return llvm::any_of(op->getRegions(),
                      [](Region &region) { return !region.empty(); });
}

/// Whether what the function's body returns is what its calls get.
bool returnsAsDeclared(CallableOpInterface function) {
  Region *body = function.getCallableRegion();
  return isPlainFunction(function) &&
         (!body || llvm::all_of(*body, [&](Block &block) {
           Operation *last = findTerminator(block);
           return !last || !last->hasTrait<OpTrait::ReturnLike>() ||
                  (isPlainReturn(last) &&
                   llvm::equal(last->getOperandTypes(),
                               function.getResultTypes()));
         }));
}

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

CallBarrier::CallBarrier(Operation *root)
    : root(root), outer(std::exchange(Run::thread().barrier, this)) {
  SymbolTableCollection tables;
  DenseMap<Operation *, bool> isDirect;
  auto isTransparent = [&](CallOpInterface call) {
    auto callee = dyn_cast_if_present<CallableOpInterface>(
        call.resolveCallableInTable(&tables));
    if (!callee)
      return isPlainCall(call);
    auto [known, isNew] = isDirect.try_emplace(callee);
    if (isNew)
      known->second = returnsAsDeclared(callee);
    return known->second && isPlainCall(call) &&
           llvm::equal(call.getArgOperands().getTypes(),
                       callee.getArgumentTypes()) &&
           llvm::equal(call->getResultTypes(), callee.getResultTypes());
  };
  forEachOp(root, [&](Operation *op) {
    if (!findState<CallState>(op) || isTransparent(cast<CallOpInterface>(op)))
      return;
    calls.insert(op);
    op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
      Operation *symbol = tables.lookupNearestSymbolFrom(op, name);
      if (symbol && root->isProperAncestor(symbol))
        if (Attribute was = symbol->getAttr("sym_visibility"))
          visibilities.try_emplace(symbol, was);
      return WalkResult::skip();
    });
  });
  for (Operation *symbol : visibilities.keys())
    symbol->setAttr("sym_visibility",
                    StringAttr::get(root->getContext(), "public"));
}

CallBarrier::~CallBarrier() {
  Run::thread().barrier = outer;
  // By a walk, since some may have been erased.
  if (!visibilities.empty())
    forEachOp(root, [&](Operation *op) {
      if (Attribute was = visibilities.lookup(op);
          was && isa<SymbolOpInterface>(op))
        op->setAttr("sym_visibility", was);
    });
}

bool CallBarrier::hides(Operation *call) {
  const CallBarrier *barrier = Run::thread().barrier;
  return barrier && barrier->calls.contains(call);
}

} // namespace ext
