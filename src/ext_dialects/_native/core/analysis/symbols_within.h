// Finding what the calls in an op call, without looking outside it.
#pragma once

#include "core/analysis/uses.h"

namespace ext {

/// An analysis of one function would otherwise read the whole module's symbols,
/// which need not be valid.
class SymbolsWithin : public SymbolTableCollection {
public:
  explicit SymbolsWithin(Operation *root) : root(root) {}

  using SymbolTableCollection::lookupNearestSymbolFrom;
  Operation *lookupNearestSymbolFrom(Operation *from,
                                     SymbolRefAttr name) override {
    return hidden.contains(from) ? nullptr : find(from, name);
  }

  /// Whether hidden or not.
  Operation *find(Operation *from, SymbolRefAttr name) {
    Operation *table = tableAround(from);
    return table && root->isAncestor(table) ? lookupSymbolIn(table, name)
                                            : nullptr;
  }

  /// Calls whose callee is not to be found.
  DenseSet<Operation *> hidden;

private:
  Operation *root;
};

} // namespace ext
