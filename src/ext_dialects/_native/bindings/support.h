// What every file of the bindings needs; also their precompiled header.
#pragma once

// Python.h must come first.
#include "mlir/Bindings/Python/Nanobind.h"

#include "bindings/annotated.h"
#include "core/support.h"
#include "mlir/Bindings/Python/IRCore.h"
#include "mlir/CAPI/IR.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <variant>

namespace ext {

namespace nb = nanobind;
namespace py = ::mlir::python::MLIR_BINDINGS_PYTHON_DOMAIN;
using namespace nb::literals;

/// Sets the Python error for the C++ exception being handled.
void setPythonError();

/// Runs `body` for a raw CPython slot, which no exception may leave.
template <typename Body> PyObject *slotResult(Body &&body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    setPythonError();
    return nullptr;
  }
}

[[noreturn]] void raise(PyObject *type, const std::string &message);

/// Clears the Python error that is set, and returns its exception.
nb::object takeException();
/// Raises an exception that already has its traceback.
[[noreturn]] void reraise(nb::handle exception);

/// MLIR's text, which need not be valid UTF-8.
nb::object toStr(StringRef text);

/// Takes a new reference from the C API, which is null if that raised.
inline nb::object checked(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

/// What a callback returned. Raises if that is a generator or a coroutine,
/// since the callback's body has then not run.
nb::object ran(nb::object result);

/// "int", for messages.
std::string typeNameOf(nb::handle object);

/// Binds an EXT_ENUM. Python calls `TypeOf` `TYPE_OF`.
template <typename Enum, typename... Extra>
void bindEnum(nb::handle scope, const char *name, Extra... extra) {
  nb::enum_<Enum> bound(scope, name, extra...);
  int value = 0;
  for (StringRef each : llvm::split(enumeratorsOf(Enum()), ',')) {
    std::string snake = llvm::convertToSnakeFromCamelCase(each.trim());
    bound.value(StringRef(snake).upper().c_str(), Enum(value++));
  }
}

/// A file defines one of these as a static, to add names to the module or to a
/// submodule, or to install guards. They are bound in no particular order.
struct Exports {
  using Bind = void (*)(nb::module_ &);
  Exports(const char *submodule, Bind bind);
  explicit Exports(Bind bind) : Exports(nullptr, bind) {}
};

inline PyTypeObject *asType(nb::handle cls) {
  return reinterpret_cast<PyTypeObject *>(cls.ptr());
}

} // namespace ext
