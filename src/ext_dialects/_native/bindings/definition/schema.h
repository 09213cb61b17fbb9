// The fields of an op, type or attribute class, apart from any context.
#pragma once

#include "bindings/runtime/callback.h"
#include "bindings/stock/convert.h"
#include "core/ir/dialect.h"

namespace ext {

/// Mirrors `ext_dialects.definition.fields.Field`, and borrows from it.
struct FieldSpec {
  /// Interned.
  nb::handle name;
  FieldKind kind;
  Arity arity;
  nb::handle constraint, irName;
  /// Each is null if there is none.
  nb::handle defaultValue, factory, encode, decode;
  bool required, inferred;
  /// Reading it gives the type in a TypeAttr.
  bool readsAsType;
};

struct Schema {
  Schema(std::string name, std::string identity, nb::tuple fields);

  /// The schema that `cls` has or inherits; null for a template.
  static Schema *of(PyTypeObject *cls);

  /// The index of the field with that interned name, or -1.
  int find(PyObject *fieldName) const {
    for (size_t i = 0; i < specs.size(); ++i)
      if (specs[i].name.ptr() == fieldName)
        return i;
    return -1;
  }

  /// Whether `other` is this class, or this class statement run at another time
  /// with the same fields. Contexts that loaded one then accept both.
  bool standsFor(const Schema *other) const;

  /// Sorts a call's arguments into one slot per field, then one per name in
  /// `extras`. Slots of omitted arguments stay null.
  void bind(ArrayRef<PyObject *> positionalArgs, PyObject *const *keywordArgs,
            PyObject *keywords, ArrayRef<PyObject *> extras,
            MutableArrayRef<PyObject *> slots) const;

  // The definition in `context`. Each raises if it is not loaded there.
  DynamicOpDefinition &getOp(ContextRef &context);
  ParametricDefinition &getParametric(ContextRef &context, bool isType);
  [[noreturn]] void raiseNotLoaded(bool hasContext) const;

  /// "demo.add".
  const std::string name;
  /// The class's module and qualified name.
  const std::string identity;
  nb::tuple fields;
  SmallVector<FieldSpec, 4> specs;
  /// The fields that can be passed by position, in order.
  SmallVector<unsigned, 4> positional;

private:
  void *checkLoaded(ContextState *state, void *definition,
                    const Callback *pythonClass);

  uint64_t cachedContext = 0;
  void *cachedDefinition = nullptr;
};

inline Schema &schemaOf(const CallbackRef &pythonClass) {
  pythonClass->get();
  return *pythonClass->schema;
}

} // namespace ext
