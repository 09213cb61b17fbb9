// Keeps handles right across changes of which the interpreter is not told.
#pragma once

#include "core/compat/pin.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace ext {

/// When destroyed, takes out of all handles what has been erased in `root`
/// since it was made. Needs the GIL.
class UntrackedChanges {
public:
  /// `lost` comes to describe an erased op that a loop has yet to visit.
  UntrackedChanges(transform::TransformState &state, Operation *root,
                   std::string &lost);
  ~UntrackedChanges();
  UntrackedChanges(const UntrackedChanges &) = delete;

private:
  transform::TransformState &state;
  std::string &lost;
  DenseMap<Operation *, Pin> ops;
  DenseMap<Value, Pin> values;
  SmallVector<std::pair<Pin, std::string>, 0> pending;
};

} // namespace ext
