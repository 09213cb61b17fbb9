// Types and attributes defined at run time: a name and a list of attributes.
#pragma once

#include "core/ir/families.h"
#include "core/ir/field.h"

namespace ext {

class PythonDialect;

struct TypeLayout {
  uint64_t sizeInBits;
  /// In bytes.
  uint64_t alignment;
};

/// Unlike MLIR's DynamicTypeDefinition and DynamicAttrDefinition, this shows
/// its parameters to walkers and replacers, and can have interfaces.
class ParametricDefinition {
public:
  ParametricDefinition(PythonDialect &dialect, bool isType, StringRef mnemonic);

  /// The definition of `entity`; null for those written in C++.
  static ParametricDefinition *lookup(Entity entity);
  static ParametricDefinition *lookup(MLIRContext *, bool isType,
                                      StringRef name);
  /// The parameters of an entity that has a definition.
  static ArrayRef<Attribute> getParameters(Entity entity);
  /// The family of all such entities, for constraints.
  static const Family family;

  /// The entity with these parameters, or null with the reason in `error`.
  Entity get(ArrayRef<Attribute> parameters, std::string &error) const;

  /// The same for parameters that were saved, with that version if it is known.
  /// Those of an older one stay as they are until they are upgraded. Otherwise
  /// those missing at the end get their defaults.
  Entity read(SmallVector<Attribute> parameters,
              std::optional<uint64_t> version, std::string &error) const;

  /// Reads what follows the mnemonic, which ends at `end` if that is known. The
  /// generic form is that of a definition with no format. `type` is what came
  /// after the colon of an attribute, or what its place expects.
  Entity parse(AsmParser &parser, const char *end = nullptr,
               bool isGeneric = false, Type type = {}) const;
  void print(Entity entity, AsmPrinter &printer) const;

  /// "!demo.vec" or "#demo.flag".
  std::string label() const { return (isType ? "!" : "#") + name; }

  PythonDialect &dialect;
  const bool isType;
  const std::string mnemonic, name;
  const TypeID typeID;

  /// Set after registration, so that definitions can refer to each other.
  std::optional<std::vector<Field>> fields;
  /// For a typed attribute: the parameter that is written after a colon.
  std::optional<unsigned> typeIndex;
  /// The user's verifier: returns what is wrong, if anything.
  std::function<std::string(Entity)> verifyFn;
  /// The custom syntax of what follows the mnemonic, if any.
  std::function<ParseResult(AsmParser &, const char *end,
                            SmallVectorImpl<Attribute> &)>
      parseFn;
  /// That syntax cannot begin with `<`, so the default one is read too.
  bool readsDefaultSyntax = false;
  /// It takes all that there is, though it may not move the parser past that.
  bool readsToEnd = false;
  /// Prints nothing and returns false if the syntax cannot say those
  /// parameters.
  std::function<bool(AsmPrinter &, ArrayRef<Attribute>, bool withName)> printFn;
  /// Whether they can be printed without the name.
  std::function<bool(ArrayRef<Attribute>)> canStripFn;
  /// The name to print in its place; empty for none.
  std::function<StringRef(Entity)> aliasFn;
  /// Of a type that declares one. Nothing if that failed the run.
  std::function<std::optional<TypeLayout>(Type)> layoutFn;
  CallbackRef pythonClass;

  /// Adds it to its dialect's context, with those interfaces.
  void registerInContext(detail::InterfaceMap interfaces);
  Entity getUnchecked(ArrayRef<Attribute> parameters) const;

private:
  ParseResult parseList(AsmParser &parser, bool hasVersion,
                        SmallVectorImpl<Attribute> &parameters) const;
  Type typeIfUnwritten() const;
};

/// MLIR takes the `>=` of an integer set for the end of the type or attribute
/// around it. So a parameter that holds one is written as `affine_set "..."`,
/// with its text in the quotes, unless it has an alias.
bool holdsIntegerSet(Attribute attr);
bool isQuotedParameter(AsmParser &parser);
ParseResult parseParameter(AsmParser &parser, Attribute &result);
void printParameter(AsmPrinter &printer, Attribute attr);

} // namespace ext
