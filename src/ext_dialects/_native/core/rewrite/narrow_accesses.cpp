// The pinned build of MLIR aborts when it lowers a load or a store of less than
// a byte, other than `i4`, and buffer deallocation makes those of `i1`. LLVM
// gives such an element a whole byte, so the access is made one of `i8` first.
#include "core/runtime/pass_hooks.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/DialectConversion.h"

namespace ext {
namespace {

/// Gives the element type if it had to change.
template <typename Access>
IntegerType viewAsBytes(OpBuilder &builder, Access op) {
  auto type = dyn_cast<IntegerType>(op.getMemRefType().getElementType());
  if (!type || !type.isSignless() || type.getWidth() >= 8 ||
      type.getWidth() == 4)
    return {};
  op.getMemrefMutable().assign(
      UnrealizedConversionCastOp::create(
          builder, op.getLoc(), op.getMemRefType().clone(builder.getI8Type()),
          op.getMemref())
          .getResult(0));
  return type;
}

bool widen(Operation *op) {
  OpBuilder builder(op);
  if (auto store = dyn_cast<memref::StoreOp>(op);
      store && viewAsBytes(builder, store)) {
    store.getValueMutable().assign(LLVM::ZExtOp::create(
        builder, op->getLoc(), builder.getI8Type(), store.getValue()));
    return true;
  }
  auto load = dyn_cast<memref::LoadOp>(op);
  IntegerType type = load ? viewAsBytes(builder, load) : IntegerType();
  if (!type)
    return false;
  load.getResult().setType(builder.getI8Type());
  builder.setInsertionPointAfter(op);
  auto narrow = LLVM::TruncOp::create(builder, op->getLoc(), type, load);
  load.getResult().replaceAllUsesExcept(narrow, narrow);
  return true;
}

void lowerWidened(Operation *root, function_ref<void()> proceed) {
  SmallVector<Operation *> accesses;
  forEachOp(root, [&](Operation *op) {
    if (isa<memref::LoadOp, memref::StoreOp>(op))
      accesses.push_back(op);
  });
  bool hasCasts = llvm::count_if(accesses, widen);
  proceed();
  if (!hasCasts)
    return;
  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
}

PassHook widening({"convert-to-llvm", "finalize-memref-to-llvm"}, lowerWidened);

} // namespace
} // namespace ext
