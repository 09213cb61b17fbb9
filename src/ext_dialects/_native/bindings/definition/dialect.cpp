// Registers a dialect and its classes in a context.
#include "bindings/definition/classes.h"
#include "bindings/definition/constraints.h"
#include "bindings/definition/loaded.h"
#include "bindings/definition/values.h"
#include "bindings/runtime/ask.h"
#include "bindings/runtime/python_run.h"
#include "core/ir/versions.h"
#include "core/traits/constant.h"
#include "core/traits/inliner.h"
#include "core/traits/traits.h"

namespace ext {
namespace {

CallbackRef keepClass(ContextRef &context, nb::handle cls) {
  CallbackRef callback = Callback::create(context, cls, "class");
  callback->schema = &schemaOf(cls);
  return callback;
}

/// `lowered` maps each of Python's constraints to the native one.
std::vector<Field> lowerFields(ContextRef &context, const Schema &schema,
                               nb::handle lowered) {
  std::vector<Field> fields;
  fields.reserve(schema.specs.size());
  for (size_t index = 0; index < schema.specs.size(); ++index) {
    const auto &spec = schema.specs[index];
    fields.push_back(
        {nb::cast<std::string>(spec.name), spec.kind, spec.arity,
         nb::cast<ConstraintHandle &>(lowered[spec.constraint]).constraint,
         spec.inferred});
    Field &field = fields.back();
    if (field.inferred)
      field.copy = toTypeCopy(schema, schema.fields[index].attr("copy"));
    if (field.kind == FieldKind::Region &&
        field.constraint->kind == Constraint::Kind::AllOf) {
      field.numBlocks =
          nb::cast<std::optional<unsigned>>(spec.constraint.attr("blocks"));
      field.constrainsArguments =
          spec.constraint.attr("has_arguments").is(Py_True);
    }
    if (field.kind != FieldKind::Attribute) {
      field.hasSameSize = field.arity != Arity::Single &&
                          schema.fields[index].attr("same_size").is(Py_True);
      continue;
    }
    field.attrName = StringAttr::get(unwrapContext(context),
                                     nb::cast<std::string_view>(spec.irName));
    field.isExact = bool(spec.codec.keeps);
    auto lower = [&](nb::object given) {
      auto what = [&] {
        return format("the default of {0} of '{1}'", field.label(),
                      schema.name);
      };
      // A constraint that only one attribute satisfies stands for that.
      if (nb::hasattr(given, "to_native"))
        given = lowered.attr("build")(given);
      Attribute value =
          AttributeConverter{context, {}, what}.convert(given, spec, field);
      Solutions solutions;
      if (value && !field.constraint->check(toEntity(value), solutions))
        refuse(what() + " " +
               field.constraint->explain(toEntity(value), solutions.front()));
      return value;
    };
    if (field.constraint->hasVariables)
      continue;
    Attribute value =
        spec.defaultValue ? lower(nb::borrow(spec.defaultValue)) : Attribute();
    // An optional attribute that is not written is absent.
    if (field.arity == Arity::Single)
      field.defaultValue = value;
    else if (nb::object implied = schema.fields[index].attr("implied");
             !implied.is_none())
      field.impliedValue = lower(implied);
  }
  return fields;
}

void checkCanLoad(ContextRef &context, StringRef name) {
  ContextState::of(context).checkIdle(format("load '{0}'", name));
}

/// Calls a user's hook that returns None or the result of a new op. Returns a
/// copy of that op, since Python's handle owns it. `check` refuses a wrong one.
template <typename Input>
Operation *materialize(Callback &hook, const CallSite &site, Input input,
                       Type type, function_ref<void(Operation *)> check) {
  Operation *copy = nullptr;
  hook.invoke(site, [&](nb::handle fn, CallbackFrame &frame) {
    nb::object result =
        fn(wrapAny(frame.context, input), wrapType(frame.context, type));
    if (result.is_none())
      return;
    Operation *op =
        toValue(result, type.getContext(), Named{"its result"}).getDefiningOp();
    check(op && !op->getBlock() ? op : nullptr);
    copy = op->clone();
    // The handle may outlive its operand.
    op->setOperands({});
  });
  return copy;
}

ConversionFn makeConversionFn(ContextRef &context, nb::handle fn,
                              StringRef dialect) {
  CallbackRef callback = Callback::create(
      context, fn, format("materialize_call_conversion of '{0}'", dialect));
  return [callback](Value input, Type type, Location location) {
    CallSite site(ownerOf(input));
    site.location = location;
    return materialize(*callback, site, input, type, [&](Operation *op) {
      if (!op || op->getOperands() != ValueRange(input) ||
          op->getResultTypes() != TypeRange(type))
        refuse(format("it must return None, or one new op that takes only the "
                      "value and has one result, of type {0}",
                      type));
    });
  };
}

/// The dialect, and whether it is new. Null if another dialect has the name.
std::optional<std::pair<DialectHandle, bool>>
getOrCreateDialect(py::PyMlirContext &wrapper, const std::string &name,
                   nb::handle cls, bool usesProperties) {
  ContextRef context = wrapper.getRef();
  MLIRContext *ctx = unwrapContext(context);
  if (PythonDialect *loaded = PythonDialect::lookup(name, ctx))
    return loaded->pythonClass->get().is(cls)
               ? std::optional(std::pair(DialectHandle{context, loaded}, false))
               : std::nullopt;
  if (ctx->getLoadedDialect(name) ||
      ctx->getDialectRegistry().getDialectAllocator(name))
    return std::nullopt;
  checkCanLoad(context, name);
  ContextState::of(context).activate();
  registerDialectName(name);
  PythonDialect &dialect = PythonDialect::create(name, ctx, usesProperties);
  addInliner(dialect);
  dialect.createConstant = createConstant;
  dialect.pythonClass = Callback::create(context, cls, "dialect");
  if (nb::object fn =
          nb::getattr(cls, "materialize_call_conversion", nb::none());
      !fn.is_none())
    setCallConversion(dialect, makeConversionFn(context, fn, name));
  return std::pair(DialectHandle{context, &dialect}, true);
}

OpDefinitionHandle addOp(DialectHandle &self, nb::handle cls,
                         nb::handle lowered, nb::handle inferFn) {
  Schema &schema = schemaOf(cls);
  checkCanLoad(self.context, schema.name);
  PythonRun run;
  std::vector<Field> fields = lowerFields(self.context, schema, lowered);
  run.raiseOwnException();
  for (const Field &field : fields)
    if (field.constraint && field.constraint->callsPython)
      notePythonOp(self.context, schema.name, PythonOps::ByAnyPass);
  DynamicOpDefinition &definition = DynamicOpDefinition::create(
      *self.dialect, schema.name, std::move(fields),
      inferFn.is_none() ? nullptr
                        : makeInferFn(self.context, inferFn, schema.name));
  definition.pythonClass = keepClass(self.context, cls);
  registerOpName(schema.name);
  return {self.context, &definition};
}

/// Nothing if it has been defined already. MLIR takes a type's interfaces only
/// as it is registered.
std::optional<ParametricHandle>
declareParametric(DialectHandle &self, nb::handle cls,
                  detail::InterfaceMap &interfaces) {
  ParametricDefinition *definition =
      findParametric(self.dialect->getContext(), cls);
  if (definition && definition->fields)
    return std::nullopt;
  StringRef name = schemaOf(cls).name;
  checkCanLoad(self.context, name);
  if (!definition) {
    if (isTypeClass(cls))
      addDataLayoutInterface(interfaces);
    definition = &self.dialect->addParametric(
        isTypeClass(cls), name.split('.').second, std::move(interfaces));
    registerParametricCaster(definition->typeID);
  }
  definition->pythonClass = keepClass(self.context, cls);
  return ParametricHandle{self.context, definition};
}

void defineParametric(ParametricHandle &self, nb::handle lowered,
                      Function verifier) {
  ParametricDefinition &definition = *self.definition;
  PythonRun run;
  std::vector<Field> fields =
      lowerFields(self.context, schemaOf(definition.pythonClass), lowered);
  run.raiseOwnException();
  for (Field &field : fields)
    if (field.arity == Arity::Optional)
      field.defaultValue = absentParameter(unwrapContext(self.context));
  definition.fields = std::move(fields);
  if (verifier.is_none())
    return;
  CallbackRef callback =
      Callback::create(self.context, verifier,
                       format("the verifier of '{0}'", definition.label()));
  definition.verifyFn = [callback](Entity entity) -> std::string {
    auto reason = callVerifier(*callback, {}, [&](ContextRef &context) {
      return wrapEntity(context, entity);
    });
    return !reason ? "" : reason->empty() ? "failed to verify" : *reason;
  };
}

void setMaterializer(DialectHandle &self, nb::handle fn) {
  CallbackRef callback = Callback::create(
      self.context, fn,
      format("materialize_constant of '{0}'", self.dialect->getNamespace()));
  self.dialect->runtime->hasConstants = true;
  self.dialect->materializeFn = [callback](Attribute value, Type type,
                                           Location location) {
    return materialize(*callback, location, value, type, [&](Operation *op) {
      if (!op || !op->hasTrait<OpTrait::ConstantLike>() ||
          op->getNumOperands() != 0)
        refuse("it must return a new ConstantLike op that is not in a block");
      if (op->getResult(0).getType() != type)
        refuse(format("it must return a constant of type {0}, but returned one "
                      "of type {1}",
                      type, op->getResult(0).getType()));
    });
  };
}

void setAttributeVerifier(DialectHandle &self, Function fn) {
  self.dialect->verifyAttributeFn = [callback = Callback::create(
                                         self.context, fn,
                                         format("verify_attribute of '{0}'",
                                                self.dialect->getNamespace()))](
                                        Operation *op, NamedAttribute attr) {
    auto reason = callVerifier(*callback, op, [&](ContextRef &context) {
      return nb::make_tuple(wrapOp(context, op), toStr(attr.getName()),
                            wrapAttr(context, attr.getValue()));
    });
    if (reason && !reason->empty())
      op->emitOpError() << "attribute " << attr.getName() << ": " << *reason;
    return failure(reason.has_value());
  };
}

void setDialectVersion(DialectHandle &self, uint64_t version, nb::handle fn,
                       unsigned rank) {
  self.dialect->runtime->hasVersions = true;
  self.dialect->versioning = {version, nullptr, rank};
  if (!fn.is_none())
    self.dialect->versioning->upgrade =
        [callback = Callback::create(
             self.context, fn,
             format("upgrade of '{0}'", self.dialect->getNamespace()))](
            Operation *root, uint64_t from) {
          CallSite site(root->getLoc());
          site.passOp = root;
          return success(ask(*callback, site, root, from).has_value());
        };
}

} // namespace

static Exports exports([](nb::module_ &m) {
  m.def("get_or_create_dialect", getOrCreateDialect);
  nb::class_<detail::InterfaceMap>(m, "InterfaceMap").def(nb::init<>());
  nb::class_<ParametricHandle>(m, "ParametricHandle")
      .def_prop_ro("context",
                   [](ParametricHandle &self) {
                     return ContextObject(self.context.getObject());
                   })
      .def("define", defineParametric, "lowered"_a, "verifier"_a.none());
  nb::class_<DialectHandle>(m, "DialectHandle")
      .def("add_op", addOp, "cls"_a, "lowered"_a, "infer"_a.none())
      .def("loaded_parametric",
           [](DialectHandle &self, nb::handle cls) {
             return nb::borrow<AnyObject>(
                 findParametric(self.dialect->getContext(), cls)
                     ->pythonClass->get());
           })
      .def("declare_parametric", declareParametric)
      .def("set_version", setDialectVersion, "version"_a, "upgrade"_a.none(),
           "rank"_a)
      .def("set_attribute_verifier", setAttributeVerifier)
      .def("set_materializer", setMaterializer)
      .def("set_canonicalization_fn", [](DialectHandle &self, nb::handle fn) {
        self.dialect->canonicalizationFn = makeCanonicalizationFn(
            self.context, fn, self.dialect->getNamespace().str());
      });
});

} // namespace ext
