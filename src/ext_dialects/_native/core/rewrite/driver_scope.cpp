#include "core/rewrite/driver_scope.h"

#include "mlir/Transforms/DialectConversion.h"

namespace ext {

HaltedRegion::HaltedRegion(Region &region, RewriterBase::Listener &driver)
    : region(region) {
  aside.getBlocks().splice(aside.end(), region.getBlocks());
  // This empties the worklist: the driver adds back only ops in its region.
  for (Operation &top : aside.getOps())
    forEachOp(&top, [&](Operation *op) { driver.notifyOperationErased(op); });
}

HaltedRegion::~HaltedRegion() {
  region.getBlocks().splice(region.end(), aside.getBlocks());
}

DriverScope::DriverScope(Kind kind, Operation *root, Region *region)
    : kind(kind), root(root), region(region), counter(root),
      outer(std::exchange(Run::thread().driver, this)) {}

DriverScope::~DriverScope() { Run::thread().driver = outer; }

void DriverScope::runIteration(Region &region, function_ref<void()> execute) {
  // The driver finds nothing to do in the iteration after a halt, and returns.
  std::shared_ptr<HaltedRegion> halted = std::move(Run::thread().halted);
  DriverScope scope(Kind::Greedy, region.getParentOp(), &region);
  execute();
}

void DriverScope::notifyDetached(RewriterBase &rewriter, Operation *root) {
  auto *driver =
      dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener());
  // Out of the region first, or the driver would queue its ops again.
  Block *block = root->getBlock();
  Block::iterator next = std::next(root->getIterator());
  root->remove();
  if (driver)
    forEachOp(root, [&](Operation *op) { driver->notifyOperationErased(op); });
  block->getOperations().insert(next, root);
}

void DriverScope::halt(RewriterBase &rewriter, OperationName root) {
  // An illegal op that no pattern converts makes the driver undo everything.
  if (conversionTarget)
    conversionTarget->addIllegalOp(root);
  std::shared_ptr<HaltedRegion> &halted = Run::thread().halted;
  if (kind != Kind::Greedy || halted)
    return;
  halted = std::make_shared<HaltedRegion>(
      *region, *cast<RewriterBase::Listener>(rewriter.getListener()));
}

} // namespace ext
