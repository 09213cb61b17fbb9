// Handles on operands, which the stock bindings hold by a bare pointer.
#pragma once

#include "bindings/handles/annex.h"
#include "bindings/handles/handles.h"

namespace ext {

/// An operand. Those of an op move when it gains or loses some.
class Use {
public:
  Use(OpOperand *use = nullptr)
      : use(use), owner(use ? use->getOwner() : nullptr),
        numOperands(use ? owner.address()->getNumOperands() : 0) {}

  explicit operator bool() const { return use; }

  /// Null if it is gone.
  OpOperand *get() const {
    Operation *op = owner.get();
    if (!op || op->getNumOperands() != numOperands)
      return nullptr;
    MutableArrayRef<OpOperand> operands = op->getOpOperands();
    return operands.begin() <= use && use < operands.end() ? use : nullptr;
  }

  MLIRContext *check() const {
    if (owner.isErased())
      raiseErased("operation");
    if (!get())
      raise(PyExc_RuntimeError,
            format("{0} has gained or lost operands since this one was read",
                   describe(owner.get())));
    return owner.get()->getContext();
  }

private:
  OpOperand *use;
  Pinned<Operation> owner;
  unsigned numOperands;
};
using Uses = Annex<py::PyOpOperand, Use>;

inline nb::object wrapUse(OpOperand &use) {
  static PyTypeObject *type = classOf<py::PyOpOperand>();
  nb::object object = instantiate<py::PyOpOperand>(type, MlirOpOperand{&use});
  Uses::set(object, &use);
  return object;
}

} // namespace ext
