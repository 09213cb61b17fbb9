#include "bindings/handles/handles.h"

#include "bindings/compat/stock_members.h"
#include "bindings/handles/ownership.h"

#include <atomic>
#include <mutex>

namespace ext {

namespace {

/// The handles on one op, and the blocks and arguments that were reached
/// through them. There is mostly one of each, which needs no allocation.
class Record {
public:
  explicit Record(Operation *op) : pin(op) {}

  bool isErased() const { return pin.isErased(); }
  /// Null if there is none left.
  py::PyOperation *front() const { return first; }

  void insert(py::PyOperation *handle) {
    if (!first)
      first = handle;
    else if (first != handle)
      getRest().handles.insert(handle);
  }

  void erase(py::PyOperation *handle) {
    if (handle == first)
      first = rest && !rest->handles.empty() ? rest->handles.pop_back_val()
                                             : nullptr;
    else if (rest)
      rest->handles.remove(handle);
  }

  void forEach(function_ref<void(py::PyOperation &)> visit) const {
    visit(*first);
    if (rest)
      rest->handles.forEach(visit);
  }

  template <typename Part> void pinPart(Part part, const void *address) {
    if (!firstPart)
      firstPart = Pin(part);
    else if (!firstPart.isOn(address))
      getRest().parts.try_emplace(address, part);
  }

private:
  /// A set from which any item, and the last, can be taken in constant time.
  class Handles {
  public:
    bool empty() const { return items.empty(); }
    void insert(py::PyOperation *handle) {
      if (positions.try_emplace(handle, items.size()).second)
        items.push_back(handle);
    }
    void remove(py::PyOperation *handle) {
      auto it = positions.find(handle);
      if (it == positions.end())
        return;
      unsigned position = it->second;
      positions[items[position] = items.back()] = position;
      positions.erase(handle);
      items.pop_back();
    }
    py::PyOperation *pop_back_val() {
      positions.erase(items.back());
      return items.pop_back_val();
    }
    void forEach(function_ref<void(py::PyOperation &)> visit) const {
      llvm::for_each(llvm::make_pointee_range(items), visit);
    }

  private:
    SmallVector<py::PyOperation *, 2> items;
    llvm::SmallDenseMap<py::PyOperation *, unsigned, 4> positions;
  };

  struct Rest {
    Handles handles;
    llvm::SmallDenseMap<const void *, Pin, 4> parts;
  };
  Rest &getRest() { return *(rest ? rest : rest = std::make_unique<Rest>()); }

  Pin pin, firstPart;
  py::PyOperation *first = nullptr;
  std::unique_ptr<Rest> rest;
};

/// LLVM's hash collides on ops that are evenly spaced in memory. This one
/// scatters pages, but keeps the ops of a page together for the cache's sake.
struct OpKey : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(const Operation *op) {
    auto address = uintptr_t(op);
    return ((address >> 12) * 0x9E3779B97F4A7C15 >> 32) + (address >> 6 & 63);
  }
};

/// Guarded by the GIL. It outlives static destructors.
auto &records = *new DenseMap<Operation *, Record, OpKey>;

/// Ops that were destroyed by workers, which may not read `records`.
struct Backlog {
  std::mutex mutex;
  std::vector<Operation *> ops;
};
Backlog &backlog = *new Backlog;
std::atomic<bool> hasBacklog = false;

Record &recordOf(py::PyOperation &handle) {
  Operation *op = addressOf(handle);
  Record &record = records.try_emplace(op, op).first->second;
  record.insert(&handle);
  return record;
}

void track(py::PyOperation &handle) {
  if (addressOf(handle) && recordOf(handle).isErased())
    handle.setInvalid();
}

void invalidateHandles(Operation *op) {
  if (auto it = records.find(op); it != records.end() && it->second.isErased())
    it->second.forEach([](py::PyOperation &handle) { handle.setInvalid(); });
}

void onOpErased(Operation *op) {
  if (PyGILState_Check())
    return invalidateHandles(op);
  // A Python thread that has let go of the GIL, as a call through ctypes does.
  if (PyGILState_GetThisThreadState()) {
    nb::gil_scoped_acquire gil;
    return invalidateHandles(op);
  }
  std::lock_guard lock(backlog.mutex);
  backlog.ops.push_back(op);
  hasBacklog.store(true, std::memory_order_release);
}

void trackIfOperation(PyObject *object) {
  if (Py_TYPE(object) == stock.operation)
    track(*nb::inst_ptr<py::PyOperation>(object));
}

void beforeHandleDies(py::PyOperation &handle) {
  Operation *op = addressOf(handle);
  if (auto it = records.find(op); it != records.end()) {
    it->second.erase(&handle);
    if (!it->second.front())
      records.erase(it);
  }
  if (!validFlag(handle) || handle.isAttached())
    return;
  handle.setInvalid();
  disown(handle.getContext(), op);
}

/// Keeps `parent` on the op around a block or an argument, which may move.
template <typename Part>
void follow(py::PyOperationRef &parent, Part part, const void *address,
            Block *block) {
  Operation *owner = block->getParentOp();
  if (!owner || owner == addressOf(*parent.get()))
    return;
  py::PyOperationRef handle =
      handleFor(parent->getContext(), owner, parentKeepAlive(*parent.get()));
  recordOf(*handle.get()).pinPart(part, address);
  reconstruct(parent, std::move(handle));
}

/// A conversion takes a block out of its op before it replaces the arguments.
template <typename Part>
void checkPart(py::PyOperationRef &parent, Part part, const void *address,
               Block *block, StringRef what) {
  follow(parent, part, address, block);
  if (!validFlag(*parent.get()) && block->getParentOp())
    raiseErased(what);
}

/// Raises unless it is safe to read the block or value at `address`.
void checkReadable(py::PyOperationRef &parent, const void *address,
                   StringRef what) {
  Pin::State state = Pin::stateOf(address);
  if (state == Pin::Erased ||
      (state == Pin::Unpinned && !validFlag(*parent.get())))
    raiseErased(what);
}

} // namespace

py::PyOperationRef newHandle(ContextRef &context, Operation *op,
                             nb::handle keepAlive) {
  nb::object object =
      instantiate<py::PyOperation>(stock.operation, context, wrap(op));
  auto *handle = nb::inst_ptr<py::PyOperation>(object);
  ownObject(*handle) = object;
  parentKeepAlive(*handle) = nb::borrow(keepAlive);
  track(*handle);
  return {handle, std::move(object)};
}

py::PyOperationRef handleFor(ContextRef &context, Operation *op,
                             nb::handle keepAlive) {
  auto it = records.find(op);
  return it != records.end() && validFlag(*it->second.front())
             ? it->second.front()->getRef()
             : newHandle(context, op, keepAlive);
}

py::PyOperationRef adopt(ContextRef &context, Operation *op) {
  py::PyOperationRef handle = newHandle(context, op);
  handle->setDetached();
  return handle;
}

void pin(py::PyValue &handle) {
  auto argument = dyn_cast<BlockArgument>(unwrap(handle.get()));
  if (argument)
    recordOf(*handle.getParentOperation().get())
        .pinPart(argument, argument.getAsOpaquePointer());
}

void pin(py::PyBlock &handle) {
  Block *block = unwrap(handle.get());
  // The stock handle on a successor holds the branch.
  follow(handle.getParentOperation(), block, block, block);
  recordOf(*handle.getParentOperation().get()).pinPart(block, block);
}

nb::handle keepAliveOf(py::PyOperation &handle) {
  return parentKeepAlive(handle);
}

nb::handle keepAliveWithin(py::PyOperation &parent) {
  return parent.isAttached() ? parentKeepAlive(parent) : ownObject(parent);
}

void forEachHandle(Operation *op, function_ref<void(py::PyOperation &)> visit) {
  if (auto it = records.find(op); it != records.end())
    it->second.forEach([&](py::PyOperation &handle) {
      if (validFlag(handle))
        visit(handle);
    });
}

void catchUpWithErasures() {
  if (!hasBacklog.load(std::memory_order_acquire))
    return;
  std::lock_guard lock(backlog.mutex);
  llvm::for_each(std::exchange(backlog.ops, {}), invalidateHandles);
  hasBacklog = false;
}

Operation *addressOf(py::PyOperation &handle) {
  return unwrap(rawOperation(handle));
}

bool isValid(py::PyOperation &handle) { return validFlag(handle); }

void raiseErased(StringRef what) {
  // In the words of the stock bindings, which check ops themselves.
  raise(PyExc_RuntimeError, format("the {0} has been invalidated", what));
}

Operation *live(py::PyOperation &handle) {
  if (!validFlag(handle))
    raiseErased("operation");
  return addressOf(handle);
}

Value live(py::PyValue &handle) {
  py::PyOperationRef &parent = handle.getParentOperation();
  Value value = unwrap(handle.get());
  bool isValid = validFlag(*parent.get());
  if (isValid && isa<OpResult>(value))
    return value;
  checkReadable(parent, value.getAsOpaquePointer(), "value");
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    raiseErased("value");
  checkPart(parent, argument, value.getAsOpaquePointer(), argument.getOwner(),
            "value");
  return value;
}

Block *live(py::PyOperationRef &parent, MlirBlock handle) {
  Block *block = unwrap(handle);
  checkReadable(parent, block, "block");
  checkPart(parent, block, block, block, "block");
  return block;
}

Block *live(py::PyBlock &handle) {
  return live(handle.getParentOperation(), handle.get());
}

Region *live(py::PyRegion &region) {
  live(*region.getParentOperation().get());
  return unwrap(region.get());
}

void trackHandles() {
  if (!watchErasures(onOpErased) || !afterStockConstruction(trackIfOperation))
    raise(PyExc_ImportError, "this build of MLIR does not let handles on "
                             "erased IR be detected");
  beforeDealloc<py::PyOperation, beforeHandleDies>(stock.operation);
}

} // namespace ext
