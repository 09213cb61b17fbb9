// The interfaces whose answers a user computes in Python.
#include "bindings/definition/loaded.h"
#include "bindings/handles/use.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"
#include "core/traits/effects.h"
#include "core/traits/inliner.h"

namespace ext {
namespace {

/// `item` is what MemoryEffectInstancesList keeps of one `append`.
MemoryEffects::EffectInstance toEffect(Operation *op, nb::handle item) {
  MLIRContext *context = op->getContext();
  auto make = [&](auto... target) {
    Attribute parameters;
    if (Entity entity = peekEntity(item[2], context, Named{"`parameters`"}))
      parameters = toAttribute(entity);
    return MemoryEffects::EffectInstance(
        getEffect(nb::cast<std::string>(item[0])), target..., parameters,
        nb::cast<int>(item[3]), nb::cast<bool>(item[4]));
  };

  nb::object target = item[1];
  Named what{"the target of an effect"};
  if (target.is_none())
    return make();
  if (peek<py::PyValue>(target, stock.value)) {
    Value value = toValue(target, context, what);
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get() == value)
        return make(&operand);
    if (auto result = dyn_cast<OpResult>(value))
      return make(result);
    return make(cast<BlockArgument>(value));
  }
  if (auto symbol = dyn_cast_if_present<SymbolRefAttr>(
          dyn_cast_if_present<Attribute>(peekEntity(target, context, what))))
    return make(symbol);
  raiseWrongType(what, "an OpOperand, a Value, a SymbolRefAttr or None",
                 target);
}

void addEffects(OpDefinitionHandle &self, nb::handle fn) {
  addComputedEffects(self.edit(), [callback = self.hook(fn, "get_effects")](
                                      Operation *op, Effects &effects) {
    // With no answer, the op must stay where it is.
    if (!callback->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
          for (nb::handle item : fn(wrapOp(frame.context, op)))
            effects.push_back(toEffect(op, item));
        }))
      effects.emplace_back(getEffect("Write"));
  });
}

void setSpeculation(OpDefinitionHandle &self, nb::handle fn) {
  setSpeculatability(
      self.edit(),
      [callback = self.hook(fn, "get_speculatability")](Operation *op) {
        auto answer = Speculation::NotSpeculatable;
        callback->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
          answer = Speculation::Speculatability(
              nb::cast<int>(fn(wrapOp(frame.context, op))));
        });
        return answer;
      });
}

void forbidInliningWhen(OpDefinitionHandle &self, nb::handle fn) {
  forbidInlining(
      self.edit(),
      [callback = self.hook(fn, "the condition of NoInline")](Operation *op) {
        bool applies = true;
        callback->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
          applies = bool(nb::bool_(ran(fn(wrapOp(frame.context, op)))));
        });
        return applies;
      });
}

bool implements(const std::string &opName, py::PyMlirContext &context,
                std::string_view interface) {
  auto name = RegisteredOperationName::lookup(opName, unwrap(context.get()));
  return name && (interface == "MemoryEffectsOpInterface"
                      ? name->hasInterface<MemoryEffectOpInterface>()
                      : name->hasInterface<ConditionallySpeculatable>());
}

int speculatabilityOf(nb::handle object) {
  auto op = dyn_cast<ConditionallySpeculatable>(
      toOp(object, nullptr, Named{"the op"}));
  PythonRun run;
  auto answer = op ? op.getSpeculatability() : Speculation::NotSpeculatable;
  run.raiseOwnException();
  return int(answer);
}

nb::list opOperandsOf(nb::handle object) {
  nb::list operands;
  for (OpOperand &operand :
       toOp(object, nullptr, Named{"the op"})->getOpOperands())
    operands.append(wrapUse(operand));
  return operands;
}

Submodule submodule("traits", [](nb::module_ &m) {
  m.def("add_effects", addEffects);
  m.def("set_speculatability", setSpeculation);
  m.def("forbid_inlining", forbidInliningWhen);
  m.def("implements", implements);
  m.def("speculatability_of", speculatabilityOf);
  m.def("op_operands", opOperandsOf);
});

} // namespace
} // namespace ext
