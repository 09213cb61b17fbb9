// MLIR's liveness, made safe to ask and right across regions.
#pragma once

#include "mlir/Analysis/Liveness.h"

#include "core/support.h"

namespace ext {

/// The liveness of all that is in an op, which is computed when first needed.
class LazyLiveness {
public:
  explicit LazyLiveness(Operation *scope) : scope(scope) {}

  const LivenessBlockInfo &of(Block *block);
  /// In the order of the IR.
  SmallVector<Value> sorted(const Liveness::ValueSetT &values);

  /// MLIR's own looks only at the block of `op`, and so calls a value dead in a
  /// loop whose next iteration uses it.
  bool isDeadAfter(Value value, Operation *op);

private:
  Operation *scope;
  std::optional<Liveness> liveness;
  DenseMap<Value, unsigned> positions;
};

} // namespace ext
