#include "bindings/definition/classes.h"

#include "bindings/definition/schema.h"
#include "bindings/guards/guards.h"
#include "bindings/runtime/tracing.h"

namespace ext {
namespace {

/// The class that the stock bindings instantiate for any op of ours.
PyTypeObject *standInClass;

/// Repeating it is harmless.
void prepareClass(nb::handle cls) {
  PyTypeObject *type = asType(cls);
  if (!initClassEarly(cls) || !PyType_IsSubtype(type, stock.opView))
    return;
  // `initWithOwnClass` changes the class of an instance.
  if (type->tp_basicsize != standInClass->tp_basicsize ||
      type->tp_dictoffset != standInClass->tp_dictoffset)
    raise(
        PyExc_TypeError,
        format(
            "the op class {0} cannot have __slots__; its state lives in the IR",
            type->tp_name));
  type->tp_vectorcall = callOpClass;
}

/// A miss in `getattr` words an error, which costs more than the look-up.
nb::object memberOf(nb::type_object cls, nb::str name) {
  return lookUpInClass(asType(cls), name.ptr())
             ? nb::getattr(cls, name, nb::none())
             : nb::none();
}

/// If `view` is the stand-in for an op, gives it the op's own class, constructs
/// it and returns true.
bool initWithOwnClass(nb::handle view, py::PyOperation &handle) {
  if (Py_TYPE(view.ptr()) != standInClass || nb::inst_ready(view))
    return false;
  if (DynamicOpDefinition *definition =
          DynamicOpDefinition::lookup(live(handle))) {
    Py_SET_TYPE(view.ptr(), asType(definition->pythonClass->get().inc_ref()));
    Py_DECREF(standInClass);
  }
  new (nb::inst_ptr<py::PyOpView>(view))
      py::PyOpView(handle.getRef().releaseObject());
  nb::inst_mark_ready(view);
  return true;
}

nb::object initOpView(const Call &call) {
  nb::handle self = call.get(0);
  if (tracer && call.numPositional() != 0)
    return nb::steal(trace(self.ptr(), call.args + 1, call.numPositional() - 1,
                           call.keywords));
  py::PyOperation *handle =
      call.all().size() == 2 ? peekOperation(call.args[1]) : nullptr;
  if (!handle)
    return buildOpView(call);
  return initWithOwnClass(self, *handle) ? nb::none() : call.proceed();
}

} // namespace

void registerDialectName(StringRef name) {
  // The stock bindings import a module named after the dialect whenever they
  // wrap something of it, until one import succeeds.
  py::PyGlobals &globals = py::PyGlobals::get();
  const char *package = "ext_dialects._native";
  nb::str moduleName(format("{0}.{1}", package, name).c_str());
  auto modules = nb::borrow<nb::dict>(PyImport_GetModuleDict());
  bool isBorrowed = modules.contains(moduleName);
  std::vector<std::string> prefixes = globals.getDialectSearchPrefixes();
  if (!isBorrowed)
    modules[moduleName] = modules[package];
  globals.setDialectSearchPrefixes({package});
  globals.loadDialectModule(name);
  globals.setDialectSearchPrefixes(prefixes);
  if (!isBorrowed)
    nb::del(modules[moduleName]);
}

void registerOpName(StringRef name) {
  py::PyGlobals::get().registerOperationImpl(
      name.str(), nb::borrow(nb::handle(standInClass)), /*replace=*/true);
}

void registerParametricCaster(TypeID typeID) {
  static nb::handle caster =
      nb::cpp_function([](nb::handle object) {
        Entity entity = peekEntity(object, nullptr, Named{"it"});
        return wrapEntity(
            nb::inst_ptr<py::BaseContextObject>(object)->getContext(), entity);
      }).release();
  py::PyGlobals::get().registerTypeCaster(
      wrap(typeID), nb::borrow<nb::callable>(caster), /*replace=*/true);
}

static Exports exports([](nb::module_ &m) {
  nb::dict members;
  members["__module__"] = "mlir.ir";
  nb::handle opView(stock.opView);
  standInClass = asType(
      opView.type()("OpView", nb::make_tuple(opView), members).release());

  intercept("OpView", {"__init__"}, initOpView);
  m.def("prepare_class", prepareClass);
  m.def("member_of", memberOf,
        nb::sig("def member_of(cls: type, name: str, /) -> typing.Any"),
        "What the class or a base has under that name, or None.");
});

} // namespace ext
