#include "bindings/runtime/changes.h"

#include "bindings/runtime/callback.h"

namespace ext {
namespace {

auto &watches = *new DenseMap<Operation *, SmallPtrSet<Watch *, 2>>;
thread_local const UnseenChanges *innermost = nullptr;

} // namespace

Watch::Watch(Operation *op, Extent extent) : op(op), extent(extent) {
  watches[op].insert(this);
  ++count;
}

Watch::~Watch() {
  auto entry = watches.find(op.address());
  entry->second.erase(this);
  if (entry->second.empty())
    watches.erase(entry);
  --count;
}

bool Watch::sawChange() const {
  // A pattern of `mlir.rewrite` is called with no frame of ours.
  return seen != epoch ||
         UnseenChanges::areDirectlyUnder(CallbackFrame::current());
}

void Watch::reset() { seen = epoch; }

void Watch::noteAround(Operation *op, Extent extent) {
  for (; op; op = op->getParentOp())
    if (auto entry = watches.find(op); entry != watches.end())
      for (Watch *watch : entry->second)
        if (extent >= watch->extent)
          watch->seen = 0;
}

UnseenChanges::UnseenChanges()
    : outer(std::exchange(innermost, this)), frame(CallbackFrame::current()) {}

UnseenChanges::~UnseenChanges() {
  innermost = outer;
  Watch::noteAll();
}

bool UnseenChanges::areDirectlyUnder(const CallbackFrame *frame) {
  return innermost && innermost->frame == frame;
}

} // namespace ext
