// Keeps Python's handles on ops, values and blocks from dangling.
//
// A stock handle is a bare pointer. We track the handles that we make or see,
// and invalidate them when their op is erased, so that using one raises.
#pragma once

#include "bindings/stock/classes.h"

namespace ext {

void trackHandles();

/// A tracked handle on `op`. A new one keeps `keepAlive` alive.
py::PyOperationRef handleFor(ContextRef &context, Operation *op,
                             nb::handle keepAlive = {});
/// A tracked handle that owns `op` until it is inserted somewhere.
py::PyOperationRef adopt(ContextRef &context, Operation *op);
void track(py::PyOperation &handle);

/// What keeps the IR around the handle's op alive, if anything.
nb::handle keepAliveOf(py::PyOperation &handle);

/// Makes `child`, which is inside the op of `parent`, keep that IR alive too.
void inheritKeepAlive(py::PyOperation &child, py::PyOperation &parent);

/// Handles on many ops. Keeping thousands alive is slow, so each is made when
/// it is asked for; but all are made before any op anywhere is erased.
class LazyHandles {
public:
  LazyHandles(py::PyOperationRef root, std::vector<Operation *> ops);
  ~LazyHandles();
  LazyHandles(const LazyHandles &) = delete;

  size_t size() const { return ops.size(); }
  bool isErased(size_t index) const;
  py::PyOperationRef get(size_t index);
  static void makeAll();

  py::PyOperationRef root;
  std::vector<nb::object> handles;

private:
  std::vector<Operation *> ops;
};

bool hasHandles();
bool hasHandles(Operation *op);
/// Whether a handle owns `op`, which need not be alive.
bool isOwnedByHandle(Operation *op);
/// Does not read `op`, which may be gone.
void invalidateHandles(Operation *op);

void noteArgumentErased(BlockArgument argument);
/// Call when no driver is running any more.
void forgetMovedBlocks();
/// Destroys the detached ops that were kept only for their users.
void destroyOrphans(MLIRContext *context);

bool isValid(py::PyOperation &handle);

// What a handle points to. Each raises if that has been erased.
Operation *live(py::PyOperation &handle);
Value live(py::PyValue &value);
Block *live(py::PyBlock &block);
Region *live(py::PyRegion &region);

} // namespace ext
