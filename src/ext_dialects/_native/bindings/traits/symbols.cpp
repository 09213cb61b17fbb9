// Symbols, their tables, and checked references to them.
#include "bindings/traits/trait.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace ext {
namespace {

struct SymbolState {
  bool isOptional;
};

/// MLIR's own accessors assert on a name or a visibility that is not valid.
struct SymbolView : View<SymbolView, SymbolOpInterface::Trait> {
  using View::View;

  StringAttr getNameAttr() {
    auto name =
        (*this)->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
    return name ? name : StringAttr::get(getContext());
  }
  SymbolTable::Visibility getVisibility() {
    auto name = (*this)->getAttrOfType<StringAttr>(
        SymbolTable::getVisibilityAttrName());
    if (name && name == "private")
      return SymbolTable::Visibility::Private;
    if (name && name == "nested")
      return SymbolTable::Visibility::Nested;
    return SymbolTable::Visibility::Public;
  }
  bool isOptionalSymbol() { return findState<SymbolState>(*this)->isOptional; }
  bool isDeclaration() {
    auto function = dyn_cast<FunctionOpInterface>(getOperation());
    return function && !function.getCallableRegion();
  }
};

struct SymbolUse {
  const Field *field;
  std::function<LogicalResult(Operation *, Operation *)> verify;
};
using SymbolUses = std::vector<SymbolUse>;

LogicalResult verifyReference(Operation *op, const SymbolUse &use,
                              Attribute attr, SymbolTableCollection &tables) {
  if (auto array = dyn_cast<ArrayAttr>(attr))
    return success(llvm::all_of(array, [&](Attribute element) {
      return succeeded(verifyReference(op, use, element, tables));
    }));
  auto reference = dyn_cast<SymbolRefAttr>(attr);
  if (!reference)
    return op->emitOpError() << use.field->label()
                             << " must be a symbol reference, but got " << attr;
  // The references of an op that is itself a table are to what is around it.
  Operation *from = op->getParentOp() ? op->getParentOp() : op;
  Operation *symbol = tables.lookupNearestSymbolFrom(from, reference);
  if (!symbol)
    return op->emitOpError() << use.field->label() << " refers to " << reference
                             << ", which is not defined";
  return use.verify(op, symbol);
}

struct SymbolUserModel : SymbolUserOpInterface::FallbackModel<SymbolUserModel> {
  LogicalResult verifySymbolUses(Operation *op,
                                 SymbolTableCollection &tables) const {
    const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
    for (const SymbolUse &use : *definition.findState<SymbolUses>())
      if (Attribute attr = definition.getAttr(OpInputs::of(op), *use.field))
        if (failed(verifyReference(op, use, attr, tables)))
          return failure();
    return success();
  }
};

/// `names` are those of the ops that it may refer to; none allows any.
void addSymbolUser(OpDefinitionHandle &op, const Field *field,
                   std::vector<std::string> names) {
  addSymbolUse(
      *op, *field,
      [field, names](Operation *user, Operation *symbol) -> LogicalResult {
        StringRef found = symbol->getName().getStringRef();
        if (names.empty() || llvm::is_contained(names, found))
          return success();
        return user->emitOpError(
            format("{0} must refer to a '{1}', but refers to a '{2}'",
                   field->label(), llvm::join(names, "' or '"), found));
      });
}

/// What MLIR's SymbolTable class asserts when it is made.
LogicalResult verifyTable(Operation *op) {
  if (!op->getRegion(0).hasOneBlock())
    return op->emitOpError("is a symbol table, so it must have one block");
  DenseMap<Attribute, Operation *> symbols;
  for (Operation &symbol : op->getRegion(0).front()) {
    auto name =
        symbol.getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
    if (!name)
      continue;
    auto [earlier, isNew] = symbols.try_emplace(name, &symbol);
    if (!isNew)
      return symbol.emitError()
          .append("redefinition of symbol named '", name.getValue(), "'")
          .attachNote(earlier->second->getLoc())
          .append("see existing symbol definition here");
  }
  return success();
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("symbol", [](OpDefinitionHandle &op, const Field &name) {
    op->getState<SymbolState>().isOptional = name.arity == Arity::Optional;
    op->addInterface<SymbolOpInterface::Model<SymbolView>>();
    addStructuralVerifier(
        *op, detail::SymbolOpInterfaceTrait<SymbolView>::verifyTrait);
  });
  m.def("symbol_table", [](OpDefinitionHandle &op) {
    op->addTrait<OpTrait::SymbolTable>();
    addStructuralVerifier(*op, verifyTable);
    op->regionVerifiers.push_back(detail::verifySymbolTable);
  });
  m.def("symbol_user", addSymbolUser);
});

} // namespace

void addSymbolUse(
    DynamicOpDefinition &definition, const Field &field,
    std::function<LogicalResult(Operation *, Operation *)> verify) {
  definition.getState<SymbolUses>().push_back({&field, std::move(verify)});
  definition.addInterface<SymbolUserModel>();
}

} // namespace ext
