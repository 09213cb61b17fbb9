#include "bindings/definition/schema.h"

#include "bindings/definition/classes.h"

namespace ext {
namespace {

/// Borrowed; null for None.
nb::handle memberOf(nb::handle owner, const char *name) {
  // Making the key would take longer than the rest.
  static auto &keys = *new DenseMap<const void *, nb::handle>;
  nb::handle &key = keys[name];
  if (!key)
    key = checked(PyUnicode_InternFromString(name)).release();
  nb::object value = owner.attr(key);
  return value.is_none() ? nb::handle() : nb::handle(value);
}

/// `field` is a `Field`, which keeps its members alive.
FieldSpec readSpec(nb::handle field) {
  auto member = [&](const char *name) { return memberOf(field, name); };
  nb::handle codec = member("codec");
  return {.name = member("name"),
          .kind = nb::cast<FieldKind>(member("kind")),
          .arity = nb::cast<Arity>(member("arity")),
          .constraint = member("constraint"),
          .irName = member("ir_name"),
          .defaultValue = member("default"),
          .factory = member("factory"),
          .required = member("required").is(Py_True),
          .inferred = member("inferred").is(Py_True),
          .keywordOnly = member("kw_only").is(Py_True),
          .readsAsType = member("reads_as_type").is(Py_True),
          .codec = {memberOf(codec, "encode"), memberOf(codec, "decode"),
                    memberOf(codec, "keeps"), memberOf(codec, "takes"),
                    memberOf(codec, "is_scalar").is(Py_True)}};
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

} // namespace

TypeCopy toTypeCopy(const Schema &schema, nb::handle from) {
  TypeCopy copy;
  if (from.is_none())
    return copy;
  for (nb::handle name : from.attr("sources"))
    copy.sources.push_back(schema.find(
        checked(PyUnicode_InternFromString(nb::str(name).c_str())).ptr()));
  copy.onlyTensors = from.attr("only_tensors").is(Py_True);
  copy.transform = nb::cast<TypeTransform>(from.attr("transform"));
  return copy;
}

ParametricDefinition *findParametric(MLIRContext *context, nb::handle cls) {
  return ParametricDefinition::lookup(context, isTypeClass(cls),
                                      schemaOf(cls).name);
}

Schema::Schema(std::string name, nb::object description, nb::tuple fields)
    : name(std::move(name)), description(description), fields(fields) {
  for (nb::handle field : fields) {
    specs.push_back(readSpec(field));
    indices[specs.back().name.ptr()] = specs.size() - 1;
  }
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
    spec.codec = other.codec;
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
      ParametricDefinition::lookup(unwrapContext(context), isType, name);
  if (definition && !definition->fields)
    definition = nullptr;
  return *static_cast<ParametricDefinition *>(checkLoaded(
      state, definition, definition ? definition->pythonClass.get() : nullptr));
}

static Exports exports([](nb::module_ &m) {
  bindEnum<FieldKind>(m, "Kind", nb::is_arithmetic());
  bindEnum<TypeTransform>(m, "TypeTransform");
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
