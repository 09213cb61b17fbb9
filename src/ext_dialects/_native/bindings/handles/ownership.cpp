#include "bindings/handles/ownership.h"

#include "bindings/compat/stock_members.h"
#include "core/runtime/outside_uses.h"

namespace ext {

namespace {

struct Orphans {
  llvm::MapVector<Operation *, Pin> ops;
  size_t nextSweep = 64;
};

// Guarded by the GIL. They outlive static destructors.
auto &modules = *new DenseMap<Operation *, Pin>;
auto &orphansByContext = *new DenseMap<MLIRContext *, Orphans>;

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
  if (findOutsideUser(op))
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

void destroyOrphans(py::PyMlirContext &context) {
  auto it = orphansByContext.find(unwrap(context.get()));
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

void dropInnerUses(Operation *op) {
  // A region does so for what is defined in it.
  if (op->getNumRegions() > 1 || !op->use_empty())
    op->dropAllReferences();
}

void checkErasable(ContextRef &context, Operation *op) {
  if (Operation *user =
          ignoringGarbage(context, [&] { return findOutsideUser(op); }))
    refuse(format("cannot erase {0}: {1} still uses it", describe(op),
                  describe(user)));
}

bool hasOutsideUsers(ContextRef &context, Operation *root) {
  return ignoringGarbage(context, [&] { return findOutsideUser(root); });
}

void trackModules() {
  beforeDealloc<py::PyModule, beforeModuleDies>(stock.module);
  beforeDealloc<py::PyMlirContext, destroyOrphans>(stock.context);
}

} // namespace ext
