// The casters that users register with the stock bindings, remembered.
//
// The stock look-up hashes the dialect's name each time, which takes a fifth of
// the time of reading a field.
#pragma once

#include "bindings/handles/classes.h"

namespace ext {

/// What makes the Python object for a value of `type`. Mostly null.
nb::object valueCasterOf(Type type);

/// The stock class of the types and attributes that are read most, unless the
/// user has registered another; else null. That saves calling its caster, which
/// makes two objects.
PyTypeObject *commonClassOf(TypeID id, Dialect &dialect);

/// Call after a caster has been registered.
void forgetCasters();

} // namespace ext
