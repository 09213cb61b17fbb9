// A dialect whose ops, types and attributes are added at run time.
#pragma once

#include "core/ir/op_definition.h"
#include "core/ir/parametric.h"
#include "core/ir/versions.h"
#include "core/runtime/memo.h"
#include "core/runtime/runtime.h"

namespace ext {

class PythonDialect final : public Dialect {
public:
  /// Loads a new dialect. The namespace must be valid and free.
  static PythonDialect &create(StringRef name, MLIRContext *context,
                               bool usesProperties);

  /// Null unless `dialect` is one of these.
  static PythonDialect *lookup(Dialect *dialect);
  static PythonDialect *lookup(StringRef name, MLIRContext *context) {
    return lookup(context->getLoadedDialect(name));
  }

  ParametricDefinition &addParametric(bool isType, StringRef mnemonic,
                                      detail::InterfaceMap interfaces = {});
  /// If there is none, gives null and says so in `error`.
  ParametricDefinition *findParametric(bool isType, StringRef mnemonic,
                                       std::string *error = nullptr) const;

  /// From now on, the printer asks each `aliasFn`.
  void allowAliases();

  using Dialect::addInterface;
  void add(TypeID id, AbstractType &&type) { addType(id, std::move(type)); }
  void add(TypeID id, AbstractAttribute &&attr) {
    addAttribute(id, std::move(attr));
  }

  Type parseType(DialectAsmParser &parser) const override;
  void printType(Type type, DialectAsmPrinter &printer) const override;
  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override;
  void printAttribute(Attribute attr,
                      DialectAsmPrinter &printer) const override;
  Operation *materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                 Location location) override;
  void getCanonicalizationPatterns(RewritePatternSet &patterns) const override;
  LogicalResult verifyOperationAttribute(Operation *op,
                                         NamedAttribute attr) override {
    return verifyAttributeFn ? verifyAttributeFn(op, attr) : success();
  }
  LogicalResult verifyRegionArgAttribute(Operation *op, unsigned, unsigned,
                                         NamedAttribute attr) override {
    return verifyOperationAttribute(op, attr);
  }
  LogicalResult verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                            NamedAttribute attr) override {
    return verifyOperationAttribute(op, attr);
  }

  const bool usesProperties;
  std::optional<Versioning> versioning;
  const std::shared_ptr<Runtime> runtime;
  CallbackRef pythonClass;

  /// Makes a detached constant of what an op has folded to, or gives null.
  Operation *(*createConstant)(PythonDialect &, Attribute, Type,
                               Location) = nullptr;
  /// The user's way to make a constant: returns a detached op, or null.
  std::function<Operation *(Attribute, Type, Location)> materializeFn;
  /// The ConstantLike ops, tried in order when there is no `materializeFn`.
  std::vector<DynamicOpDefinition *> constantOps;
  /// Which of them is made of a value and a type.
  Memo<std::pair<Attribute, Type>, const DynamicOpDefinition *> constantMakers;
  /// Patterns that belong to the dialect rather than to one op.
  std::function<void(RewritePatternSet &)> canonicalizationFn;
  /// Checks an attribute whose name begins with the dialect's, on any op.
  std::function<LogicalResult(Operation *, NamedAttribute)> verifyAttributeFn;
  /// If set, reads a type or attribute that the dialect lacks, after its name.
  std::function<Entity(DialectAsmParser &, bool isType, Type)> parseUnknownFn;
  /// What unregistered ops made before `load()` still point to.
  std::vector<std::unique_ptr<OperationName::Impl>> placeholders;

private:
  PythonDialect(StringRef name, MLIRContext *context, TypeID typeID,
                bool usesProperties);
  Entity parseParametric(bool isType, DialectAsmParser &parser,
                         Type type = {}) const;

  llvm::StringMap<std::unique_ptr<ParametricDefinition>> types, attributes;
};

} // namespace ext
