#include "bindings/definition/schema.h"

#include "bindings/definition/classes.h"

namespace ext {
namespace {

/// `field` is a `Field`, which keeps its members alive.
FieldSpec readSpec(nb::handle field) {
  auto member = [&](const char *name) {
    // Making the key would take longer than the rest.
    static auto &keys = *new DenseMap<const void *, nb::handle>;
    nb::handle &key = keys[name];
    if (!key)
      key = checked(PyUnicode_InternFromString(name)).release();
    return nb::handle(field.attr(key));
  };
  auto optional = [&](const char *name) {
    nb::handle value = member(name);
    return value.is_none() ? nb::handle() : value;
  };
  auto flag = [&](const char *name) { return member(name).is(Py_True); };
  FieldSpec spec;
  spec.name = member("name");
  spec.kind = nb::cast<FieldKind>(member("kind"));
  spec.arity = nb::cast<Arity>(member("arity"));
  spec.constraint = member("constraint");
  spec.irName = member("ir_name");
  spec.defaultValue = optional("default");
  spec.factory = optional("factory");
  spec.encode = optional("encode");
  spec.decode = optional("decode");
  spec.keeps = optional("keeps");
  spec.required = flag("required");
  spec.inferred = flag("inferred");
  spec.keywordOnly = flag("kw_only");
  spec.readsAsType = flag("reads_as_type");
  spec.isScalar = flag("is_scalar");
  return spec;
}

int traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self))
    return 0;
  Schema &schema = *nb::inst_ptr<Schema>(self);
  Py_VISIT(schema.description.ptr());
  Py_VISIT(schema.fields.ptr());
  Py_VISIT(schema.newerFields.ptr());
  return 0;
}

ParametricDefinition *findByName(MLIRContext *context, bool isType,
                                 StringRef name) {
  auto [dialectName, mnemonic] = name.split('.');
  PythonDialect *dialect = PythonDialect::lookup(dialectName, context);
  return dialect ? dialect->findParametric(isType, mnemonic) : nullptr;
}

} // namespace

ParametricDefinition *findParametric(MLIRContext *context, nb::handle cls) {
  return findByName(context, isTypeClass(cls), schemaOf(cls).name);
}

Schema::Schema(std::string name, nb::object description, nb::tuple fields)
    : name(std::move(name)), description(description), fields(fields) {
  for (nb::handle field : fields)
    specs.push_back(readSpec(field));
  // A field with a default is keyword-only if a required one follows it.
  bool requiredFollows = false;
  for (size_t i = specs.size(); i-- > 0;) {
    if (specs[i].keywordOnly || (requiredFollows && !specs[i].required))
      continue;
    requiredFollows |= specs[i].required;
    positional.push_back(i);
  }
  std::reverse(positional.begin(), positional.end());
}

Schema *Schema::of(PyTypeObject *cls) {
  static PyObject *key = PyUnicode_InternFromString("_schema");
  static auto *schemaClass = classOf<Schema>();
  PyObject *schema = lookUpInClass(cls, key);
  return schema && Py_TYPE(schema) == schemaClass ? nb::inst_ptr<Schema>(schema)
                                                  : nullptr;
}

void Schema::checkStandsFor(const Schema &loaded) const {
  if (&loaded == this || loaded.id == equalId)
    return;
  description.attr("check_stands_for")(loaded.description);
  equalId = loaded.id;
}

void Schema::useCodecsOf(const Schema &newer) {
  for (auto [spec, other] : llvm::zip(specs, newer.specs))
    std::tie(spec.encode, spec.decode, spec.keeps, spec.isScalar) =
        std::tie(other.encode, other.decode, other.keeps, other.isScalar);
  newerFields = newer.fields;
}

void Schema::bind(ArrayRef<PyObject *> positionalArgs,
                  PyObject *const *keywordArgs, PyObject *keywords,
                  ArrayRef<PyObject *> extras,
                  MutableArrayRef<PyObject *> slots) const {
  auto fail = [&](const std::string &reason) {
    auto names = llvm::map_to_vector(positional, [&](unsigned i) {
      return nb::cast<std::string>(specs[i].name);
    });
    raise(PyExc_TypeError,
          format("'{0}'({1}) {2}", name, llvm::join(names, ", "), reason));
  };
  if (positionalArgs.size() > positional.size())
    fail(format("takes {0}, but got {1}",
                counted(positional.size(), "positional argument"),
                positionalArgs.size()));
  for (auto [index, argument] : llvm::zip(positional, positionalArgs))
    slots[index] = argument;

  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject *key = Py_NewRef(PyTuple_GET_ITEM(keywords, i));
    PyUnicode_InternInPlace(&key);
    nb::str owned = nb::steal<nb::str>(key);
    int index = find(key);
    if (auto *extra = llvm::find(extras, key); extra != extras.end())
      index = specs.size() + (extra - extras.begin());
    if (index < 0)
      fail(format("got an unexpected keyword argument '{0}'", owned.c_str()));
    if (slots[index])
      fail(format("got multiple values for argument '{0}'", owned.c_str()));
    slots[index] = keywordArgs[i];
  }
  for (auto [spec, slot] : llvm::zip(specs, slots))
    if (!slot && spec.required)
      fail(format("is missing the argument '{0}'",
                  nb::cast<std::string>(spec.name)));
}

void Schema::raiseNotLoaded(bool hasContext) const {
  StringRef dialect = StringRef(name).split('.').first;
  raise(PyExc_RuntimeError,
        hasContext ? format("'{0}' is not loaded in this Context; call load() "
                            "on the dialect '{1}' after defining it",
                            name, dialect)
                   : format("'{0}' needs a Context; enter one with `with "
                            "Context():` and call load() on the dialect '{1}'",
                            name, dialect));
}

void *Schema::checkLoaded(ContextState *state, void *definition,
                          const Callback *pythonClass) {
  if (!definition)
    raiseNotLoaded(true);
  pythonClass->get();
  checkStandsFor(*pythonClass->schema);
  cachedContext = state->id;
  return cachedDefinition = definition;
}

DynamicOpDefinition &Schema::getOp(ContextRef &context) {
  ContextState *state = ContextState::find(unwrapContext(context));
  if (state && state->id == cachedContext)
    return *static_cast<DynamicOpDefinition *>(cachedDefinition);
  DynamicOpDefinition *definition =
      DynamicOpDefinition::lookup(name, unwrapContext(context));
  return *static_cast<DynamicOpDefinition *>(checkLoaded(
      state, definition, definition ? definition->pythonClass.get() : nullptr));
}

ParametricDefinition &Schema::getParametric(ContextRef &context, bool isType) {
  ContextState *state = ContextState::find(unwrapContext(context));
  if (state && state->id == cachedContext)
    return *static_cast<ParametricDefinition *>(cachedDefinition);
  ParametricDefinition *definition =
      findByName(unwrapContext(context), isType, name);
  if (definition && !definition->fields)
    definition = nullptr;
  return *static_cast<ParametricDefinition *>(checkLoaded(
      state, definition, definition ? definition->pythonClass.get() : nullptr));
}

static Exports exports([](nb::module_ &m) {
  bindEnum<FieldKind>(m, "Kind", nb::is_arithmetic());
  bindEnum<Arity>(m, "Arity", nb::is_arithmetic());
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(traverse)}, {0, nullptr}};
  nb::class_<Schema>(m, "Schema", nb::type_slots(slots))
      .def(nb::init<std::string, nb::object, nb::tuple>())
      .def("use_codecs_of", &Schema::useCodecsOf)
      .def_prop_ro("positional", [](Schema &schema) {
        nb::list names;
        for (unsigned index : schema.positional)
          names.append(schema.specs[index].name);
        return nb::tuple(names);
      });
});

} // namespace ext
