#include "bindings/support.h"

namespace ext {

void setPythonError() {
  // Going through a nanobind function applies all of its translators.
  static nb::handle rethrow = nb::cpp_function([] { throw; }).release();
  PyObject_CallNoArgs(rethrow.ptr());
}

void raise(PyObject *type, const std::string &message) {
  PyErr_SetObject(type, toStr(message).ptr());
  throw nb::python_error();
}

nb::object takeException() {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback)
    PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return nb::steal(value);
}

void reraise(nb::handle exception) {
  PyErr_Restore(exception.type().inc_ref().ptr(), exception.inc_ref().ptr(),
                PyException_GetTraceback(exception.ptr()));
  throw nb::python_error();
}

nb::object toStr(StringRef text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

nb::object ran(nb::object result) {
  PyObject *raw = result.ptr();
  if (!PyGen_CheckExact(raw) && !PyCoro_CheckExact(raw) &&
      !PyAsyncGen_CheckExact(raw))
    return result;
  // Or Python would also warn that it was never awaited.
  if (PyCoro_CheckExact(raw))
    result.attr("close")();
  raise(PyExc_TypeError,
        format("the callback returned a {0}, which nothing would run; write a "
               "plain function, with no `yield` or `async`",
               typeNameOf(result)));
}

std::string typeNameOf(nb::handle object) {
  return nb::cast<std::string>(object.type().attr("__name__"));
}

} // namespace ext
