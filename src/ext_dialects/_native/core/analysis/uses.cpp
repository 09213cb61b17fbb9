#include "core/analysis/uses.h"

namespace ext {
namespace {

using Ops = SmallVectorImpl<Operation *>;

/// All that can be reached from `starts`, each after what it leads to.
std::vector<Operation *>
postOrder(ArrayRef<Operation *> starts,
          function_ref<void(Operation *, Ops &)> next) {
  std::vector<Operation *> order;
  DenseSet<Operation *> entered;
  SmallVector<std::pair<Operation *, bool>> stack;
  SmallVector<Operation *> found(starts);
  for (;;) {
    for (Operation *op : llvm::reverse(found))
      if (op)
        stack.emplace_back(op, /*isLeaving=*/false);
    found.clear();
    if (stack.empty())
      return order;
    auto [op, isLeaving] = stack.pop_back_val();
    if (isLeaving) {
      order.push_back(op);
    } else if (entered.insert(op).second) {
      stack.emplace_back(op, true);
      next(op, found);
    }
  }
}

} // namespace

std::vector<Operation *> forwardSlice(ArrayRef<Operation *> starts) {
  std::vector<Operation *> order =
      postOrder(starts, [](Operation *op, Ops &found) {
        llvm::append_range(found, op->getUsers());
        for (Region &region : llvm::reverse(op->getRegions()))
          for (Block &block : llvm::reverse(region))
            for (Operation &inner : llvm::reverse(block))
              found.push_back(&inner);
      });
  std::reverse(order.begin(), order.end());
  return order;
}

Operation *sourceOf(Value value) {
  Operation *owner = value ? ownerOf(value) : nullptr;
  return owner && isa<BlockArgument>(value) &&
                 owner->hasTrait<OpTrait::IsIsolatedFromAbove>()
             ? nullptr
             : owner;
}

std::vector<Operation *> backwardSlice(Operation *start) {
  return postOrder(start, [](Operation *op, Ops &found) {
    forEachOp(op, [&](Operation *user) {
      for (Value operand : user->getOperands())
        if (Operation *source = sourceOf(operand);
            source && (user == op || !op->isAncestor(source)))
          found.push_back(source);
    });
  });
}

void forEachSymbolRef(Operation *op, function_ref<void(SymbolRefAttr)> visit) {
  if (!op->getPropertiesStorage() && op->getAttrs().empty())
    return;
  op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr ref) {
    visit(ref);
    return WalkResult::skip();
  });
}

std::vector<Operation *> findSymbolUsers(Operation *table, StringAttr name,
                                         Operation *root) {
  // How the symbol is spelt in its own table, and in each one around that.
  DenseMap<Operation *, SmallVector<StringAttr>> paths;
  SmallVector<StringAttr> path{name};
  for (; table && path.front(); table = tableAround(table->getParentOp())) {
    paths[table] = path;
    path.insert(path.begin(), table->getAttrOfType<StringAttr>(
                                  SymbolTable::getSymbolAttrName()));
  }
  std::vector<Operation *> users;
  forEachOp(root, [&](Operation *op) {
    auto spelling =
        paths.find(tableAround(op->getParentOp() ? op->getParentOp() : op));
    bool isUser = false;
    if (spelling != paths.end())
      forEachSymbolRef(op, [&](SymbolRefAttr ref) {
        SmallVector<StringAttr> parts{ref.getRootReference()};
        for (FlatSymbolRefAttr nested : ref.getNestedReferences())
          parts.push_back(nested.getAttr());
        ArrayRef<StringAttr> wanted = spelling->second;
        isUser |= ArrayRef(parts).take_front(wanted.size()) == wanted;
      });
    if (isUser)
      users.push_back(op);
  });
  return users;
}

} // namespace ext
