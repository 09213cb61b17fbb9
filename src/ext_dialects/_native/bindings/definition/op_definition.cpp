// Attaches traits and Python hooks to a loaded op.
#include "bindings/definition/accessors.h"
#include "bindings/definition/loaded.h"
#include "bindings/definition/values.h"

namespace ext {
namespace {

void addVerifier(OpDefinitionHandle &self, nb::handle fn, bool afterRegions) {
  DynamicOpDefinition &definition = *self;
  auto &verifiers =
      afterRegions ? definition.userRegionVerifiers : definition.userVerifiers;
  verifiers.push_back(
      [callback = self.hook(fn, "a verifier")](Operation *op) -> LogicalResult {
        auto reason = callVerifier(*callback, op, [&](ContextRef &context) {
          return wrapOp(context, op);
        });
        if (reason && !reason->empty())
          op->emitOpError(*reason);
        return failure(reason.has_value());
      });
}

/// Whether an attribute of type `found` cannot be a constant of type
/// `expected`. Constants of a dialect's own type are made of whatever it likes.
bool isMistyped(Type found, Type expected) {
  return found != expected && !isa<NoneType>(found) &&
         (expected.isIntOrIndexOrFloat() ||
          isa<ShapedType, ComplexType>(expected));
}

/// Null if the item is the result itself, which is no fold.
OpFoldResult toFoldResult(ContextRef &context, nb::handle item, OpResult result,
                          ArrayRef<Attribute> constants) {
  Operation *op = result.getOwner();
  auto what = [&] {
    return format("the fold of result #{0}", result.getResultNumber());
  };
  auto refuseType = [&](Type found) {
    refuse(format("{0} must have type {1}, but has type {2}", what(),
                  result.getType(), found));
  };

  if (peek<py::PyValue>(item, stock.value) || peekOperation(item)) {
    Value value = toValue(item, op->getContext(), what);
    if (value.getDefiningOp() == op)
      return {};
    if (!value.getParentRegion() ||
        !value.getParentRegion()->isAncestor(op->getParentRegion()))
      refuse(what() +
             " must be a value that the op could use; a fold cannot build ops");
    if (value.getType() != result.getType())
      refuseType(value.getType());
    return value;
  }
  Attribute attr = AttributeConverter{context, {}, what}.convertToType(
      item, result.getType());
  if (auto typed = dyn_cast<TypedAttr>(attr);
      typed && isMistyped(typed.getType(), result.getType())) {
    bool isOperand = llvm::any_of(
        llvm::zip(constants, op->getOperandTypes()), [&](auto operand) {
          return std::get<0>(operand) == attr &&
                 std::get<1>(operand) == result.getType();
        });
    if (!isOperand)
      refuseType(typed.getType());
  }
  PythonDialect &dialect = DynamicOpDefinition::lookup(op)->getPythonDialect();
  if (!dialect.materializeFn && dialect.constantOps.empty())
    refuse(format("{0} is an attribute, but the dialect '{1}' has neither a "
                  "ConstantLike op nor materialize_constant",
                  what(), dialect.getNamespace()));
  return attr;
}

SmallVector<OpFoldResult, 2> callFold(nb::handle fn, ContextRef &context,
                                      Operation *op,
                                      ArrayRef<Attribute> constants) {
  nb::object adaptor = makeAdaptor(
      context, *DynamicOpDefinition::lookup(op), OpInputs::of(op),
      [&](unsigned i) {
        return wrapAttr(context,
                        i < constants.size() ? constants[i] : Attribute());
      },
      false);
  nb::object answer = fn(wrapOp(context, op), adaptor);
  if (answer.is_none())
    return {};
  // A list is the elements of one constant only for a shaped result.
  bool isList = PyList_Check(answer.ptr()) || PyTuple_Check(answer.ptr());
  if (isList && op->getNumResults() == 1 &&
      isa<ShapedType>(op->getResult(0).getType()))
    isList = nb::len(answer) == 1 && nb::inst_check(answer[0]);
  nb::tuple items = isList ? nb::tuple(answer) : nb::make_tuple(answer);
  if (items.size() != op->getNumResults())
    refuse(format("fold must return {0}, but returned {1}",
                  counted(op->getNumResults(), "value"), items.size()));
  SmallVector<OpFoldResult, 2> folded;
  for (OpResult result : op->getResults())
    if (!folded.emplace_back(toFoldResult(
            context, items[result.getResultNumber()], result, constants)))
      return {};
  if (op->hasTrait<OpTrait::ConstantLike>() &&
      !llvm::all_of(folded, llvm::IsaPred<Attribute>))
    refuse("the fold of a ConstantLike op must return an attribute");
  return folded;
}

void setFold(OpDefinitionHandle &self, nb::handle fn) {
  auto fold = [callback = self.hook(fn, "fold", PythonOps::InRewrites)](
                  Operation *op, ArrayRef<Attribute> constants,
                  SmallVectorImpl<OpFoldResult> &results) {
    SmallVector<OpFoldResult, 2> folded;
    bool returned =
        callback->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
          folded = callFold(fn, frame.context, op, constants);
        });
    if (!returned || folded.empty())
      return failure();
    results.append(folded);
    return success();
  };
  auto &folders = self->folders;
  folders.insert(folders.begin(), std::move(fold));
}

void checkInferredCount(const DynamicOpDefinition &definition, size_t count) {
  size_t least = 0, most = 0;
  for (const Field *field : definition.getFields(FieldKind::Result)) {
    least += field->inferred && field->arity == Arity::Single;
    most += !field->inferred ? 0 : field->arity == Arity::Variadic ? count : 1;
  }
  if (count < least || count > most)
    refuse(format("it must return {0}, but returned {1}",
                  counted(count < least ? least : most, "type"), count));
}

std::optional<OpDefinitionHandle> findOp(py::PyMlirContext &wrapper,
                                         const std::string &name) {
  ContextRef context = wrapper.getRef();
  DynamicOpDefinition *definition =
      DynamicOpDefinition::lookup(name, unwrapContext(context));
  return definition ? std::optional(OpDefinitionHandle{context, definition})
                    : std::nullopt;
}

} // namespace

DynamicOpDefinition::InferFn makeInferFn(ContextRef &context, nb::handle fn,
                                         const std::string &opName) {
  CallbackRef callback = Callback::create(
      context, fn, format("infer_return_types of '{0}'", opName));
  notePythonOp(context, opName, PythonOps::ByAnyPass);
  return [callback, opName](const OpInputs &inputs, Location location,
                            SmallVectorImpl<Type> &types) {
    return success(callback->invoke(location, [&](nb::handle infer,
                                                  CallbackFrame &frame) {
      MLIRContext *ctx = location.getContext();
      const DynamicOpDefinition &definition =
          *DynamicOpDefinition::lookup(opName, ctx);
      nb::object answer =
          infer(makeAdaptor(frame.context, definition, inputs, [&](unsigned i) {
            return wrapValue(frame.context, inputs.operands[i]);
          }));
      appendTypes(answer, ctx, Named{"its result"}, types);
      checkInferredCount(definition, types.size());
    }));
  };
}

static Exports exports([](nb::module_ &m) {
  m.def("find_op", findOp);
  nb::class_<Field>(m, "LoadedField");
  nb::class_<OpDefinitionHandle>(m, "OpDefinitionHandle")
      .def_prop_ro("python_class",
                   [](OpDefinitionHandle &self) {
                     return nb::borrow<AnyObject>(
                         self.definition->pythonClass->get());
                   })
      .def_prop_ro("context",
                   [](OpDefinitionHandle &self) {
                     return ContextObject(self.context.getObject());
                   })
      .def_prop_ro("added_traits",
                   [](OpDefinitionHandle &self) {
                     CallbackRef &traits = self.definition->addedTraits;
                     if (!traits)
                       traits =
                           Callback::create(self.context, nb::list(), "op");
                     return nb::borrow<ListOf<AnyObject>>(traits->get());
                   })
      .def(
          "field",
          [](OpDefinitionHandle &self, std::string_view name) {
            return self.definition->findField(name);
          },
          nb::rv_policy::reference_internal)
      .def(
          "field", [](OpDefinitionHandle &, std::nullptr_t) {}, "name"_a.none(),
          nb::sig("def field(self, name: None) -> None"))
      .def("add_verifier", addVerifier, "fn"_a, "after_regions"_a)
      .def("set_fold", setFold)
      .def(
          "set_canonicalization_fn",
          [](OpDefinitionHandle &self, nb::handle fn) {
            DynamicOpDefinition &definition = *self;
            definition.canonicalizationFn =
                fn.is_none()
                    ? nullptr
                    : makeCanonicalizationFn(self.context, fn,
                                             definition.getName().str());
          },
          "fn"_a.none());
});

} // namespace ext
