#include "bindings/stock/handles.h"

#include "bindings/runtime/callback.h"
#include "bindings/stock/guards.h"
#include "core/rewrite/driver_scope.h"

namespace ext {

EXT_PRIVATE_MEMBER(rawOperation, py::PyOperation, MlirOperation, operation)
EXT_PRIVATE_MEMBER(ownObject, py::PyOperation, nb::handle, handle)
EXT_PRIVATE_MEMBER(validFlag, py::PyOperation, bool, valid)
EXT_PRIVATE_MEMBER(parentKeepAlive, py::PyOperation, nb::object,
                   parentKeepAlive)

namespace {

/// The handles on one op: mostly one, but stock calls can make any number.
class HandleSet {
public:
  py::PyOperation *front() const { return first; }
  bool empty() const { return !first; }

  void insert(py::PyOperation *handle) {
    if (!first)
      first = handle;
    if (first == handle)
      return;
    if (!others)
      others = std::make_unique<Others>();
    others->insert(handle);
  }

  void erase(py::PyOperation *handle) {
    if (handle == first)
      handle = first = others ? *others->begin() : nullptr;
    if (others && others->erase(handle) && others->empty())
      others.reset();
  }

  void forEach(function_ref<void(py::PyOperation *)> visit) const {
    visit(first);
    if (others)
      llvm::for_each(*others, visit);
  }

private:
  using Others = llvm::SmallPtrSet<py::PyOperation *, 4>;
  py::PyOperation *first = nullptr;
  /// Null rather than empty.
  std::unique_ptr<Others> others;
};

/// LLVM's hash collides on ops that are evenly spaced in memory. This one
/// scatters pages, but keeps the ops of a page together for the cache's sake.
struct OpKey : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(const Operation *op) {
    auto address = uintptr_t(op);
    return ((address >> 12) * 0x9E3779B97F4A7C15 >> 32) + (address >> 6 & 63);
  }
};

/// All of it is guarded by the GIL, and outlives static destructors.
struct Tables {
  DenseMap<Operation *, HandleSet, OpKey> handles;
  /// Detached ops that lost their owner while other ops still used them.
  llvm::SetVector<Operation *> orphans;
  size_t nextOrphanSweep = 64;
  llvm::SmallPtrSet<LazyHandles *, 4> lazy;
  /// The addresses of blocks and arguments that a rewriter erased or moved.
  DenseSet<void *> erased, moved;
};
Tables &tables = *new Tables;

Operation *pointerOf(py::PyOperation &handle) {
  return unwrap(rawOperation(handle));
}

/// Call before `root`, which is in no block, is destroyed.
void prepareToDestroy(Operation *root) {
  root->dropAllReferences();
  // Any use that is left is by an op elsewhere, on which MLIR would abort.
  auto cutOff = [](auto &&definition) {
    for (Operation *user : definition.getUsers())
      invalidateHandles(user);
    definition.dropAllUses();
  };
  forEachOp(root, [&](Operation *op) {
    invalidateHandles(op);
    cutOff(*op);
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        cutOff(block);
        llvm::for_each(block.getArguments(), cutOff);
      }
  });
}

/// Destroys the orphans that `select` picks, users first.
void sweepOrphans(function_ref<bool(Operation *)> select) {
  auto orphans = tables.orphans.takeVector();
  for (Operation *&op : llvm::reverse(orphans)) {
    if (!op->getBlock() && !select(op))
      continue;
    if (!op->getBlock()) {
      prepareToDestroy(op);
      op->destroy();
    }
    op = nullptr;
  }
  for (Operation *op : orphans)
    if (op)
      tables.orphans.insert(op);
  tables.nextOrphanSweep = 2 * tables.orphans.size() + 64;
}

void beforeHandleDies(py::PyOperation &handle) {
  Operation *op = pointerOf(handle);
  if (auto it = tables.handles.find(op); it != tables.handles.end()) {
    it->second.erase(&handle);
    if (it->second.empty())
      tables.handles.erase(it);
  }
  if (!validFlag(handle) || handle.isAttached())
    return;
  // The handle owns the op, and is about to destroy it.
  if (op->getBlock())
    return handle.setInvalid();
  if (op->use_empty())
    return prepareToDestroy(op);
  handle.setInvalid();
  ContextState::of(handle.getContext());
  if (tables.orphans.size() >= tables.nextOrphanSweep)
    sweepOrphans([&](Operation *orphan) {
      return orphan->getContext() == op->getContext() && orphan->use_empty();
    });
  tables.orphans.insert(op);
}

void beforeModuleDies(py::PyModule &module) {
  if (!mlirModuleIsNull(module.get()))
    prepareToDestroy(unwrap(module.get()));
}

void noteBlock(Block *block, DenseSet<void *> &into, DenseSet<void *> &from) {
  auto note = [&](void *address) {
    into.insert(address);
    from.erase(address);
  };
  note(block);
  for (BlockArgument argument : block->getArguments())
    note(argument.getAsOpaquePointer());
}

[[noreturn]] void raiseErased(StringRef what) {
  raise(PyExc_RuntimeError,
        format("this {0} has been erased, and its handle invalidated", what));
}

/// Raises unless the block or argument at `address` is alive. Does not read it.
void checkAlive(py::PyOperationRef &parent, void *address, StringRef what) {
  if (!validFlag(*parent.get())) {
    if (!tables.moved.contains(address))
      raiseErased(what);
    return;
  }
  if (!tables.erased.contains(address))
    return;
  // The address may have been used again since. A successor's handle has the
  // branch as its parent.
  Operation *op = pointerOf(*parent.get());
  if (llvm::is_contained(op->getSuccessors(), address))
    return void(tables.erased.erase(address));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (&block == address ||
          llvm::is_contained(block.getArguments(),
                             Value::getFromOpaquePointer(address))) {
        tables.erased.erase(address);
        return;
      }
  raiseErased(what);
}

void rebind(py::PyOperationRef &parent, Operation *owner) {
  if (owner && (pointerOf(*parent.get()) != owner || !validFlag(*parent.get())))
    reconstruct(parent, handleFor(parent->getContext(), owner));
}

} // namespace

void track(py::PyOperation &handle) {
  if (!validFlag(handle))
    return;
  Operation *op = pointerOf(handle);
  tables.handles[op].insert(&handle);
  if (!tables.orphans.empty() && tables.orphans.remove(op) && !op->getBlock() &&
      handle.isAttached())
    handle.setDetached();
  if (CallbackFrame *frame = CallbackFrame::current())
    frame->wrapped.push_back(op);
}

py::PyOperationRef handleFor(ContextRef &context, Operation *op,
                             nb::handle keepAlive) {
  if (auto it = tables.handles.find(op); it != tables.handles.end()) {
    py::PyOperation *known = it->second.front();
    // A handle left over from an op at the same address is as good as new.
    if (validFlag(*known) && known->getContext().get() == context.get()) {
      if (CallbackFrame *frame = CallbackFrame::current())
        frame->wrapped.push_back(op);
      return known->getRef();
    }
  }
  nb::object object =
      instantiate<py::PyOperation>(stock.operation, context, wrap(op));
  py::PyOperationRef handle(nb::inst_ptr<py::PyOperation>(object), object);
  ownObject(*handle.get()) = object;
  parentKeepAlive(*handle.get()) = nb::borrow(keepAlive);
  track(*handle.get());
  return handle;
}

py::PyOperationRef adopt(ContextRef &context, Operation *op) {
  py::PyOperationRef handle =
      py::PyOperation::createDetached(context, wrap(op));
  track(*handle.get());
  return handle;
}

nb::handle keepAliveOf(py::PyOperation &handle) {
  return parentKeepAlive(handle);
}

void inheritKeepAlive(py::PyOperation &child, py::PyOperation &parent) {
  if (!parentKeepAlive(child))
    parentKeepAlive(child) = parent.isAttached()
                                 ? parentKeepAlive(parent)
                                 : parent.getRef().releaseObject();
}

LazyHandles::LazyHandles(py::PyOperationRef root, std::vector<Operation *> ops)
    : root(std::move(root)), ops(std::move(ops)) {
  tables.lazy.insert(this);
}

LazyHandles::~LazyHandles() { tables.lazy.erase(this); }

py::PyOperationRef LazyHandles::get(size_t index) {
  if (handles.empty())
    return handleFor(root->getContext(), ops[index], root.getObject());
  return nb::inst_ptr<py::PyOperation>(handles[index])->getRef();
}

bool LazyHandles::isErased(size_t index) const {
  return !handles.empty() &&
         !validFlag(*nb::inst_ptr<py::PyOperation>(handles[index]));
}

void LazyHandles::makeAll() {
  while (!tables.lazy.empty()) {
    LazyHandles &list = **tables.lazy.begin();
    tables.lazy.erase(&list);
    std::vector<nb::object> handles;
    for (size_t index = 0; index < list.size(); ++index)
      handles.push_back(list.get(index).releaseObject());
    list.handles = std::move(handles);
  }
}

bool hasHandles() {
  LazyHandles::makeAll();
  return !tables.handles.empty();
}

bool hasHandles(Operation *op) { return tables.handles.contains(op); }

bool isOwnedByHandle(Operation *op) {
  auto it = tables.handles.find(op);
  bool isOwned = false;
  if (it != tables.handles.end())
    it->second.forEach([&](py::PyOperation *handle) {
      isOwned |= validFlag(*handle) && !handle->isAttached();
    });
  return isOwned;
}

void invalidateHandles(Operation *op) {
  LazyHandles::makeAll();
  auto it = tables.handles.find(op);
  if (it == tables.handles.end())
    return;
  it->second.forEach([](py::PyOperation *handle) { handle->setInvalid(); });
  tables.handles.erase(it);
}

void noteArgumentErased(BlockArgument argument) {
  tables.erased.insert(argument.getAsOpaquePointer());
  tables.moved.erase(argument.getAsOpaquePointer());
}

void forgetMovedBlocks() { tables.moved.clear(); }

void destroyOrphans(MLIRContext *context) {
  sweepOrphans([&](Operation *op) { return op->getContext() == context; });
}

bool isValid(py::PyOperation &handle) { return validFlag(handle); }

Operation *live(py::PyOperation &handle) {
  if (!validFlag(handle))
    raiseErased("op");
  return pointerOf(handle);
}

Value live(py::PyValue &handle) {
  py::PyOperationRef &parent = handle.getParentOperation();
  Value value = unwrap(handle.get());
  // Results are laid out just before their op, so this does not read the value.
  auto address = uintptr_t(value.getAsOpaquePointer()),
       op = uintptr_t(pointerOf(*parent.get()));
  if (validFlag(*parent.get()) &&
      op - address == sizeof(detail::InlineOpResult))
    return value;
  if (!validFlag(*parent.get()) ||
      tables.erased.contains(value.getAsOpaquePointer())) {
    bool isResult =
        validFlag(*parent.get()) &&
        llvm::is_contained(pointerOf(*parent.get())->getResults(), value);
    if (!isResult)
      checkAlive(parent, value.getAsOpaquePointer(), "value");
  }
  rebind(parent, ownerOf(value));
  return value;
}

Block *live(py::PyBlock &handle) {
  Block *block = unwrap(handle.get());
  checkAlive(handle.getParentOperation(), block, "block");
  rebind(handle.getParentOperation(), block->getParentOp());
  return block;
}

Region *live(py::PyRegion &region) {
  live(*region.getParentOperation().get());
  return unwrap(region.get());
}

void trackHandles() {
  beforeDealloc<py::PyOperation, beforeHandleDies>(stock.operation);
  beforeDealloc<py::PyModule, beforeModuleDies>(stock.module);

  // A worker that has not needed Python lacks the GIL. What it erases is found
  // when the run ends.
  handleHooks.opErased = [](Operation *op) {
    if (PyGILState_Check())
      invalidateHandles(op);
  };
  handleHooks.blockErased = [](Block *block) {
    if (PyGILState_Check())
      noteBlock(block, tables.erased, tables.moved);
  };
  handleHooks.blockMoved = [](Block *block) {
    if (PyGILState_Check())
      noteBlock(block, tables.moved, tables.erased);
  };
}

} // namespace ext
