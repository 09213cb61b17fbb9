// Attaches traits and Python hooks to a loaded op.
#include "bindings/definition/accessors.h"
#include "bindings/definition/loaded.h"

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
