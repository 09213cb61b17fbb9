#include "core/rules/omitted.h"

#include "core/ir/op_definition.h"
#include "core/rules/linalg.h"
#include "mlir/IR/AsmState.h"

namespace ext {
namespace {

/// Segment sizes are matched as operands and results. The flags only allow an
/// op more, so it is always right without them.
bool isSafeToDrop(StringRef name) {
  return llvm::is_contained({"operandSegmentSizes", "resultSegmentSizes",
                             "overflowFlags", "noWrapFlags", "fastmath",
                             "fastmathFlags", "isExact", "isDisjoint",
                             "nonNeg"},
                            name);
}

DictionaryAttr propertiesOf(Operation *op) {
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  return properties ? properties : DictionaryAttr::get(op->getContext());
}

/// An optional attribute's default is recorded nowhere, but that the op's
/// printer leaves it out.
bool printsAlikeWithout(Operation *op, StringAttr name) {
  if (op->getNumRegions() != 0)
    return false;
  auto print = [&] {
    std::string text;
    llvm::raw_string_ostream stream(text);
    AsmState state(op);
    op->print(stream, state);
    return text;
  };
  std::string with = print();
  Attribute removed = op->getAttr(name);
  op->setInherentAttr(name, nullptr);
  llvm::scope_exit restore([&] { op->setInherentAttr(name, removed); });
  return with == print();
}

} // namespace

OmittedAttributes::OmittedAttributes(OperationName name,
                                     ArrayRef<StringAttr> mentioned) {
  if (DynamicOpDefinition::lookup(name))
    return;
  isNamed = hasImpliedBody(name);
  OwningOpRef<Operation *> blank =
      Operation::create(UnknownLoc::get(name.getContext()), name, {}, {},
                        NamedAttrList(), nullptr, {}, 0);
  auto add = [&](Entry entry) {
    if (!isSafeToDrop(entry.name) && !llvm::is_contained(mentioned, entry.name))
      entries.push_back(entry);
  };
  for (StringAttr each : name.getAttributeNames())
    add({each, blank->getAttr(each), true});
  for (NamedAttribute each : propertiesOf(*blank))
    if (!llvm::is_contained(name.getAttributeNames(), each.getName()))
      add({each.getName(), each.getValue(), false});
}

StringAttr OmittedAttributes::findSet(Operation *op) const {
  if (isNamed) {
    for (const Entry &entry : entries)
      if (op->hasAttr(entry.name) &&
          getEffectiveAttr(op, entry.name) != getImpliedDefault(op, entry.name))
        return entry.name;
    return {};
  }
  for (const Entry &entry : entries)
    if (Attribute found = entry.isAttribute ? op->getAttr(entry.name)
                                            : propertiesOf(op).get(entry.name);
        found && found != entry.byDefault &&
        (entry.byDefault || !entry.isAttribute ||
         !isDefault->get({entry.name, found},
                         [&] { return printsAlikeWithout(op, entry.name); })))
      return entry.name;
  return {};
}

} // namespace ext
