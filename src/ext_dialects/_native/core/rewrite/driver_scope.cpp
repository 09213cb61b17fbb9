#include "core/rewrite/driver_scope.h"

#include "mlir/Transforms/DialectConversion.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {

HandleHooks handleHooks;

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

struct DriverScope::Observer : RewriterBase::ForwardingListener {
  Observer(RewriterBase &rewriter)
      : ForwardingListener(rewriter.getListener()), rewriter(rewriter),
        driver(rewriter.getListener()) {
    rewriter.setListener(this);
  }
  void notifyOperationErased(Operation *op) override {
    ForwardingListener::notifyOperationErased(op);
    handleHooks.opErased(op);
  }
  void notifyBlockErased(Block *block) override {
    ForwardingListener::notifyBlockErased(block);
    handleHooks.blockErased(block);
  }
  void notifyBlockInserted(Block *block, Region *previous,
                           Region::iterator position) override {
    if (previous)
      handleHooks.blockMoved(block);
    ForwardingListener::notifyBlockInserted(block, previous, position);
  }

  RewriterBase &rewriter;
  OpBuilder::Listener *driver;
};

DriverScope::DriverScope(Kind kind, Operation *root, Region *region)
    : kind(kind), root(root), region(region), counter(root),
      outer(std::exchange(Run::thread().driver, this)) {}

DriverScope::~DriverScope() { Run::thread().driver = outer; }

void DriverScope::runIteration(Region &region, function_ref<void()> execute) {
  // The driver finds nothing to do in the iteration after a halt, and returns.
  std::shared_ptr<HaltedRegion> halted = std::move(Run::thread().halted);
  DriverScope scope(Kind::Greedy, region.getParentOp(), &region);
  execute();
  scope.stopObserving();
}

void DriverScope::beginPattern(RewriterBase &rewriter) {
  observed = &rewriter;
  if (!observesDriver)
    observer = std::make_unique<Observer>(rewriter);
}

void DriverScope::endPattern() {
  if (!observesDriver)
    stopObserving();
}

void DriverScope::keepObserving() {
  if (observed && kind == Kind::Greedy && !std::exchange(observesDriver, true))
    observer = std::make_unique<Observer>(*observed);
}

void DriverScope::stopObserving() {
  if (observer)
    observer->rewriter.setListener(observer->driver);
  observer.reset();
}

void DriverScope::notifyDetached(Operation *root) {
  auto *driver = dyn_cast_if_present<RewriterBase::Listener>(observer->driver);
  // Out of the region first, or the driver would queue its ops again.
  Block *block = root->getBlock();
  Block::iterator next = std::next(root->getIterator());
  root->remove();
  llvm::SaveAndRestore keepHandles(isDetaching, true);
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
  OpBuilder::Listener *driver =
      observer ? observer->driver : rewriter.getListener();
  halted = std::make_shared<HaltedRegion>(
      *region, *cast<RewriterBase::Listener>(driver));
}

} // namespace ext
