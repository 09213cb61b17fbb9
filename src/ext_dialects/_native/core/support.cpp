#include "core/support.h"

#include <mutex>
#include <stdexcept>

namespace ext {

std::string substitute(StringRef pattern, ArrayRef<std::string> arguments) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    bool isPlaceholder = pattern[i] == '{' && i + 2 < pattern.size() &&
                         llvm::isDigit(pattern[i + 1]) && pattern[i + 2] == '}';
    if (!isPlaceholder) {
      text += pattern[i];
      continue;
    }
    text += arguments[pattern[i + 1] - '0'];
    i += 2;
  }
  return text;
}

void refuse(const std::string &message) {
  throw std::invalid_argument(message);
}

TypeID internTypeID(StringRef kind, StringRef name) {
  struct Table {
    std::mutex mutex;
    TypeIDAllocator allocator;
    llvm::StringMap<TypeID> ids;
  };
  // Never destroyed: contexts may outlive static destructors.
  static Table &table = *new Table;
  llvm::SmallString<64> key({kind, " ", name});
  std::lock_guard lock(table.mutex);
  auto [entry, isNew] = table.ids.try_emplace(key);
  if (isNew)
    entry->second = table.allocator.allocate();
  return entry->second;
}

std::string counted(size_t count, StringRef noun) {
  return format("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string describe(OperationName name, Location location) {
  if (isa<UnknownLoc>(location))
    return format("'{0}'", name);
  return format("'{0}' at {1}", name, location);
}

void forEachOp(Operation *root, function_ref<void(Operation *)> visit) {
  visit(root);
  // The next op to visit in each block that is under way.
  SmallVector<Operation *, 16> pending;
  auto enter = [&](Operation *op) {
    for (Region &region : llvm::reverse(op->getRegions()))
      for (Block &block : llvm::reverse(region))
        if (!block.empty())
          pending.push_back(&block.front());
  };
  enter(root);
  while (!pending.empty()) {
    Block::iterator it(pending.pop_back_val());
    for (Block::iterator end = it->getBlock()->end(); it != end;) {
      Operation *op = &*it++;
      visit(op);
      if (op->getNumRegions() == 0)
        continue;
      if (it != end)
        pending.push_back(&*it);
      enter(op);
      break;
    }
  }
}

} // namespace ext
