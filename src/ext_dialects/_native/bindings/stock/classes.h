// The classes of the stock bindings, and cheap access to their instances.
#pragma once

#include "bindings/support.h"

namespace ext {

using ContextRef = py::PyMlirContextRef;

struct StockClasses {
  PyTypeObject *context, *module, *location, *insertionPoint;
  PyTypeObject *operation, *opView, *value, *opResult, *blockArgument;
  PyTypeObject *block, *region, *type, *attribute;
};
extern StockClasses stock;

/// The native part of `mlir.ir`.
nb::handle irModule();

/// The C++ object in `object` if that is a constructed `type`, or null.
template <typename T> T *peek(nb::handle object, PyTypeObject *type) {
  return PyObject_TypeCheck(object.ptr(), type) && nb::inst_ready(object)
             ? nb::inst_ptr<T>(object)
             : nullptr;
}

/// The handle in an Operation or an OpView, valid or not; else null.
inline py::PyOperation *peekOperation(nb::handle object) {
  if (Py_TYPE(object.ptr()) == stock.operation)
    return peek<py::PyOperation>(object, stock.operation);
  auto *view = peek<py::PyOpView>(object, stock.opView);
  return view ? &view->getOperation() : nullptr;
}

/// A new instance of `type`, whose C++ object is a `T`.
template <typename T, typename... Args>
nb::object instantiate(PyTypeObject *type, Args &&...args) {
  nb::object instance = nb::inst_alloc(type);
  new (nb::inst_ptr<T>(instance)) T(std::forward<Args>(args)...);
  nb::inst_mark_ready(instance);
  return instance;
}

template <typename T> PyTypeObject *classOf() {
  return reinterpret_cast<PyTypeObject *>(nb::type<T>().ptr());
}

/// Calls `hook` before each constructed instance of a stock class is destroyed.
template <typename T, void (*hook)(T &)>
void beforeDealloc(PyTypeObject *type) {
  static destructor original = type->tp_dealloc;
  type->tp_dealloc = [](PyObject *object) {
    if (nb::inst_ready(object))
      hook(*nb::inst_ptr<T>(object));
    original(object);
  };
}

/// What we keep for each instance of a stock class that has no room for it.
template <typename T, typename State> class Annex {
public:
  static void install() { beforeDealloc<T, drop>(classOf<T>()); }

  /// Null for an instance that was made before this module was imported.
  static State *find(nb::handle object) {
    auto it = states.find(peek<T>(object, type()));
    return it == states.end() ? nullptr : &it->second;
  }
  static void set(nb::handle object, State state) {
    states.try_emplace(nb::inst_ptr<T>(object), std::move(state));
  }

private:
  static PyTypeObject *type() {
    static PyTypeObject *type = classOf<T>();
    return type;
  }
  static void drop(T &object) {
    auto it = states.find(&object);
    if (it == states.end())
      return;
    // Releasing a handle may destroy more of these.
    State released = std::move(it->second);
    states.erase(it);
  }

  static inline auto &states = *new DenseMap<T *, State>;
};

/// Stock classes cannot be assigned to.
template <typename T, typename... Args>
void reconstruct(T &object, Args &&...args) {
  T replacement(std::forward<Args>(args)...);
  object.~T();
  new (&object) T(std::move(replacement));
}

inline MLIRContext *unwrapContext(ContextRef &context) {
  return unwrap(context->get());
}

/// Defines `name(object)`, which gives a private member. An explicit
/// instantiation may name one.
#define EXT_PRIVATE_MEMBER(name, Class, Type, member)                          \
  Type Class::*name##Member(Class *);                                          \
  template <typename, auto> struct name##Access;                               \
  template <auto pointer> struct name##Access<Class, pointer> {                \
    friend Type Class::*name##Member(Class *) { return pointer; }              \
  };                                                                           \
  template struct name##Access<Class, &Class::member>;                         \
  Type &name(Class &object) { return object.*name##Member(&object); }

} // namespace ext
