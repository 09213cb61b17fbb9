// Types and attributes defined at run time: a name and a list of attributes.
#pragma once

#include "core/ir/field.h"

namespace ext {

class PythonDialect;

/// Unlike MLIR's DynamicTypeDefinition and DynamicAttrDefinition, this shows
/// its parameters to walkers and replacers, and can have interfaces.
class ParametricDefinition {
public:
  ParametricDefinition(PythonDialect &dialect, bool isType, StringRef mnemonic);

  /// The definition of `entity`; null for those written in C++.
  static ParametricDefinition *lookup(Entity entity);
  /// The parameters of an entity that has a definition.
  static ArrayRef<Attribute> getParameters(Entity entity);
  /// The family of all such entities, for constraints.
  static const Family family;

  /// The entity with these parameters, or null with the reason in `error`.
  Entity get(ArrayRef<Attribute> parameters, std::string &error) const;

  Entity parse(AsmParser &parser) const;
  void print(Entity entity, AsmPrinter &printer) const;

  /// "!demo.vec" or "#demo.flag".
  std::string label() const { return (isType ? "!" : "#") + name; }

  PythonDialect &dialect;
  const bool isType;
  const std::string mnemonic, name;
  const TypeID typeID;

  /// Set after registration, so that definitions can refer to each other.
  std::optional<std::vector<Field>> fields;
  /// The user's verifier: returns what is wrong, if anything.
  std::function<std::string(Entity)> verifyFn;
  /// The custom syntax of what follows the mnemonic, if any.
  std::function<ParseResult(AsmParser &, SmallVectorImpl<Attribute> &)> parseFn;
  std::function<void(AsmPrinter &, ArrayRef<Attribute>)> printFn;
  SmallVector<TypeID, 0> traits;
  CallbackRef pythonClass;

  /// Adds it to its dialect's context, with those interfaces.
  void registerInContext(detail::InterfaceMap interfaces);
  Entity getUnchecked(ArrayRef<Attribute> parameters) const;
};

} // namespace ext
