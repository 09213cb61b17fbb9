// Function-like and call-like ops.
#include "bindings/traits/trait.h"
#include "core/traits/calls.h"
#include "core/traits/inliner.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionImplementation.h"

namespace ext {
namespace {

constexpr StringLiteral typeName = "function_type";
constexpr StringLiteral argAttrsName = "arg_attrs";
constexpr StringLiteral resAttrsName = "res_attrs";

template <typename Self, template <typename> class... Traits>
struct SignatureView
    : View<Self, ArgAndResultAttrsOpInterface::Trait, Traits...> {
  using View<Self, ArgAndResultAttrsOpInterface::Trait, Traits...>::View;

  ArrayAttr getArgAttrsAttr() { return get(argAttrsName); }
  ArrayAttr getResAttrsAttr() { return get(resAttrsName); }
  void setArgAttrsAttr(ArrayAttr attrs) { set(argAttrsName, attrs); }
  void setResAttrsAttr(ArrayAttr attrs) { set(resAttrsName, attrs); }
  Attribute removeArgAttrsAttr() { return (*this)->removeAttr(argAttrsName); }
  Attribute removeResAttrsAttr() { return (*this)->removeAttr(resAttrsName); }

private:
  ArrayAttr get(StringRef name) {
    return dyn_cast_if_present<ArrayAttr>((*this)->getAttr(name));
  }
  void set(StringRef name, ArrayAttr attrs) {
    if (attrs)
      (*this)->setAttr(name, attrs);
    else
      (*this)->removeAttr(name);
  }
};

/// Checks values that cross a call against what the other side declares. Their
/// types may differ if the dialect of `op` can convert them.
LogicalResult verifyAgainst(Operation *op, StringRef noun, TypeRange found,
                            TypeRange declared, StringRef whose) {
  if (found.size() != declared.size())
    return op->emitOpError(format("has {0}, but {1} declares {2}",
                                  counted(found.size(), noun), whose,
                                  declared.size()));
  for (unsigned i = 0; i < found.size(); ++i)
    if (found[i] != declared[i] && !hasCallConversion(op->getDialect()))
      return op->emitOpError(
          format("{0} #{1} has type {2}, but {3} declares {4}", noun, i,
                 found[i], whose, declared[i]));
  return success();
}

FunctionType findFunctionType(Operation *op) {
  auto attr = op->getAttrOfType<TypeAttr>(typeName);
  return attr ? dyn_cast<FunctionType>(attr.getValue()) : FunctionType();
}

struct FunctionView : SignatureView<FunctionView, CallableOpInterface::Trait,
                                    FunctionOpInterface::Trait> {
  using SignatureView::SignatureView;

  FunctionType getFunctionType() {
    FunctionType type = findFunctionType(*this);
    return type ? type : FunctionType::get(getContext(), {}, {});
  }
  void setFunctionTypeAttr(TypeAttr type) { (*this)->setAttr(typeName, type); }
  ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
  ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  Region *getCallableRegion() {
    Operation *op = *this;
    return op->getNumRegions() == 1 && !op->getRegion(0).empty()
               ? &op->getRegion(0)
               : nullptr;
  }
};

LogicalResult verifyFunction(Operation *op) {
  if (!findFunctionType(op))
    return op->emitOpError()
           << "attribute '" << typeName << "' must be a function type";
  return function_interface_impl::verifyTrait(FunctionView(op));
}

LogicalResult verifyReturns(Operation *op) {
  ArrayRef<Type> declared = FunctionView(op).getResultTypes();
  for (Block &block : op->getRegion(0))
    if (Operation *last = findTerminator(block);
        last && last->hasTrait<OpTrait::ReturnLike>() &&
        failed(verifyAgainst(last, "returned value", last->getOperandTypes(),
                             declared, "the function")))
      return failure();
  return success();
}

ParseResult parseFunction(OpAsmParser &parser, OperationState &state) {
  Builder &builder = parser.getBuilder();
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, builder.getStringAttr(typeName),
      [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
         function_interface_impl::VariadicFlag,
         std::string &) { return builder.getFunctionType(inputs, results); },
      builder.getStringAttr(argAttrsName), builder.getStringAttr(resAttrsName));
}

/// Printing with `assume_verified` gets here with any op.
bool isPrintable(FunctionView function) {
  FunctionType type = findFunctionType(function);
  auto isBare = [&](StringRef name) {
    auto text = function->getAttrOfType<StringAttr>(name);
    return text && !text.empty() && isa<NoneType>(text.getType());
  };
  if (!type || function->getNumRegions() != 1 || !isBare("sym_name") ||
      (function->hasAttr("sym_visibility") && !isBare("sym_visibility")))
    return false;
  // The parser makes no list if every entry is empty.
  auto fits = [](ArrayAttr attrs, size_t count) {
    return !attrs || (attrs.size() == count &&
                      llvm::all_of(attrs, llvm::IsaPred<DictionaryAttr>) &&
                      !llvm::all_of(attrs.getAsRange<DictionaryAttr>(),
                                    [](auto entry) { return entry.empty(); }));
  };
  Region *body = function.getCallableRegion();
  return (!body || body->getNumArguments() == type.getNumInputs()) &&
         fits(function.getArgAttrsAttr(), type.getNumInputs()) &&
         fits(function.getResAttrsAttr(), type.getNumResults());
}

void printFunction(Operation *op, OpAsmPrinter &printer, StringRef) {
  if (!isPrintable(FunctionView(op)))
    return printer.printGenericOp(op);
  printer << op->getName();
  function_interface_impl::printFunctionOp(
      printer, cast<FunctionOpInterface>(op), /*isVariadic=*/false, typeName,
      StringAttr::get(op->getContext(), argAttrsName),
      StringAttr::get(op->getContext(), resAttrsName));
}

void addFunction(OpDefinitionHandle &handle) {
  DynamicOpDefinition &op = *handle;
  op.addInterface<ArgAndResultAttrsOpInterface::Model<FunctionView>>();
  op.addInterface<CallableOpInterface::Model<FunctionView>>();
  op.addInterface<FunctionOpInterface::Model<FunctionView>>();
  addStructuralVerifier(op, verifyFunction);
  addStructuralVerifier(op, verifyReturns, /*afterRegions=*/true);
  if (!op.parseFn) {
    op.parseFn = parseFunction;
    op.printFn = printFunction;
  }
}

struct CallView : SignatureView<CallView, CallOpInterface::Trait> {
  using SignatureView::SignatureView;

  const CallState &state() { return *findState<CallState>(*this); }

  CallInterfaceCallable getCallableForCallee() {
    const Field &field = *state().callee;
    if (field.kind == FieldKind::Operand) {
      if (OperandRange callee = getOperands(*this, &field); !callee.empty())
        return callee.front();
    } else if (auto callee =
                   (*this)->getAttrOfType<SymbolRefAttr>(field.attrName)) {
      return callee;
    }
    // MLIR asserts that there is one, even in an op that would not verify.
    return SymbolRefAttr::get(getContext(), "");
  }
  void setCalleeFromCallable(CallInterfaceCallable callee) {
    const Field &field = *state().callee;
    if (field.kind == FieldKind::Operand)
      getOperands(*this, &field).assign(cast<Value>(callee));
    else
      (*this)->setAttr(field.attrName, cast<SymbolRefAttr>(callee));
  }
  MutableOperandRange getArgOperandsMutable() {
    return getOperands(*this, state().arguments);
  }
  OperandRange getArgOperands() { return getArgOperandsMutable(); }

  Operation *resolveCallableInTable(SymbolTableCollection *tables) {
    if (CallBarrier::hides(*this))
      return nullptr;
    return call_interface_impl::resolveCallable(
        cast<CallOpInterface>(getOperation()), tables);
  }
  Operation *resolveCallable() { return resolveCallableInTable(nullptr); }
};

LogicalResult verifySignature(Operation *op, TypeRange inputs,
                              TypeRange results) {
  return failure(failed(verifyAgainst(op, "argument",
                                      CallView(op).getArgOperands().getTypes(),
                                      inputs, "the callee")) ||
                 failed(verifyAgainst(op, "result", op->getResultTypes(),
                                      results, "the callee")));
}

LogicalResult verifyDirectCall(Operation *op, Operation *symbol) {
  auto callee = dyn_cast<CallableOpInterface>(symbol);
  if (!callee)
    return op->emitOpError()
           << "calls a '" << symbol->getName() << "', which is not a function";
  return verifySignature(op, callee.getArgumentTypes(),
                         callee.getResultTypes());
}

LogicalResult verifyIndirectCall(Operation *op) {
  Value callee = cast<Value>(CallView(op).getCallableForCallee());
  auto type = dyn_cast<FunctionType>(callee.getType());
  return type ? verifySignature(op, type.getInputs(), type.getResults())
              : success();
}

void addCall(OpDefinitionHandle &op, const Field &callee,
             const Field *arguments) {
  op->getState<CallState>() = {&callee, arguments};
  op->addInterface<ArgAndResultAttrsOpInterface::Model<CallView>>();
  op->addInterface<CallOpInterface::Model<CallView>>();
  if (callee.kind == FieldKind::Operand)
    op->verifiers.push_back(verifyIndirectCall);
  else
    addSymbolUse(*op, callee, verifyDirectCall);
}

void addNoInline(OpDefinitionHandle &op, Function when) {
  forbidInlining(*op, [fn = when.is_none()
                                ? nullptr
                                : op.hook(when, "the condition of NoInline")](
                          Operation *op) {
    return !fn || ask<bool>(*fn, op, op).value_or(true);
  });
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("function", addFunction);
  m.def("call", addCall, "op"_a, "callee"_a, "arguments"_a.none());
  m.def("no_inline", addNoInline, "op"_a, "when"_a.none());
});

} // namespace
} // namespace ext
