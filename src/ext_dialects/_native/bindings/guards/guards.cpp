#include "bindings/guards/guards.h"

namespace ext {
namespace {

struct Entry {
  vectorcallfunc original;
  Guard guard;
  bool checksHandles;
};
DenseMap<PyObject *, Entry> &entries = *new DenseMap<PyObject *, Entry>;

PyObject *dispatch(PyObject *function, PyObject *const *args, size_t flags,
                   PyObject *keywords) {
  Entry entry = entries.lookup(function);
  return slotResult([&] {
    Call call{function, args, flags, keywords, entry.original};
    if (!entry.checksHandles)
      return entry.guard(call);
    catchUpWithErasures();
    call.checkArguments();
    nb::object result = entry.guard ? entry.guard(call) : call.proceed();
    if (result)
      pinHandles(result);
    return result;
  });
}

void install(nb::object function, Guard guard, bool checksHandles = true) {
  PyObject *raw = function.release().ptr();
  vectorcallfunc &slot = vectorcallOf(raw);
  Entry &entry = entries.try_emplace(raw, Entry{slot}).first->second;
  if (guard && entry.guard && guard != entry.guard)
    raise(PyExc_ImportError,
          format("{0} has two guards", nb::repr(raw).c_str()));
  if (guard || !entry.guard)
    entry = {entry.original, guard, checksHandles};
  slot = dispatch;
}

nb::object functionOf(nb::handle owner, const char *name) {
  nb::object member = owner.attr("__dict__")[name];
  for (const char *inner : {"fget", "__func__"})
    member = nb::getattr(member, inner, member);
  return member;
}

} // namespace

nb::object Call::proceedWith(nb::handle argument,
                             nb::handle replacement) const {
  SmallVector<PyObject *> changed(all());
  *llvm::find(changed, argument.ptr()) = replacement.ptr();
  return nb::steal(
      original(function, changed.data(), numPositional(), keywords));
}

nb::handle Call::get(size_t position, const char *name) const {
  if (position < numPositional())
    return args[position];
  for (size_t i = numPositional(); name && i < all().size(); ++i)
    if (PyUnicode_CompareWithASCIIString(
            PyTuple_GET_ITEM(keywords, i - numPositional()), name) == 0)
      return args[i];
  return Py_None;
}

void guard(nb::handle owner, Names names, Guard guard) {
  for (const char *name : names)
    install(functionOf(owner, name), guard);
}

void guard(const char *className, Names names, Guard check) {
  guard(irModule().attr(className), names, check);
}

void intercept(const char *className, Names names, Guard guard) {
  for (const char *name : names)
    install(functionOf(irModule().attr(className), name), guard,
            /*checksHandles=*/false);
}

void guardSetter(const char *className, const char *name, Guard guard) {
  install(irModule().attr(className).attr("__dict__")[name].attr("fset"),
          guard);
}

} // namespace ext
