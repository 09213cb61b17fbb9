#include "bindings/stock/ownership.h"

#include "bindings/runtime/context_state.h"
#include "mlir/IR/SymbolTable.h"

namespace ext {

using LiveModules =
    DenseMap<const void *, std::pair<nb::handle, py::PyModule *>>;
EXT_PRIVATE_MEMBER(liveModules, py::PyMlirContext, LiveModules, liveModules)

namespace {

struct Orphans {
  llvm::MapVector<Operation *, Pin> ops;
  size_t nextSweep = 64;
};

// Guarded by the GIL. They outlive static destructors.
auto &modules = *new DenseMap<Operation *, Pin>;
auto &orphansByContext = *new DenseMap<MLIRContext *, Orphans>;

/// An op outside `root` that uses a value or a block in it, of the blocks that
/// `select` picks. Null if there is none.
Operation *findOutsideUser(Operation *root,
                           function_ref<bool(Block &)> select = nullptr) {
  Operation *found = nullptr;
  forEachOp(root, [&](Operation *owner) {
    for (Region &region : owner->getRegions())
      for (Block &block : region) {
        if (found || (select && !select(block)))
          continue;
        auto check = [&](auto &&definition) {
          for (Operation *user : definition.getUsers())
            if (user->getBlock() != &block && !root->isAncestor(user))
              found = user;
        };
        check(block);
        llvm::for_each(block.getArguments(), check);
        for (Operation &op : block)
          llvm::for_each(op.getResults(), check);
      }
  });
  return found;
}

Operation *findUser(Operation *root) {
  for (Operation *user : root->getUsers())
    if (!root->isAncestor(user))
      return user;
  return root->getNumRegions() ? findOutsideUser(root) : nullptr;
}

/// Gives `op` to an owner, or destroys it. False if it has users instead.
bool settle(Operation *op) {
  if (op->getBlock() || modules.contains(op))
    return true;
  py::PyOperation *heir = nullptr;
  forEachHandle(op, [&](py::PyOperation &handle) {
    if (!heir || heir->isAttached())
      heir = &handle;
  });
  if (heir && heir->isAttached())
    heir->setDetached();
  if (heir)
    return true;
  if (findUser(op))
    return false;
  dropInnerUses(op);
  op->destroy();
  return true;
}

/// Returns whether there are fewer orphans than before.
bool sweepOrphans(MLIRContext *context) {
  auto it = orphansByContext.find(context);
  if (it == orphansByContext.end())
    return false;
  Orphans &orphans = it->second;
  auto all = orphans.ops.takeVector();
  // A user was mostly let go of after what it uses.
  for (auto &[op, pin] : llvm::reverse(all))
    if (pin.isErased() || settle(op))
      op = nullptr;
  for (auto &entry : all)
    if (entry.first)
      orphans.ops.insert(std::move(entry));
  orphans.nextSweep = 2 * orphans.ops.size() + 64;
  return orphans.ops.size() < all.size();
}

/// What `find` gives once the orphans that nothing needs are gone.
Operation *ignoringGarbage(ContextRef &context,
                           function_ref<Operation *()> find) {
  Operation *user = find();
  while (user && sweepOrphans(unwrapContext(context)))
    user = find();
  return user;
}

Operation *addressOf(py::PyModule &module) {
  return static_cast<Operation *>(const_cast<void *>(module.get().ptr));
}

/// Takes the op from the stock destructor, which would destroy it regardless.
void beforeModuleDies(py::PyModule &module) {
  Operation *op = addressOf(module);
  if (!op)
    return;
  LiveModules &known = liveModules(*module.getContext().get());
  known.erase(op);
  known.try_emplace(nullptr);
  module.clearMlirModule();

  bool isErased = modules.lookup(op).isErased();
  modules.erase(op);
  if (!isErased)
    disown(module.getContext(), op);
}

/// Whether passes leave the block in place, whatever they do to its ops.
bool isLasting(Block &block, Operation *root) {
  Operation *owner = block.getParentOp();
  auto symbol = dyn_cast<SymbolOpInterface>(owner);
  return block.isEntryBlock() &&
         (owner == root ||
          (symbol && symbol.isPublic() && isLasting(*owner->getBlock(), root)));
}

} // namespace

void pin(py::PyModule &module) {
  modules.try_emplace(addressOf(module), addressOf(module));
}

Operation *live(py::PyModule &module) {
  Operation *op = addressOf(module);
  auto it = modules.find(op);
  if (!op || (it != modules.end() && it->second.isErased()))
    raiseErased("module");
  return op;
}

void disown(ContextRef &context, Operation *op) {
  if (settle(op))
    return;
  // Its state destroys the orphans that are left when the context dies.
  ContextState::of(context);
  Orphans &orphans = orphansByContext[op->getContext()];
  orphans.ops.try_emplace(op, op);
  if (orphans.ops.size() >= orphans.nextSweep)
    sweepOrphans(unwrapContext(context));
}

void adoptIfOrphan(py::PyOperation &handle) {
  Operation *op = live(handle);
  auto it = orphansByContext.find(op->getContext());
  if (handle.isAttached() && !op->getBlock() && it != orphansByContext.end() &&
      it->second.ops.contains(op))
    handle.setDetached();
}

void destroyOrphans(MLIRContext *context) {
  auto it = orphansByContext.find(context);
  if (it == orphansByContext.end())
    return;
  auto orphans = it->second.ops.takeVector();
  orphansByContext.erase(it);
  llvm::erase_if(orphans, [](auto &entry) {
    return entry.second.isErased() || entry.first->getBlock();
  });
  for (Operation *op : llvm::make_first_range(orphans))
    op->dropAllReferences();
  for (Operation *op : llvm::make_first_range(orphans)) {
    // IR that was leaked may still use it.
    op->dropAllDefinedValueUses();
    op->destroy();
  }
}

void dropInnerUses(Operation *op) {
  // A region does so for what is defined in it.
  if (op->getNumRegions() > 1 || !op->use_empty())
    op->dropAllReferences();
}

void checkErasable(ContextRef &context, Operation *op) {
  if (Operation *user = ignoringGarbage(context, [&] { return findUser(op); }))
    refuse(format("cannot erase {0}: {1} still uses it", describe(op),
                  describe(user)));
}

void checkSelfContained(ContextRef &context, Operation *root) {
  if (Operation *user = ignoringGarbage(context, [&] {
        return findOutsideUser(
            root, [&](Block &block) { return !isLasting(block, root); });
      }))
    refuse(format("cannot run passes or patterns on {0}: {1} is not in it, but "
                  "uses a value that they may delete; insert or erase that op "
                  "first",
                  describe(root), describe(user)));
}

void trackModules() {
  beforeDealloc<py::PyModule, beforeModuleDies>(stock.module);
}

} // namespace ext
