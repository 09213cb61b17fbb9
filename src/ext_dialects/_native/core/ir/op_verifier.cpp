// Checks an op against its fields' constraints.
#include "core/ir/op_definition.h"

namespace ext {

static bool passes(Operation *op, ArrayRef<DynamicOpDefinition::VerifyFn> all) {
  return llvm::all_of(all, [&](auto &verify) { return succeeded(verify(op)); });
}

std::string DynamicOpDefinition::checkValues(const OpInputs &inputs,
                                             FieldKind kind, ValueRange values,
                                             bool variablesOnly,
                                             Solutions &solutions) const {
  for (const Field *field : getFields(kind)) {
    const Constraint &constraint = *field->constraint;
    if (variablesOnly && !constraint.hasVariables)
      continue;
    std::optional<Segment> segment = getSegment(inputs, *field, values.size());
    if (!segment)
      return explainLayout(inputs, kind, values.size());
    for (unsigned element = 0; element < segment->size; ++element) {
      Type type = values[segment->start + element].getType();
      if (!constraint.check(type, solutions))
        return field->label(element) + " " +
               constraint.explain(type, solutions.front());
    }
  }
  return {};
}

std::string DynamicOpDefinition::checkAttributes(const OpInputs &inputs,
                                                 bool variablesOnly,
                                                 Solutions &solutions) const {
  for (const Field *field : getFields(FieldKind::Attribute)) {
    const Constraint &constraint = *field->constraint;
    if (variablesOnly && !constraint.hasVariables)
      continue;
    Attribute attr = getAttr(inputs, *field);
    if (!attr && field->arity == Arity::Single)
      return format("requires attribute '{0}' ({1})", field->attrName.strref(),
                    constraint.describe(solutions.front()));
    if (attr && !constraint.check(toEntity(attr), solutions))
      return field->label() + " " +
             constraint.explain(toEntity(attr), solutions.front());
  }
  return {};
}

std::string DynamicOpDefinition::bindVariables(const OpInputs &inputs,
                                               Solutions &solutions) const {
  std::string error =
      checkValues(inputs, FieldKind::Operand, inputs.operands, true, solutions);
  return error.empty() ? checkAttributes(inputs, true, solutions) : error;
}

LogicalResult DynamicOpDefinition::verifyInvariants(Operation *op) {
  std::string error = explainLayout(op);
  if (!error.empty())
    return op->emitOpError(error);

  // MLIR's dominance check asserts on an operand that is in no block.
  if (op->getBlock())
    for (OpOperand &operand : op->getOpOperands())
      if (Operation *producer = operand.get().getDefiningOp();
          producer && !producer->getBlock())
        return op->emitOpError()
               << "operand #" << operand.getOperandNumber() << " comes from a '"
               << producer->getName() << "' that was never inserted in a block";

  OpInputs inputs = OpInputs::of(op);
  Solutions solutions;
  error = checkValues(inputs, FieldKind::Operand, inputs.operands, false,
                      solutions);
  if (error.empty())
    error = checkAttributes(inputs, false, solutions);
  if (error.empty())
    error = checkValues(inputs, FieldKind::Result, op->getResults(), false,
                        solutions);
  if (!error.empty())
    return op->emitOpError(error);
  return success(passes(op, verifiers) && passes(op, userVerifiers));
}

LogicalResult DynamicOpDefinition::verifyRegionInvariants(Operation *op) {
  return success(passes(op, regionVerifiers) &&
                 passes(op, userRegionVerifiers));
}

} // namespace ext
