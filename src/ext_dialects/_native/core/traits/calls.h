// Which calls do no more than run their callee, and hiding the others from
// analyses that assume so of every call.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// What CallOpInterface keeps.
struct CallState {
  /// An attribute or an operand.
  const Field *callee;
  /// Null if the op passes none.
  const Field *arguments;
};

/// Whether a call, a function or a return does only what its trait says, so
/// that nothing is lost if it is dropped or seen through. True of stock ops.
bool isPlainCall(Operation *call);
bool isPlainFunction(Operation *function);
bool isPlainReturn(Operation *terminator);

/// The calls in `root` across which no fact holds, because the call, its callee
/// or a return is not plain, or their types differ.
DenseSet<Operation *> findOpaqueCalls(Operation *root);

/// While one is alive, MLIR's dataflow analyses carry nothing across those.
/// Such a call has no known callee, and the functions that it names are public,
/// so that they have unknown callers.
class CallBarrier {
public:
  explicit CallBarrier(Operation *root);
  ~CallBarrier();
  CallBarrier(const CallBarrier &) = delete;

  /// Whether the barrier of this thread, if any, hides the callee of `call`.
  static bool hides(Operation *call);

private:
  Operation *root;
  DenseSet<Operation *> calls;
  const CallBarrier *outer;
  DenseMap<Operation *, Attribute> visibilities;
};

} // namespace ext
