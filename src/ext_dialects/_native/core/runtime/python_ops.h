// The ops that MLIR will have to ask Python about.
//
// A worker cannot call Python itself, and handing over one callback at a time
// is slow. Knowing these ops, the work on them is left to the calling thread
// from the start. Only speed depends on this.
#pragma once

#include "core/support.h"

namespace ext {

class PythonOps {
public:
  enum Asked {
    /// It has a pattern or a fold in Python.
    InRewrites,
    /// It has a verifier or an interface in Python.
    ByAnyPass
  };
  /// No worker may be running.
  void add(StringAttr name, Asked when) { names[when].insert(name); }

  /// Whether few enough of the ops in `root` are asked about by any pass. Null
  /// stands for IR that is not known yet.
  bool areRareIn(Operation *root) const;

  /// Calls `rewrite`, on the calling thread if `root` has such ops.
  void rewriteIn(Operation *root, function_ref<void()> rewrite) const;

private:
  DenseSet<StringAttr> names[2];
};

} // namespace ext
