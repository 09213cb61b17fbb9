// Keeps affine-loop-fusion from aborting. Once two loops share a memref, it
// takes each access in them for a load or a store of the affine or memref
// dialect.
#include "core/ir/op_definition.h"
#include "core/runtime/pass_hooks.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ext {
namespace {

bool isLoop(Operation *op) {
  return op->getName().getStringRef() == "affine.for";
}

bool accessesMemory(Operation *op) {
  if (isa<MemoryEffectOpInterface>(op))
    return hasEffect<MemoryEffects::Read>(op) ||
           hasEffect<MemoryEffects::Write>(op);
  return !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>);
}

/// One of our accesses in a loop of `block` that shares a memref with another.
Operation *findObstacle(Block &block) {
  struct Loop {
    Operation *loop, *access;
  };
  DenseMap<Value, Loop> lastUser;
  Operation *found = nullptr;
  for (Operation *loop :
       llvm::make_filter_range(llvm::make_pointer_range(block), isLoop)) {
    Operation *access = nullptr;
    SmallVector<Value> memrefs;
    forEachOp(loop, [&](Operation *op) {
      if (!access && DynamicOpDefinition::lookup(op) && accessesMemory(op))
        access = op;
      llvm::copy_if(
          op->getOperands(), std::back_inserter(memrefs),
          [](Value value) { return isa<MemRefType>(value.getType()); });
    });
    for (Value memref : memrefs)
      if (Loop other = std::exchange(lastUser[memref], {loop, access});
          !found && other.loop && other.loop != loop)
        found = access ? access : other.access;
  }
  return found;
}

PassHook fusing({"affine-loop-fusion"}, [](Operation *root) {
  Operation *obstacle = nullptr;
  forEachOp(root, [&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        obstacle = obstacle ? obstacle : findObstacle(block);
  });
  if (obstacle)
    return format("it cannot analyze the memory access of {0}; lower that to "
                  "the affine or memref dialect first",
                  describe(obstacle));
  return std::string();
});

} // namespace
} // namespace ext
