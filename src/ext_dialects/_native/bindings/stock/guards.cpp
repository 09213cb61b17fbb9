#include "bindings/stock/guards.h"

namespace ext {
namespace {

struct Entry {
  vectorcallfunc original;
  Guard guard;
};
DenseMap<PyObject *, Entry> &entries = *new DenseMap<PyObject *, Entry>;

PyObject *dispatch(PyObject *function, PyObject *const *args, size_t flags,
                   PyObject *keywords) {
  Entry entry = entries.lookup(function);
  return slotResult([&] {
    return entry.guard({function, args, flags, keywords, entry.original});
  });
}

void install(nb::object function, Guard guard) {
  PyObject *raw = function.release().ptr();
  if (!PyVectorcall_Function(raw))
    raise(PyExc_ImportError,
          format("{0} is not the function expected in MLIR's bindings",
                 nb::repr(raw).c_str()));
  auto &slot = *reinterpret_cast<vectorcallfunc *>(
      reinterpret_cast<char *>(raw) + Py_TYPE(raw)->tp_vectorcall_offset);
  if (entries.try_emplace(raw, Entry{slot, guard}).second)
    slot = dispatch;
}

} // namespace

nb::handle Call::get(size_t position, const char *name) const {
  if (position < numPositional())
    return args[position];
  for (size_t i = numPositional(); name && i < all().size(); ++i)
    if (PyUnicode_CompareWithASCIIString(
            PyTuple_GET_ITEM(keywords, i - numPositional()), name) == 0)
      return args[i];
  return Py_None;
}

void guard(nb::handle owner, std::initializer_list<const char *> names,
           Guard guard) {
  for (const char *name : names) {
    nb::object member = owner.attr("__dict__")[name];
    for (const char *inner : {"fget", "__func__"})
      member = nb::getattr(member, inner, member);
    install(member, guard);
  }
}

void guard(const char *className, std::initializer_list<const char *> names,
           Guard check) {
  guard(irModule().attr(className), names, check);
}

void guardSetter(const char *className, const char *name, Guard guard) {
  install(irModule().attr(className).attr("__dict__")[name].attr("fset"),
          guard);
}

} // namespace ext
