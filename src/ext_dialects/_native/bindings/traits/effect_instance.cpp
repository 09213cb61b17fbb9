#include "bindings/traits/effect_instance.h"

#include "bindings/definition/values.h"
#include "bindings/handles/use.h"

namespace ext {
namespace {

EXT_ANNOTATED(Kind, "ext_dialects._native._module.traits.MemoryEffect")
EXT_ANNOTATED(Target, "mlir.ir.OpOperand | " EXT_VALUE " | mlir.ir.Attribute")
EXT_ANNOTATED(MaybeValue, EXT_VALUE " | None")
EXT_ANNOTATED(MaybeAttribute, "mlir.ir.Attribute | None")
EXT_ANNOTATED(Stage, "typing.SupportsIndex")

const Named targetName{"the target of an effect"};

/// `MemoryEffectInstance`. Passes ask each op for its effects several times.
struct Instance {
  EffectKind kind;
  /// None or a Value, None or a SymbolRefAttr, and None or any attribute.
  nb::object value, symbol, parameters;
  int stage;
  bool isOnFullRegion;
  EffectResource resource;

  nb::tuple members() const {
    return nb::make_tuple(kind, value, symbol, parameters, stage,
                          isOnFullRegion, wrapResource(resource.resource));
  }
};

PyTypeObject *instanceClass() {
  static PyTypeObject *type = classOf<Instance>();
  return type;
}

template <typename T>
T require(nb::handle object, const char *what, StringRef expected) {
  T found;
  if (!nb::try_cast(object, found, /*convert=*/false))
    raiseWrongType(Named{what}, expected, object);
  return found;
}

void setTarget(Instance &instance, nb::handle target) {
  auto *attribute = peek<py::PyAttribute>(target, stock.attribute);
  if (peek<py::PyValue>(target, stock.value)) {
    instance.value = nb::borrow(target);
  } else if (Use *use = Uses::find(target)) {
    ContextRef context = py::PyMlirContext::forContext(wrap(use->check()));
    instance.value = wrapValue(context, use->get()->get());
  } else if (attribute && isa<SymbolRefAttr>(unwrap(attribute->get()))) {
    instance.symbol = attribute->maybeDownCast();
  } else if (!target.is_none()) {
    raiseWrongType(targetName, "an OpOperand, a Value, a SymbolRefAttr or None",
                   target);
  }
}

void initInstance(Instance *self, Kind effect, Target target,
                  AttributeObject parameters, Stage stage, AnyObject isFull,
                  ResourceObject resource) {
  if (!parameters.is_none() &&
      !peek<py::PyAttribute>(parameters, stock.attribute))
    raiseWrongType(Named{"parameters"}, "an Attribute or None", parameters);
  APInt number = toAPInt(stage);
  if (!number.isSignedIntN(32))
    refuse(format("stage must fit in 32 bits, but got {0}", number));
  Instance instance{
      require<EffectKind>(effect, "an effect", "a MemoryEffect"),
      nb::none(),
      nb::none(),
      parameters,
      int(number.getSExtValue()),
      bool(nb::bool_(isFull)),
      require<EffectResource>(resource, "resource", "a SideEffectResource")};
  setTarget(instance, target);
  new (self) Instance(std::move(instance));
}

/// Each of `kinds` on one handle of a transform op, or on each of several.
ListOf<Instance> effectsOn(AnyObject handles, EffectResource resource,
                           const std::vector<EffectKind> &kinds) {
  auto isHandle = [](nb::handle each) {
    return peek<py::PyValue>(each, stock.value) || Uses::find(each);
  };
  ListOf<Instance> found;
  auto add = [&](nb::handle each) {
    if (!isHandle(each))
      raiseWrongType(Named{"a handle"}, "an OpOperand or a Value", each);
    Instance instance{{}, nb::none(), nb::none(), nb::none(),
                      0,  false,      resource};
    setTarget(instance, each);
    for (EffectKind kind : kinds) {
      instance.kind = kind;
      found.append(instantiate<Instance>(instanceClass(), instance));
    }
  };
  if (isHandle(handles))
    add(handles);
  else if (!handles.is_none())
    forEachItem(handles, Named{"the handles"}, "a sequence", add);
  return found;
}

MemoryEffects::EffectInstance toMlir(Operation *op, const Instance &instance) {
  MLIRContext *context = op->getContext();
  auto make = [&](auto... target) {
    Entity parameters =
        peekEntity(instance.parameters, context, Named{"`parameters`"});
    return MemoryEffects::EffectInstance(
        toEffect(instance.kind), target...,
        parameters ? toAttribute(parameters) : Attribute(), instance.stage,
        instance.isOnFullRegion, instance.resource.resource);
  };
  if (Entity symbol = peekEntity(instance.symbol, context, targetName))
    return make(cast<SymbolRefAttr>(cast<Attribute>(symbol)));
  if (instance.value.is_none())
    return make();
  Value value = toValue(instance.value, context, targetName);
  for (OpOperand &operand : op->getOpOperands())
    if (operand.get() == value)
      return make(&operand);
  // Nothing would keep it alive.
  if (Operation *owner = ownerOf(value);
      owner && topLevelOp(owner) != topLevelOp(op))
    refuse("the target of an effect must be in the same IR as the op");
  if (auto result = dyn_cast<OpResult>(value))
    return make(result);
  return make(cast<BlockArgument>(value));
}

EffectKind kindOf(MemoryEffects::Effect *effect) {
  using namespace MemoryEffects;
  return isa<Allocate>(effect) ? EffectKind::Allocate
         : isa<Free>(effect)   ? EffectKind::Free
         : isa<Read>(effect)   ? EffectKind::Read
                               : EffectKind::Write;
}

Exports exports("traits", [](nb::module_ &m) {
  nb::enum_<EffectKind>(m, "MemoryEffect")
      .value("Allocate", EffectKind::Allocate)
      .value("Free", EffectKind::Free)
      .value("Read", EffectKind::Read)
      .value("Write", EffectKind::Write);
  auto nameOf = [](EffectResource &self) {
    return self.resource->getName().trim("<>").str();
  };
  nb::class_<EffectResource>(m, "SideEffectResource", "What an effect is on.")
      .def_prop_ro_static("Default",
                          [](nb::handle) {
                            return wrapResource(
                                SideEffects::DefaultResource::get());
                          })
      .def_prop_ro("name", nameOf)
      .def("__repr__", [nameOf](EffectResource &self) {
        return "SideEffectResource." + nameOf(self);
      });
  nb::class_<Instance>(m, "MemoryEffectInstance", nb::is_final(), nb::pooled(),
                       "An effect on a value, on a symbol, or with no target "
                       "on any memory.")
      .def("__init__", initInstance, "effect"_a, "target"_a.none() = nb::none(),
           nb::kw_only(), "parameters"_a.none() = nb::none(), "stage"_a = 0,
           "effect_on_full_region"_a.none() = false,
           "resource"_a.sig("SideEffectResource.Default") =
               wrapResource(SideEffects::DefaultResource::get()))
      .def_ro("effect", &Instance::kind, nb::rv_policy::copy)
      .def_prop_ro("value",
                   [](Instance &self) -> MaybeValue { return self.value; })
      .def_prop_ro("symbol_ref",
                   [](Instance &self) -> MaybeAttribute { return self.symbol; })
      .def_prop_ro(
          "parameters",
          [](Instance &self) -> MaybeAttribute { return self.parameters; })
      .def_ro("stage", &Instance::stage)
      .def_ro("effect_on_full_region", &Instance::isOnFullRegion)
      .def_prop_ro(
          "resource",
          [](Instance &self) { return wrapResource(self.resource.resource); })
      .def(
          "__eq__",
          [](Instance &self, nb::handle other) {
            auto *instance = peek<Instance>(other, instanceClass());
            return instance
                       ? nb::bool_(self.members().equal(instance->members()))
                       : nb::borrow(Py_NotImplemented);
          },
          "other"_a.none(), nb::sig("def __eq__(self, other: object) -> bool"))
      .def("__copy__", [](Instance &self) { return self; })
      .def("__hash__", [](Instance &self) { return nb::hash(self.members()); })
      .def("__repr__", [](Instance &self) {
        return nb::str("MemoryEffectInstance(effect={}, value={!r}, "
                       "symbol_ref={!r}, parameters={!r}, stage={}, "
                       "effect_on_full_region={}, resource={!r})")
            .format(*self.members());
      });
  m.def("effects_on", effectsOn, "handles"_a.none(), "resource"_a, "kinds"_a);
});

} // namespace

MemoryEffects::Effect *toEffect(EffectKind kind) {
  using namespace MemoryEffects;
  static Effect *const effects[] = {Allocate::get(), Free::get(), Read::get(),
                                    Write::get()};
  return effects[int(kind) - int(EffectKind::Allocate)];
}

void appendEffects(Operation *op, nb::handle answer, Effects &effects) {
  auto reject = [&] {
    raise(PyExc_TypeError,
          format("get_effects must return a list of MemoryEffectInstance, but "
                 "got {0}",
                 nb::repr(answer).c_str()));
  };
  PyObject *raw = answer.ptr();
  if (!Py_TYPE(raw)->tp_iter || PyUnicode_Check(raw) || PyBytes_Check(raw))
    reject();
  for (nb::handle item : answer) {
    auto *instance = peek<Instance>(item, instanceClass());
    if (!instance)
      reject();
    effects.push_back(toMlir(op, *instance));
  }
}

nb::object wrapEffect(ContextRef &context,
                      const MemoryEffects::EffectInstance &effect,
                      nb::handle keepAlive) {
  return nb::cast(Instance{
      kindOf(effect.getEffect()),
      effect.getValue() ? wrapValue(context, effect.getValue(), keepAlive)
                        : nb::none(),
      wrapAttr(context, effect.getSymbolRef()),
      wrapAttr(context, effect.getParameters()),
      effect.getStage(),
      effect.getEffectOnFullRegion(),
      {effect.getResource()}});
}

ResourceObject wrapResource(SideEffects::Resource *resource) {
  static auto &byName = *new llvm::StringMap<nb::handle>;
  nb::handle &object = byName[resource->getName()];
  if (!object)
    object = nb::cast(EffectResource{resource}).release();
  return nb::borrow<ResourceObject>(object);
}

} // namespace ext
