#include "bindings/definition/classes.h"

#include "bindings/definition/schema.h"

namespace ext {
namespace {

PyTypeObject *asType(nb::handle object) {
  return reinterpret_cast<PyTypeObject *>(object.ptr());
}

/// The class that the stock bindings instantiate for any op of ours.
PyTypeObject *standInClass;

initproc nanobindInitClass;

/// Does what nanobind's metaclass does for a new class, but allows it several
/// bases. Repeating it is harmless.
void prepareClass(nb::handle cls) {
  if (nb::type_size(cls) != 0)
    return;
  PyTypeObject *type = asType(cls);
  nb::tuple args =
      nb::make_tuple(cls.attr("__name__"),
                     nb::make_tuple(nb::handle(type->tp_base)), nb::dict());
  if (nanobindInitClass(cls.ptr(), args.ptr(), nullptr) < 0)
    throw nb::python_error();
  if (!PyType_IsSubtype(type, stock.opView))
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

/// Lets the classes that `prepareClass` has seen past nanobind's metaclass.
/// That cannot be subclassed: nanobind knows its classes by their exact
/// metaclass.
int initClass(PyObject *cls, PyObject *args, PyObject *keywords) {
  return nb::type_size(cls) != 0 ? 0 : nanobindInitClass(cls, args, keywords);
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

void bindClasses(nb::module_ &m) {
  nb::dict members;
  members["__module__"] = "mlir.ir";
  nb::handle opView(stock.opView);
  standInClass = asType(
      opView.type()("OpView", nb::make_tuple(opView), members).release());

  nanobindInitClass = std::exchange(Py_TYPE(stock.opView)->tp_init, initClass);
  m.def("prepare_class", prepareClass);
}

} // namespace ext
