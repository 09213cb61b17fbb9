#include "core/traits/constant.h"

#include "core/ir/dialect.h"
#include "core/traits/preflight.h"
#include "core/traits/traits.h"

namespace ext {
namespace {

struct ConstantState {
  const Field *value;
};

LogicalResult foldConstant(Operation *op, ArrayRef<Attribute>,
                           SmallVectorImpl<OpFoldResult> &results) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  Attribute value =
      definition.getAttr(OpInputs::of(op), getConstantField(definition));
  // MLIR asserts that a constant folds, even one that would not verify.
  results.push_back(value ? value : UnitAttr::get(op->getContext()));
  return success();
}

NativeTrait constantLike("ConstantLike", [](DynamicOpDefinition &op,
                                            TraitArguments field) {
  op.addTrait<OpTrait::ConstantLike>();
  op.getState<ConstantState>().value = op.findField(field.front());
  addStructuralVerifier(op, OpTrait::impl::verifyOneResult);
  op.folders.push_back(foldConstant);
  op.getPythonDialect().constantOps.push_back(&op);
});

} // namespace

const Field &getConstantField(const DynamicOpDefinition &definition) {
  return *definition.findState<ConstantState>()->value;
}

Operation *createConstant(DynamicOpDefinition &definition, Attribute value,
                          Type type, Location location) {
  const Field &field = getConstantField(definition);
  Solutions solutions;
  if (!field.constraint->check(toEntity(value), solutions) ||
      !definition.getFields(FieldKind::Result)
           .front()
           ->constraint->check(type, solutions))
    return nullptr;
  NamedAttrList attributes;
  attributes.append(field.attrName, value);
  return Operation::create(location, definition.getOperationName(), type, {},
                           std::move(attributes), nullptr, {}, 0);
}

} // namespace ext
