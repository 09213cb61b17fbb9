// Checks an op against its fields' constraints.
#include "core/ir/op_definition.h"

namespace ext {

static bool passes(Operation *op, ArrayRef<DynamicOpDefinition::VerifyFn> all) {
  for (auto &verify : all)
    if (failed(verify(op)))
      return false;
  return true;
}

namespace {
/// The sizes of most ops, for which the compiler can drop a loop.
struct OneEach {
  static constexpr unsigned of(const Field &) { return 1; }
};
} // namespace

LLVM_ATTRIBUTE_NOINLINE static bool reject(const Field &field, unsigned element,
                                           Type type, Solutions &solutions,
                                           std::string &error) {
  error = field.label(element) + " " +
          field.constraint->explain(type, solutions.front());
  return false;
}

template <typename Values, typename AnySizes>
bool DynamicOpDefinition::checkValues(FieldKind kind, Values values,
                                      AnySizes sizes, bool variablesOnly,
                                      Solutions &solutions,
                                      std::string &error) const {
  unsigned start = 0;
  for (const Field *field : getFields(kind)) {
    const Constraint &constraint = *field->constraint;
    unsigned size = sizes.of(*field);
    if (!variablesOnly || constraint.hasVariables)
      for (unsigned element = 0; element < size; ++element)
        if (Type type = values(start + element).getType();
            !constraint.check(type, solutions))
          return reject(*field, element, type, solutions, error);
    start += size;
  }
  return true;
}

bool DynamicOpDefinition::checkAttributes(const OpInputs &inputs,
                                          bool variablesOnly,
                                          Solutions &solutions,
                                          std::string &error) const {
  for (const Field *field : getFields(FieldKind::Attribute)) {
    const Constraint &constraint = *field->constraint;
    if (variablesOnly && !constraint.hasVariables)
      continue;
    Attribute attr = getAttr(inputs, *field);
    if (attr ? constraint.check(toEntity(attr), solutions)
             : field->arity != Arity::Single)
      continue;
    error = attr ? field->label() + " " +
                       constraint.explain(toEntity(attr), solutions.front())
                 : format("requires attribute '{0}' ({1})",
                          field->attrName.strref(),
                          constraint.describe(solutions.front()));
    return false;
  }
  return true;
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

bool DynamicOpDefinition::checkRegions(Operation *op, Solutions &solutions,
                                       std::string &error) const {
  for (const Field *field : getFields(FieldKind::Region)) {
    if (!field->numBlocks && !field->constrainsArguments)
      continue;
    Segment segment = *getSegment(op, *field);
    for (unsigned i = 0; i < segment.size && error.empty(); ++i)
      error = checkRegion(*field, op->getRegion(segment.start + i),
                          field->label(i), solutions);
  }
  return error.empty();
}

std::string DynamicOpDefinition::bindVariables(const OpInputs &inputs,
                                               Solutions &solutions) const {
  auto operand = [&](unsigned i) { return inputs.operands[i]; };
  unsigned total = inputs.operands.size();
  std::string error;
  if (llvm::any_of(getFields(FieldKind::Operand), [](const Field *field) {
        return field->constraint->hasVariables;
      })) {
    error = explainLayout(inputs, FieldKind::Operand, total);
    if (error.empty())
      checkValues(FieldKind::Operand, operand,
                  getSizes(inputs, FieldKind::Operand, total), true, solutions,
                  error);
  }
  if (error.empty())
    checkAttributes(inputs, true, solutions, error);
  return error;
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
  std::string error;
  auto fit = [&](FieldKind kind, unsigned total, auto values) {
    if (isFixed)
      return checkValues(kind, values, OneEach(), false, solutions, error);
    return checkValues(kind, values, getSizes(OpInputs::of(op), kind, total),
                       false, solutions, error);
  };
  if (!fit(FieldKind::Operand, op->getNumOperands(),
           [&](unsigned i) { return op->getOperand(i); }) ||
      (!getFields(FieldKind::Attribute).empty() &&
       !checkAttributes(OpInputs::of(op), false, solutions, error)) ||
      !fit(FieldKind::Result, op->getNumResults(),
           [&](unsigned i) { return op->getResult(i); }) ||
      (op->getNumRegions() && !checkRegions(op, solutions, error)))
    return op->emitOpError(error);
  return success(passes(op, verifiers) && passes(op, userVerifiers));
}

LogicalResult DynamicOpDefinition::verifyRegionInvariants(Operation *op) {
  return success(passes(op, regionVerifiers) &&
                 passes(op, userRegionVerifiers));
}

} // namespace ext
