// A place in a list of ops or blocks that Python may change meanwhile.
#pragma once

#include "bindings/stock/handles.h"

namespace ext {

[[noreturn]] inline void raiseLostPlace(StringRef items) {
  raise(PyExc_RuntimeError, format("the {0} that this loop was at have been "
                                   "erased; loop over a list of them instead",
                                   items));
}

/// Like the stock iterators, it looks one item ahead, so the current one may be
/// erased or moved. If the next one goes, it carries on from the current one.
template <typename Item> class Cursor {
public:
  Cursor() = default;
  explicit Cursor(llvm::iplist<Item> &list)
      : next(list.empty() ? nullptr : &list.front()) {}

  /// Null at the end.
  Item *step() {
    if (next.address() && !isInList(next.get())) {
      if (!isInList(last.get()))
        raiseLostPlace(std::is_same_v<Item, Block> ? "blocks" : "ops");
      next = last.get()->getNextNode();
    }
    Item *item = next.address();
    last = std::exchange(next, item ? item->getNextNode() : nullptr);
    return item;
  }

private:
  static bool isInList(Operation *op) { return op && op->getBlock(); }
  static bool isInList(Block *block) { return block && block->getParent(); }

  Pinned<Item> last, next;
};

} // namespace ext
