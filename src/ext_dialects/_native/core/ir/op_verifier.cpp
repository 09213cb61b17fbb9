// Checks an op against its fields' constraints.
#include "core/ir/op_definition.h"

namespace ext {

static bool passes(Operation *op, ArrayRef<DynamicOpDefinition::VerifyFn> all) {
  for (auto &verify : all)
    if (failed(verify(op)))
      return false;
  return true;
}

/// Checks values that have a field each. False also where that would call
/// Python, so that it can be done again to find the reason.
template <typename Values>
static bool fitOneEach(ArrayRef<const Field *> fields, Values values,
                       Solutions &solutions) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const Constraint &constraint = *fields[i]->constraint;
    if (constraint.callsPython ||
        !constraint.check(values(i).getType(), solutions))
      return false;
  }
  return true;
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

static std::string checkRegion(const Field &field, Region &region,
                               const std::string &label, Solutions &solutions) {
  if (field.numBlocks && !llvm::hasNItems(region, *field.numBlocks))
    return format("{0} must have {1}, but has {2}", label,
                  counted(*field.numBlocks, "block"),
                  region.getBlocks().size());
  if (!field.constrainsArguments)
    return {};
  ArrayRef<ConstraintRef> fixed = field.constraint->children;
  const Constraint *rest = nullptr;
  if (!fixed.empty() && fixed.back()->kind == Constraint::Kind::Each)
    rest = fixed.consume_back()->children.front().get();
  size_t count = region.getNumArguments();
  if (count < fixed.size() || (!rest && count > fixed.size()))
    return format("{0} must have {1}{2}, but has {3}", label,
                  rest ? "at least " : "", counted(fixed.size(), "argument"),
                  count);
  for (auto [index, type] : llvm::enumerate(region.getArgumentTypes()))
    if (std::string error = (index < fixed.size() ? fixed[index].get() : rest)
                                ->whyNot(type, solutions);
        !error.empty())
      return format("argument #{0} of {1} {2}", index, label, error);
  return {};
}

std::string DynamicOpDefinition::checkRegions(Operation *op,
                                              Solutions &solutions) const {
  std::string error;
  for (const Field *field : getFields(FieldKind::Region)) {
    if (!field->numBlocks && !field->constrainsArguments)
      continue;
    Segment segment = *getSegment(op, *field);
    for (unsigned i = 0; i < segment.size && error.empty(); ++i)
      error = checkRegion(*field, op->getRegion(segment.start + i),
                          field->label(i), solutions);
  }
  return error;
}

std::string DynamicOpDefinition::bindVariables(const OpInputs &inputs,
                                               Solutions &solutions) const {
  std::string error =
      checkValues(inputs, FieldKind::Operand, inputs.operands, true, solutions);
  return error.empty() ? checkAttributes(inputs, true, solutions) : error;
}

LogicalResult DynamicOpDefinition::verifyInvariants(Operation *op) {
  bool isFixed = hasFixedLayout(FieldKind::Operand, op->getNumOperands()) &&
                 hasFixedLayout(FieldKind::Result, op->getNumResults()) &&
                 hasFixedLayout(FieldKind::Region, op->getNumRegions()) &&
                 hasFixedLayout(FieldKind::Successor, op->getNumSuccessors());
  if (!isFixed)
    if (std::string error = explainLayout(op); !error.empty())
      return op->emitOpError(error);

  // MLIR's dominance check asserts on an operand that is in no block.
  if (op->getBlock())
    for (OpOperand &operand : op->getOpOperands())
      if (auto result = dyn_cast<OpResult>(operand.get());
          result && !result.getOwner()->getBlock())
        return op->emitOpError()
               << "operand #" << operand.getOperandNumber() << " comes from a '"
               << result.getOwner()->getName()
               << "' that was never inserted in a block";

  Solutions solutions;
  auto operand = [&](size_t i) { return op->getOperand(i); };
  auto result = [&](size_t i) { return op->getResult(i); };
  if (!isFixed || !getFields(FieldKind::Attribute).empty() ||
      op->getNumRegions() ||
      !fitOneEach(getFields(FieldKind::Operand), operand, solutions) ||
      !fitOneEach(getFields(FieldKind::Result), result, solutions)) {
    solutions.assign(1, Bindings());
    OpInputs inputs = OpInputs::of(op);
    std::string error = checkValues(inputs, FieldKind::Operand, inputs.operands,
                                    false, solutions);
    if (error.empty())
      error = checkAttributes(inputs, false, solutions);
    if (error.empty())
      error = checkValues(inputs, FieldKind::Result, op->getResults(), false,
                          solutions);
    if (error.empty() && op->getNumRegions())
      error = checkRegions(op, solutions);
    if (!error.empty())
      return op->emitOpError(error);
  }
  return success(passes(op, verifiers) && passes(op, userVerifiers));
}

LogicalResult DynamicOpDefinition::verifyRegionInvariants(Operation *op) {
  return success(passes(op, regionVerifiers) &&
                 passes(op, userRegionVerifiers));
}

} // namespace ext
