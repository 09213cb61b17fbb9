// Where an op's declared attributes live: in its dictionary, or in properties,
// which are then an array with one Attribute per name in `slotNames`.
#include "core/ir/op_definition.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"

namespace ext {
namespace {

/// Properties are written as one dictionary. That does not depend on the order
/// of the fields, and is how MLIR reads the properties of an unregistered op.
struct BytecodeModel : BytecodeOpInterface::FallbackModel<BytecodeModel> {
  static LogicalResult readProperties(DialectBytecodeReader &reader,
                                      OperationState &state) {
    DictionaryAttr properties;
    if (failed(reader.readAttribute(properties)))
      return failure();
    // Creating the op moves them from the attributes to the properties.
    state.addAttributes(properties.getValue());
    return success();
  }
  void writeProperties(Operation *op, DialectBytecodeWriter &writer) const {
    NamedAttrList now;
    op->getName().populateInherentAttrs(op, now);
    DictionaryAttr all = last.load(std::memory_order_acquire);
    if (!all || all.size() != now.getAttrs().size() ||
        llvm::any_of(now, [&](NamedAttribute each) {
          return all.get(each.getName()) != each.getValue();
        }))
      last.store(all = now.getDictionary(op->getContext()),
                 std::memory_order_release);
    writer.writeAttribute(all);
  }

  /// Ops of one name mostly have the same, and uniquing it is slow.
  mutable std::atomic<DictionaryAttr> last{DictionaryAttr()};
};

} // namespace

void DynamicOpDefinition::addBytecodeInterface() {
  addInterface<BytecodeModel>();
}

MutableArrayRef<Attribute>
DynamicOpDefinition::getSlots(OpaqueProperties properties) const {
  return {properties.as<Attribute *>(), slotNames.size()};
}

Attribute DynamicOpDefinition::getInherent(const OpInputs &inputs,
                                           StringAttr attrName,
                                           unsigned slot) const {
  if (inputs.properties && slot < slotNames.size())
    return getSlots(inputs.properties)[slot];
  return inputs.attributes ? inputs.attributes.get(attrName) : Attribute();
}

void DynamicOpDefinition::populateDefaultAttrs(const OperationName &,
                                               NamedAttrList &attrs) {
  if (!slotNames.empty())
    return;
  for (const Field *field : getFields(FieldKind::Attribute))
    if (field->defaultValue && !attrs.get(field->attrName))
      attrs.set(field->attrName, field->defaultValue);
}

void DynamicOpDefinition::populateDefaultProperties(
    OperationName, OpaqueProperties properties) {
  for (auto [slot, field] :
       llvm::zip(getSlots(properties), getFields(FieldKind::Attribute)))
    if (!slot)
      slot = field->defaultValue;
}

std::optional<Attribute>
DynamicOpDefinition::getInherentAttr(Operation *op, StringRef attrName) {
  if (slotNames.empty())
    return op->getDiscardableAttr(attrName);
  for (auto [slotName, slot] :
       llvm::zip(slotNames, getSlots(op->getPropertiesStorage())))
    if (slotName.getValue() == attrName)
      return slot;
  return std::nullopt;
}

void DynamicOpDefinition::setInherentAttr(Operation *op, StringAttr attrName,
                                          Attribute value) {
  if (slotNames.empty()) {
    if (value)
      op->setDiscardableAttr(attrName, value);
    else
      op->removeDiscardableAttr(attrName);
  }
  for (auto [slotName, slot] :
       llvm::zip(slotNames, getSlots(op->getPropertiesStorage())))
    if (slotName == attrName)
      slot = value;
}

void DynamicOpDefinition::populateInherentAttrs(Operation *op,
                                                NamedAttrList &attrs) {
  for (auto [slotName, slot] :
       llvm::zip(slotNames, getSlots(op->getPropertiesStorage())))
    if (slot)
      attrs.append(slotName, slot);
}

void DynamicOpDefinition::initProperties(OperationName opName,
                                         OpaqueProperties storage,
                                         OpaqueProperties init) {
  if (init)
    copyProperties(storage, init);
  else
    std::uninitialized_fill_n(storage.as<Attribute *>(), slotNames.size(),
                              Attribute());
  populateDefaultProperties(opName, storage);
}

LogicalResult DynamicOpDefinition::setPropertiesFromAttr(
    OperationName, OpaqueProperties properties, Attribute attr,
    function_ref<InFlightDiagnostic()> emitError) {
  auto dictionary = dyn_cast_if_present<DictionaryAttr>(attr);
  if (!dictionary)
    return emitError() << "expected a dictionary of properties";
  for (NamedAttribute entry : dictionary) {
    auto *slotName = llvm::find(slotNames, entry.getName());
    if (slotName == slotNames.end())
      return emitError()
             << "there is no property " << entry.getName()
             << (slotNames.empty()
                     ? "; a dialect has properties only with `properties=True`"
                     : "");
    getSlots(properties)[slotName - slotNames.begin()] = entry.getValue();
  }
  return success();
}

Attribute DynamicOpDefinition::getPropertiesAsAttr(Operation *op) {
  if (slotNames.empty())
    return {};
  NamedAttrList attrs;
  populateInherentAttrs(op, attrs);
  return attrs.empty() ? Attribute() : attrs.getDictionary(getContext());
}

void DynamicOpDefinition::copyProperties(OpaqueProperties to,
                                         OpaqueProperties from) {
  llvm::copy(getSlots(from), to.as<Attribute *>());
}

bool DynamicOpDefinition::compareProperties(OpaqueProperties lhs,
                                            OpaqueProperties rhs) {
  return llvm::equal(getSlots(lhs), getSlots(rhs));
}

llvm::hash_code
DynamicOpDefinition::hashProperties(OpaqueProperties properties) {
  return slotNames.empty() ? llvm::hash_code(0)
                           : llvm::hash_combine_range(getSlots(properties));
}

} // namespace ext
