#include "bindings/compat/slots.h"

#include "core/compat/interpose.h"

namespace ext {

std::pair<ssizeargfunc, binaryfunc>
replaceIndexing(PyTypeObject *type, ssizeargfunc item, binaryfunc subscript) {
  return {std::exchange(type->tp_as_sequence->sq_item, item),
          std::exchange(type->tp_as_mapping->mp_subscript, subscript)};
}

ternaryfunc replaceClassCall(PyTypeObject *anyClass, ternaryfunc call) {
  return std::exchange(Py_TYPE(anyClass)->tp_call, call);
}

vectorcallfunc &vectorcallOf(nb::handle function) {
  PyObject *raw = function.ptr();
  if (!PyVectorcall_Function(raw))
    raise(PyExc_ImportError,
          format("{0} is not the function expected in MLIR's bindings",
                 nb::repr(raw).c_str()));
  return *reinterpret_cast<vectorcallfunc *>(
      reinterpret_cast<char *>(raw) + Py_TYPE(raw)->tp_vectorcall_offset);
}

bool afterStockConstruction(void (*newHook)(PyObject *)) {
  // What `nb::inst_mark_ready` calls.
  constexpr char symbol[] =
      "_ZN8nanobind6detail17nb_inst_set_stateEP7_objectbb";
  using SetState = void (*)(PyObject *, bool, bool);
  auto *bindings = reinterpret_cast<void *>(&py::PyOperation::forOperation);
  static auto hook = newHook;
  static auto original =
      reinterpret_cast<SetState>(resolveImport(bindings, symbol));
  SetState replacement = [](PyObject *object, bool ready, bool destruct) {
    original(object, ready, destruct);
    if (ready)
      hook(object);
  };
  return original &&
         interpose(bindings, symbol, reinterpret_cast<void *>(replacement));
}

bool initClassEarly(nb::handle cls) {
  // The metaclass will be called on the class too, and must then let it pass.
  static initproc original = std::exchange(
      Py_TYPE(cls.ptr())->tp_init,
      [](PyObject *cls, PyObject *args, PyObject *keywords) {
        return nb::type_size(cls) != 0 ? 0 : original(cls, args, keywords);
      });
  if (nb::type_size(cls) != 0)
    return false;
  nb::handle base = asType(cls)->tp_base;
  nb::tuple args =
      nb::make_tuple(cls.attr("__name__"), nb::make_tuple(base), nb::dict());
  if (original(cls.ptr(), args.ptr(), nullptr) < 0)
    throw nb::python_error();
  return true;
}

void enablePooling(PyTypeObject *type) {
  auto &data = *reinterpret_cast<nb::detail::type_data *>(
      reinterpret_cast<char *>(type) + sizeof(PyHeapTypeObject));
  if (data.type_py != type)
    raise(PyExc_ImportError, "MLIR's bindings were built with a nanobind that "
                             "lays out classes differently");
  data.flags |= uint32_t(nb::detail::type_flags::pooled);
  data.pool_capacity = nb::pooled().capacity;
}

} // namespace ext
