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
  struct Uses {
    explicit Uses(Value value);

    bool mayRunLater = false;
    /// The last op of each block that uses the value, or holds one that does.
    llvm::SmallDenseMap<Block *, Operation *, 4> last;
  };

  bool isDeadAfter(Value value, const Uses &uses, Operation *op);

  Operation *scope;
  /// Of the values with many, which are often asked about at each.
  DenseMap<Value, std::shared_ptr<Uses>> manyUses;
  std::optional<Liveness> liveness;
  DenseMap<Value, unsigned> positions;
};

} // namespace ext
