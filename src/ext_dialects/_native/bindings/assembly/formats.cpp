// Hands the formats that Python has checked to the core.
#include "bindings/assembly/directives.h"
#include "bindings/definition/loaded.h"
#include "bindings/runtime/ask.h"
#include "core/runtime/memo.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

enum class FormIndex {};

template <typename T> T read(nb::handle object, const char *name) {
  return nb::cast<T>(object.attr(name));
}

Start readStart(nb::handle from) {
  auto strings = [&](const char *name) {
    nb::object set = from.attr(name);
    return nb::cast<std::vector<std::string>>(nb::list(nb::handle(set)));
  };
  return {strings("tokens"), strings("prefixes")};
}

std::vector<Start> readStarts(nb::handle from) {
  std::vector<Start> starts;
  for (nb::handle each : from)
    starts.push_back(readStart(each));
  return starts;
}

struct Lowering {
  Entity build(nb::handle constraint) const {
    return peekEntity(builder(constraint), unwrapContext(context),
                      Named{"a constraint"});
  }

  Style lowerStyle(nb::handle from, const Field &field) const {
    Style style;
    style.kind = read<StyleKind>(from, "kind");
    style.start = readStart(from.attr("start"));
    style.isExact = field.isExact;
    style.isParameter = !format.definition;
    style.label = field.name;
    if (nb::object type = from.attr("type"); !type.is_none())
      style.type = cast<Type>(build(type));
    for (nb::handle item : from.attr("cases"))
      style.cases.emplace_back(read<std::string>(item, "keyword"),
                               toAttribute(build(item.attr("value"))));
    style.separator = read<std::string>(from, "separator");
    style.numPrinted = style.cases.size() - read<size_t>(from, "num_unprinted");
    if (nb::object name = from.attr("foreign"); !name.is_none())
      style.foreign =
          std::make_shared<NameStripper>(nb::cast<std::string>(name));
    if (nb::object cls = from.attr("stripped"); !cls.is_none())
      style.stripped = findParametric(unwrapContext(context), cls);
    if (nb::object element = from.attr("element"); !element.is_none())
      style.element = std::make_shared<Style>(lowerStyle(element, field));
    return style;
  }

  void lowerDirective(nb::handle from, Element &element) const {
    auto keep = [&](const char *half) {
      return Callback::create(context, from.attr(half),
                              ext::format("the {0} of custom<{1}> in '{2}'",
                                          half, element.text,
                                          schemaOf(owner).name));
    };
    element.parseFn = [fn = keep("parser"), owner = owner](
                          Parsed &parsed, const Element &self, bool optional) {
      return callParser(*fn, owner, parsed, self, optional);
    };
    element.printFn = [fn = keep("printer"), owner = owner](
                          const Subject &subject, const Element &self) {
      callPrinter(*fn, owner, subject, self);
    };
    format.canCallPython = canCallPrintingHooks;
  }

  std::vector<Element> lower(nb::handle elements) const {
    std::vector<Element> lowered;
    for (nb::handle from : elements) {
      Element &element = lowered.emplace_back();
      element.form = Form::all()[size_t(read<FormIndex>(from, "form"))];
      element.text = read<std::string>(from, "text");
      element.space = read<bool>(from, "space");
      element.followsWord = read<bool>(from, "follows_word");
      element.isRef = read<bool>(from, "is_ref");
      element.isTrailing = read<bool>(from, "is_trailing");
      element.fieldKind = read<FieldKind>(from, "field_kind");
      element.slot = format.slotOfAll(element.fieldKind);
      if (nb::object field = from.attr("field"); !field.is_none()) {
        element.slot = schemaOf(owner).find(field.attr("name").ptr());
        element.field = &format.fields[element.slot];
        element.style = lowerStyle(from.attr("style"), *element.field);
      }
      element.mayPrecedeWord = read<bool>(from, "may_precede_word");
      element.key = readStarts(from.attr("key"));
      element.more = readStarts(from.attr("more"));
      for (nb::handle key : from.attr("tails"))
        element.tails.push_back(readStarts(key));
      element.children = lower(from.attr("children"));
      element.anchors = lower(from.attr("anchors"));
      element.otherwise = lower(from.attr("otherwise"));
      if (element.is(customForm))
        lowerDirective(from, element);
    }
    return lowered;
  }

  void lowerFormat(nb::handle checked) const {
    format.elements = lower(checked.attr("elements"));
    nb::object ambiguity = checked.attr("ambiguity");
    format.isAmbiguous = read<bool>(ambiguity, "is_ambiguous");
    format.endStarts = readStarts(ambiguity.attr("end_starts"));
  }

  ContextRef &context;
  const CallbackRef &owner;
  Format &format;
  /// Gives the one type or attribute that satisfies a constraint.
  nb::handle builder;
};

/// While parsing, a block is in no op and a value may be a placeholder, so
/// Python cannot hold the real operands. It gets others of the same types.
LogicalResult inferFromTypes(const DynamicOpDefinition &definition,
                             TypeRange operandTypes, DictionaryAttr attributes,
                             Location location, SmallVectorImpl<Type> &types) {
  bool inferred = false;
  definition.pythonClass->invoke(location, [&](nb::handle,
                                               CallbackFrame &frame) {
    OperationState state(location, "builtin.unrealized_conversion_cast");
    llvm::append_range(state.types, operandTypes);
    Operation *standIn = Operation::create(state);
    py::PyOperationRef handle = adopt(frame.context, standIn);
    inferred = succeeded(definition.inferFn({standIn->getResults(), attributes},
                                            location, types));
  });
  return success(inferred);
}

void setOpFormat(OpDefinitionHandle &op, nb::handle checked,
                 nb::handle builder) {
  DynamicOpDefinition &definition = *op;
  Format format{definition.getFields()};
  format.definition = &definition;
  Lowering{op.context, definition.pythonClass, format, builder}.lowerFormat(
      checked);
  format.checksInference = read<bool>(checked, "checks_inference");
  format.singleBlock = read<bool>(checked, "single_block");
  format.terminator = read<std::string>(checked, "terminator");
  for (nb::handle source : checked.attr("type_sources")) {
    auto origin = read<TypeOrigin>(source, "origin");
    auto model = read<std::string>(source, "model");
    format.typeSources.push_back(
        {origin, definition.findField(model),
         toTypeCopy(schemaOf(definition.pythonClass), source.attr("copy"))});
    if (origin == TypeOrigin::Function)
      format.inferFn = [&definition](auto &&...arguments) {
        return inferFromTypes(definition, arguments...);
      };
  }
  attachFormat(definition, std::move(format));
}

void setParametricFormat(ParametricHandle &entity, nb::handle checked,
                         nb::handle builder) {
  ParametricDefinition &definition = *entity.definition;
  Format format{*definition.fields};
  Lowering{entity.context, definition.pythonClass, format, builder}.lowerFormat(
      checked);
  attachFormat(definition, std::move(format));
}

/// `name` takes the type or attribute, and returns a string that may be empty.
void setAlias(ParametricHandle &entity, Function name) {
  ParametricDefinition &definition = *entity.definition;
  definition.dialect.allowAliases();
  definition.aliasFn =
      [known = std::make_shared<Memo<Entity, StringAttr>>(),
       fn = Callback::create(entity.context, name,
                             format("get_alias of '{0}'", definition.label())),
       context = definition.dialect.getContext()](Entity entity) {
        // The method may print an op, whose printer would ask again.
        thread_local bool isAsking = false;
        if (isAsking)
          return StringRef();
        llvm::SaveAndRestore asking(isAsking, true);
        StringAttr alias = known->get(entity, [&] {
          return StringAttr::get(
              context, ask<std::string>(*fn, {}, entity).value_or(""));
        });
        return alias ? alias.getValue() : StringRef();
      };
}

Exports exports("assembly", [](nb::module_ &m) {
  nb::enum_<FormIndex> forms(m, "Form");
  // The order in which they were made is the linker's.
  llvm::sort(Form::all(), [](auto *a, auto *b) { return a->name < b->name; });
  for (auto [index, form] : llvm::enumerate(Form::all()))
    forms.value(form->name.data(), FormIndex(index));
  bindEnum<StyleKind>(m, "StyleKind");
  bindEnum<TypeOrigin>(m, "TypeOrigin");
  m.def("keep_as_text",
        [](ParametricHandle &entity) { keepAsText(*entity.definition); });
  m.def("keep_unknown_as_text",
        [](DialectHandle &self) { keepUnknownAsText(*self.dialect); });
  m.def("set_alias", setAlias);
  m.def("set_op_format", setOpFormat);
  m.def("set_parametric_format", setParametricFormat);
  m.def("set_result_names",
        [](OpDefinitionHandle &op, std::vector<std::string> names) {
          attachResultNames(*op, std::move(names));
        });
  m.def("set_result_names_fn", [](OpDefinitionHandle &op, nb::handle fn) {
    CallbackRef callback =
        Callback::create(op.context, fn, "get_asm_result_names");
    attachResultNames(*op,
                      [callback](Operation *named, OpAsmSetValueNameFn set) {
                        callResultNames(*callback, named, set);
                      });
  });
});

} // namespace
} // namespace ext
