#include "core/traits/traits.h"

#include "core/ir/constant_value.h"

namespace ext {

MutableOperandRange getOperands(Operation *op, const Field *field) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  std::optional<Segment> segment;
  if (!field || !(segment = definition.getSegment(op, *field)))
    return MutableOperandRange(op, op->getNumOperands(), 0);
  // An op that does not need the sizes may have been given them.
  StringRef name = "operandSegmentSizes";
  Attribute sizes =
      field->arity == Arity::Single ? Attribute() : op->getAttr(name);
  if (!sizes)
    return MutableOperandRange(op, segment->start, segment->size);
  return MutableOperandRange(op, segment->start, segment->size,
                             MutableOperandRange::OperandSegment(
                                 field->index, NamedAttribute(name, sizes)));
}

std::string labelOf(OpOperand &operand) {
  Operation *op = operand.getOwner();
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  unsigned number = operand.getOperandNumber();
  for (const Field *field : definition.getFields(FieldKind::Operand))
    if (Segment segment = *definition.getSegment(op, *field);
        number < segment.start + segment.size)
      return field->label(number - segment.start);
  llvm_unreachable("each operand is in a field");
}

bool hasOtherAttributes(Operation *op, ArrayRef<StringRef> names) {
  const DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op);
  return definition &&
         llvm::any_of(definition->getFields(FieldKind::Attribute),
                      [&](const Field *field) {
                        return !llvm::is_contained(names, field->attrName) &&
                               !field->goesWithoutSaying(definition->getAttr(
                                   OpInputs::of(op), *field));
                      });
}

bool hasContents(Operation *op) {
  return llvm::any_of(op->getRegions(),
                      [](Region &region) { return !region.empty(); });
}

std::optional<bool> getCondition(Operation *op, const Field *field,
                                 ArrayRef<Attribute> constants) {
  if (!field)
    return std::nullopt;
  auto segment = DynamicOpDefinition::lookup(op)->getSegment(op, *field);
  if (!segment || segment->start >= constants.size())
    return std::nullopt;
  if (auto value =
          dyn_cast_if_present<IntegerAttr>(unseal(constants[segment->start])))
    return !value.getValue().isZero();
  return std::nullopt;
}

void notifyInserted(OpBuilder &builder, Operation *root) {
  if (OpBuilder::Listener *listener = builder.getListener())
    forEachOp(root, [&](Operation *op) {
      listener->notifyOperationInserted(op, {});
    });
}

} // namespace ext
