// The fields of an op, type or attribute class, apart from any context.
#pragma once

#include "bindings/runtime/callback.h"
#include "bindings/runtime/convert.h"
#include "core/ir/dialect.h"

namespace ext {

/// Made from an `ext_dialects.definition.fields.Field`, from which it borrows.
struct FieldSpec {
  /// Interned.
  nb::handle name;
  FieldKind kind;
  Arity arity;
  nb::handle constraint, irName;
  /// Each is null if there is none.
  nb::handle defaultValue, factory;
  bool required, inferred, keywordOnly;
  /// Reading it gives the type in a TypeAttr.
  bool readsAsType;
  /// See `Codec`.
  struct {
    nb::handle encode, decode, keeps, takes;
    bool isScalar;
  } codec;
};

struct Schema {
  Schema(std::string name, nb::object description, nb::tuple fields);

  /// The schema that `cls` has or inherits; null for a template.
  static Schema *of(PyTypeObject *cls);

  /// The index of the field with that interned name, or -1.
  int find(PyObject *fieldName) const {
    return indices.lookup_or(fieldName, -1);
  }

  /// Raises unless `loaded`, which a context has under the same name, is this
  /// class or means the same, as when a class statement is run again.
  void checkStandsFor(const Schema &loaded) const;

  /// Converts values as `newer` does, and so to and from its enums.
  void useCodecsOf(const Schema &newer);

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
  nb::object description;
  /// What `specs` borrows from: its own fields, and those of a newer class.
  nb::tuple fields, newerFields;
  SmallVector<FieldSpec, 4> specs;
  /// The fields that can be passed by position, in order.
  SmallVector<unsigned, 4> positional;

private:
  void *checkLoaded(ContextState *state, void *definition,
                    const Callback *pythonClass);

  llvm::SmallDenseMap<PyObject *, int, 8> indices;

  static inline uint64_t lastId = 0;
  const uint64_t id = ++lastId;
  /// The last class that was found to mean the same.
  mutable uint64_t equalId = id;
  uint64_t cachedContext = 0;
  void *cachedDefinition = nullptr;
};

/// From a Python TypeCopy among the schema's fields, or None.
TypeCopy toTypeCopy(const Schema &schema, nb::handle copy);

/// The type or attribute that `context` has under the name of `cls`, or null.
ParametricDefinition *findParametric(MLIRContext *context, nb::handle cls);

inline Schema &schemaOf(nb::handle cls) { return *Schema::of(asType(cls)); }
inline Schema &schemaOf(const CallbackRef &pythonClass) {
  pythonClass->get();
  return *pythonClass->schema;
}

} // namespace ext
