#include "core/ir/dialect.h"

#include "mlir/IR/DialectImplementation.h"

namespace ext {
namespace {

struct PythonDialectMarker : DialectInterface::Base<PythonDialectMarker> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PythonDialectMarker)
  PythonDialectMarker(Dialect *dialect) : Base(dialect) {}
};

struct Aliases final : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &stream) const override {
    return name(attr, stream);
  }
  AliasResult getAlias(Type type, raw_ostream &stream) const override {
    return name(type, stream);
  }
  /// Each dialect is asked about those of all.
  AliasResult name(Entity entity, raw_ostream &stream) const {
    ParametricDefinition *definition = ParametricDefinition::lookup(entity);
    StringRef alias = definition && definition->aliasFn &&
                              &definition->dialect == getDialect()
                          ? definition->aliasFn(entity)
                          : "";
    stream << alias;
    return alias.empty() ? AliasResult::NoAlias : AliasResult::FinalAlias;
  }
};

} // namespace

void PythonDialect::allowAliases() {
  if (!getRegisteredInterface<OpAsmDialectInterface>())
    addInterfaces<Aliases>();
}

PythonDialect::PythonDialect(StringRef name, MLIRContext *context,
                             TypeID typeID, bool usesProperties)
    : Dialect(name, context, typeID), usesProperties(usesProperties),
      runtime(Runtime::get(context)) {
  addInterfaces<PythonDialectMarker>();
  addInterface(makeBytecodeInterface(*this));
}

PythonDialect &PythonDialect::create(StringRef name, MLIRContext *context,
                                     bool usesProperties) {
  // The context keeps only a reference to the name.
  StringRef stableName = StringAttr::get(context, name).getValue();
  TypeID typeID = internTypeID("dialect", name);
  return *static_cast<PythonDialect *>(
      context->getOrLoadDialect(stableName, typeID, [&] {
        return std::unique_ptr<Dialect>(
            new PythonDialect(stableName, context, typeID, usesProperties));
      }));
}

PythonDialect *PythonDialect::lookup(Dialect *dialect) {
  bool isOurs = dialect && dialect->getRegisteredInterface(
                               PythonDialectMarker::getInterfaceID());
  return isOurs ? static_cast<PythonDialect *>(dialect) : nullptr;
}

ParametricDefinition &
PythonDialect::addParametric(bool isType, StringRef mnemonic,
                             detail::InterfaceMap interfaces) {
  auto &slot = (isType ? types : attributes)[mnemonic];
  slot = std::make_unique<ParametricDefinition>(*this, isType, mnemonic);
  slot->registerInContext(std::move(interfaces));
  return *slot;
}

ParametricDefinition *PythonDialect::findParametric(bool isType,
                                                    StringRef mnemonic,
                                                    std::string *error) const {
  const auto &table = isType ? types : attributes;
  if (auto it = table.find(mnemonic); it != table.end())
    return it->second.get();
  if (error)
    *error = format("dialect '{0}' has no {1} '{2}'", getNamespace(),
                    isType ? "type" : "attribute", mnemonic);
  return nullptr;
}

Entity PythonDialect::parseParametric(bool isType, DialectAsmParser &parser,
                                      Type type) const {
  // As for an op, a name in quotes begins the generic form.
  bool isGeneric = *parser.getCurrentLocation().getPointer() == '"';
  std::string mnemonic, error;
  if (parser.parseKeywordOrString(&mnemonic))
    return {};
  if (ParametricDefinition *definition =
          findParametric(isType, mnemonic, &error))
    return definition->parse(parser, parser.getFullSymbolSpec().end(),
                             isGeneric, type);
  if (parseUnknownFn)
    return parseUnknownFn(parser, isType, type);
  parser.emitError(parser.getNameLoc(), error);
  return {};
}

Type PythonDialect::parseType(DialectAsmParser &parser) const {
  return dyn_cast_if_present<Type>(parseParametric(true, parser));
}

Attribute PythonDialect::parseAttribute(DialectAsmParser &parser,
                                        Type type) const {
  return dyn_cast_if_present<Attribute>(parseParametric(false, parser, type));
}

void PythonDialect::printType(Type type, DialectAsmPrinter &printer) const {
  ParametricDefinition::lookup(type)->print(type, printer);
}

void PythonDialect::printAttribute(Attribute attr,
                                   DialectAsmPrinter &printer) const {
  ParametricDefinition::lookup(attr)->print(attr, printer);
}

Operation *PythonDialect::materializeConstant(OpBuilder &builder,
                                              Attribute value, Type type,
                                              Location location) {
  Operation *op = createConstant(*this, value, type, location);
  return op ? builder.insert(op) : nullptr;
}

void PythonDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  if (canonicalizationFn)
    canonicalizationFn(patterns);
}

} // namespace ext
