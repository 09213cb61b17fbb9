// Interface methods that build ops while a stock pass is at work.
//
// The pass's IR stays read-only. The method builds in a block of its own, whose
// ops are handed to the pass only if all has gone well.
#pragma once

#include "bindings/runtime/ask.h"

namespace ext {

/// One call of such a method.
class Scratch {
public:
  /// Calls `body`, and then moves the new ops to `builder`. False if the run
  /// has failed, in which case there are none.
  static bool build(Callback &method, Operation *op, OpBuilder &builder,
                    function_ref<void(Scratch &)> body);

  /// Calls the method on its op.
  template <typename... Args> nb::object call(const Args &...arguments) {
    return ran(method(wrapOp(context, op), wrapAny(context, arguments)...));
  }

  /// The ops built so far.
  Block &getBlock();
  bool isNew(Value value);

  /// Each raises unless the values could be used where the new ops will go.
  Value toValue(nb::handle object, What what);
  SmallVector<Value> toValues(nb::handle object, What what);

  ContextRef &context;

private:
  Scratch(ContextRef &context, nb::handle method, Operation *op,
          OpBuilder &builder);
  void checkUsable(Value value, What what);
  void commit();

  nb::handle method;
  Operation *op;
  OpBuilder &builder;
  py::PyOperationRef holder;
};

} // namespace ext
