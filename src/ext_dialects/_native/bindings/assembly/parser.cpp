// The parsing half of a custom directive.
#include "bindings/assembly/directives.h"
#include "bindings/definition/accessors.h"
#include "bindings/definition/values.h"

#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

nb::handle parseErrorClass() {
  static nb::handle type = PyErr_NewExceptionWithDoc(
      "ext_dialects.assembly.ParseError",
      "Raise it in a custom directive to reject the text with a message.",
      nullptr, nullptr);
  return type;
}

EXT_ANNOTATED(Integer, "int")
EXT_ANNOTATED(Real, "float")
EXT_ANNOTATED(Text, "str")
EXT_ANNOTATED(Words, EXT_ITERABLE("str"))
EXT_ANNOTATED(UnresolvedObject, "Unresolved")
EXT_ANNOTATED(RegionArguments, EXT_ITERABLE("tuple[Unresolved, mlir.ir.Type]"))

/// An operand, region or successor that is not part of any op yet.
struct Unresolved {
  uint64_t serial;
  FieldKind kind;
  /// In the list of that kind in `Parsed`.
  size_t index;
};

struct ParseCall : DirectiveCall {
  ParseCall(ContextRef &context, Parsed &parsed)
      : DirectiveCall(context), parsed(parsed) {}

  nb::object wrap(FieldKind kind, size_t index) {
    return nb::cast(Unresolved{serial, kind, index});
  }
  size_t unwrap(nb::handle object, FieldKind kind, What what) {
    Unresolved *item;
    if (!nb::try_cast(object, item) || !item || item->kind != kind)
      raiseWrongType(what, format("a parsed {0}", kindName(kind)), object);
    if (item->serial != serial)
      refuse(what() + " was parsed by another call");
    return item->index;
  }

  Parsed &parsed;
  /// MLIR has reported an error, after which its parser cannot go on.
  bool hasFailed = false;
};

/// Python's `AsmParser`.
struct Parser {
  ParseCall &call() const {
    auto &call = static_cast<ParseCall &>(DirectiveCall::get(serial, "parser"));
    if (call.hasFailed)
      raise(parseErrorClass().ptr(), "the text has already failed to parse");
    return call;
  }
  MLIRContext *context() const { return unwrapContext(call().context); }

  /// Raises if `step` fails, which must then have reported why.
  void run(function_ref<ParseResult(AsmParser &)> step) const {
    ParseCall &current = call();
    llvm::SaveAndRestore inMLIR(current.isInMLIR, true);
    if ((current.hasFailed = failed(step(current.parsed.parser))))
      raise(parseErrorClass().ptr(), "the text failed to parse");
  }
  OpAsmParser &opParser() const {
    if (OpAsmParser *parser = call().parsed.opParser)
      return *parser;
    raise(PyExc_TypeError,
          "a type or attribute has no operands, regions or successors");
  }
  bool sees(char start) const {
    return peekCharacter(call().parsed.parser) == start;
  }

  uint64_t serial;
};

/// Binds `parse_<name>` and `parse_optional_<name>`. `step` is told if it is
/// optional, and then returns None where the text has none.
template <typename Result, typename... Args, typename... Extra>
void bindBoth(nb::class_<Parser> &cls, const std::string &name,
              Result (*step)(Parser &, bool, Args...), Extra... extra) {
  cls.def(
      ("parse_" + name).c_str(),
      [step](Parser &self, Args... args) { return step(self, false, args...); },
      extra...);
  cls.def(("parse_optional_" + name).c_str(),
          [step](Parser &self, Args... args) {
            return std::optional(step(self, true, args...));
          },
          extra...);
}

bool parseLiteral(Parser &self, std::string_view text, bool optional) {
  const Punctuation *token = Punctuation::lookup(text);
  if (!token && !isKeyword(text))
    refuse(format("'{0}' is neither a keyword nor punctuation", text));
  AsmParser &parser = self.call().parsed.parser;
  if (optional)
    return succeeded(token ? (parser.*token->parseOptional)()
                           : parser.parseOptionalKeyword(StringRef(text)));
  self.run([&](AsmParser &) {
    return token ? (parser.*token->parse)()
                 : parser.parseKeyword(StringRef(text));
  });
  return true;
}

Integer parseInteger(Parser &self, bool optional) {
  APInt value;
  bool isPresent;
  self.run([&](AsmParser &parser) -> ParseResult {
    OptionalParseResult parsed = parser.parseOptionalInteger(value);
    if ((isPresent = parsed.has_value()))
      return *parsed;
    return optional ? ParseResult(success())
                    : parser.emitError(parser.getCurrentLocation(),
                                       "expected integer value");
  });
  if (!isPresent)
    return nb::none();
  // `true` is one bit wide.
  return toPythonInt(value, value.getBitWidth() > 1);
}

Text parseKeyword(Parser &self, bool optional, Words among) {
  std::vector<std::string> words;
  if (PyUnicode_Check(among.ptr()))
    words.push_back(nb::cast<std::string>(among));
  else if (!among.is_none() && !nb::try_cast(nb::list(among), words))
    raiseWrongType(Named{"among"}, "strings", among);
  SmallVector<StringRef> allowed(words.begin(), words.end());
  StringRef keyword;
  self.run([&](AsmParser &parser) -> ParseResult {
    if (succeeded(among.is_none()
                      ? parser.parseOptionalKeyword(&keyword)
                      : parser.parseOptionalKeyword(&keyword, allowed)) ||
        optional)
      return success();
    return parser.emitError(parser.getCurrentLocation(),
                            among.is_none() ? "expected valid keyword"
                                            : "expected one of: ")
           << llvm::join(words, ", ");
  });
  return keyword.empty() ? nb::none() : toStr(keyword);
}

/// An integer is none, unless it is the bits of a double as MLIR prints them.
bool beginsFloat(const char *text) {
  text = *text == '-' ? nextToken(text + 1) : text;
  if (text[0] == '0' && text[1] == 'x')
    return std::strspn(text + 2, "0123456789abcdefABCDEF") == 16;
  size_t digits = std::strspn(text, "0123456789");
  return digits != 0 && text[digits] == '.';
}

Real parseFloat(Parser &self, bool optional) {
  if (optional && !beginsFloat(nextToken(self.call().parsed.parser)))
    return nb::none();
  double value;
  self.run([&](AsmParser &parser) { return parser.parseFloat(value); });
  return nb::object(nb::float_(value));
}

Text parseString(Parser &self, bool optional) {
  if (optional && !self.sees('"'))
    return nb::none();
  std::string text;
  self.run([&](AsmParser &parser) { return parser.parseString(&text); });
  return toPythonString(text);
}

TypeObject parseType(Parser &self, bool optional) {
  Type type;
  self.run(
      [&](AsmParser &parser) { return Style().parse(parser, type, optional); });
  return type ? wrapType(self.call().context, type) : nb::none();
}

AttributeObject parseAttribute(Parser &self, bool optional, TypeObject type) {
  Style style;
  if (!type.is_none())
    style.type = toType(type, self.context(), Named{"the attribute's type"});
  Attribute attr;
  self.run(
      [&](AsmParser &parser) { return style.parse(parser, attr, optional); });
  return wrapAttr(self.call().context, attr);
}

template <bool allowResultNumber>
UnresolvedObject parseOperand(Parser &self, bool optional) {
  if (optional && !self.sees('%'))
    return nb::none();
  OpAsmParser &parser = self.opParser();
  auto &operands = self.call().parsed.operands;
  self.run([&](AsmParser &) {
    return parser.parseOperand(operands.emplace_back(), allowResultNumber);
  });
  return self.call().wrap(FieldKind::Operand, operands.size() - 1);
}

UnresolvedObject parseRegion(Parser &self, RegionArguments pairs) {
  OpAsmParser &parser = self.opParser();
  ParseCall &call = self.call();
  SmallVector<OpAsmParser::Argument> arguments;
  Named what{"each argument of a region"};
  forEachItem(pairs, Named{"arguments"}, "a sequence", [&](nb::handle pair) {
    if (!PyTuple_Check(pair.ptr()) || nb::len(pair) != 2)
      raiseWrongType(what, "a (name, type) tuple", pair);
    size_t index = call.unwrap(pair[0], FieldKind::Operand, what);
    arguments.push_back(
        {call.parsed.operands[index], toType(pair[1], self.context(), what)});
  });
  auto &regions = call.parsed.regions;
  self.run([&](AsmParser &) {
    return parser.parseRegion(*regions.emplace_back(std::make_unique<Region>()),
                              arguments);
  });
  return call.wrap(FieldKind::Region, regions.size() - 1);
}

UnresolvedObject parseSuccessor(Parser &self) {
  OpAsmParser &parser = self.opParser();
  auto &successors = self.call().parsed.successors;
  self.run([&](AsmParser &) {
    return parser.parseSuccessor(successors.emplace_back());
  });
  return self.call().wrap(FieldKind::Successor, successors.size() - 1);
}

nb::typed<nb::dict, nb::str, AttributeObject> parseAttrDict(Parser &self,
                                                            bool keyword) {
  NamedAttrList attrs;
  self.run([&](AsmParser &parser) {
    return keyword ? parser.parseOptionalAttrDictWithKeyword(attrs)
                   : parser.parseOptionalAttrDict(attrs);
  });
  nb::dict entries;
  for (NamedAttribute attr : attrs)
    entries[toStr(attr.getName())] =
        wrapAttr(self.call().context, attr.getValue());
  return entries;
}

/// What `ref(...)` passes.
nb::object readRef(Parser &self, const Schema &schema, const Element &element) {
  ParseCall &call = self.call();
  Parsed::Slot slot = call.parsed.slots[element.slot];
  if (element.is(attributeForm)) {
    const Field &field = *element.field;
    Attribute attr = call.parsed.getAttrOrDefault(element.slot);
    self.run([&](AsmParser &parser) -> ParseResult {
      Solutions solutions;
      std::string error =
          attr && !isAbsent(attr)
              ? field.constraint->whyNot(toEntity(attr), solutions)
              : "";
      if (error.empty())
        return success();
      return parser.emitError(parser.getNameLoc(), field.label() + " " + error);
    });
    return readAttribute(call.context, attr, schema.specs[element.slot]);
  }
  bool isType = element.is(typesForm);
  Segment segment = isType ? slot.types : slot.values;
  nb::list items;
  for (unsigned i = segment.start; i < segment.start + segment.size; ++i)
    items.append(isType ? wrapType(call.context, call.parsed.types[i])
                        : call.wrap(FieldKind::Operand, i));
  if (element.getArity() == Arity::Variadic)
    return items;
  return segment.size ? nb::object(items[0]) : nb::none();
}

void storeEntries(ParseCall &call, const Element &element, nb::handle value,
                  What what) {
  Parsed &parsed = call.parsed;
  auto store = [&](auto &list, Segment &segment, auto convert) {
    std::remove_reference_t<decltype(list)> items;
    auto add = [&](nb::handle item) { items.push_back(convert(item)); };
    if (element.getArity() == Arity::Variadic)
      forEachItem(value, what, "a sequence", add);
    else if (element.getArity() == Arity::Single || !value.is_none())
      add(value);
    segment = {unsigned(list.size()), unsigned(items.size())};
    llvm::move(items, std::back_inserter(list));
  };
  auto indexOf = [&](nb::handle item) {
    return call.unwrap(item, element.fieldKind, what);
  };
  Parsed::Slot &slot = parsed.slots[element.slot];
  if (element.is(typesForm))
    return store(parsed.types, slot.types, [&](nb::handle item) {
      return toType(item, unwrapContext(call.context), what);
    });
  if (element.fieldKind == FieldKind::Operand)
    return store(parsed.operands, slot.values, [&](nb::handle item) {
      size_t index = indexOf(item);
      return parsed.operands[index];
    });
  if (element.fieldKind == FieldKind::Successor)
    return store(parsed.successors, slot.values, [&](nb::handle item) {
      size_t index = indexOf(item);
      return parsed.successors[index];
    });

  // Regions stay in `parsed`, which knows how to drop them after an error.
  SmallVector<size_t> indices;
  if (element.getArity() == Arity::Variadic)
    forEachItem(value, what, "a sequence",
                [&](nb::handle item) { indices.push_back(indexOf(item)); });
  else if (!value.is_none())
    indices.push_back(indexOf(value));
  slot.values = {unsigned(parsed.regions.size()), unsigned(indices.size())};
  for (size_t index : indices) {
    if (!parsed.regions[index])
      refuse(what() + " is a region that has been returned already");
    std::unique_ptr<Region> region = std::move(parsed.regions[index]);
    parsed.regions.push_back(std::move(region));
  }
}

void store(ParseCall &call, const Schema &schema, const Element &element,
           nb::handle value) {
  auto what = [&] { return "the value for " + element.text; };
  Bindings none;
  AttributeConverter converter{call.context, none, what};
  if (element.is(valuesForm) || element.is(typesForm))
    return storeEntries(call, element, value, what);
  if (!element.is(attributeForm)) {
    auto entries = dyn_cast<DictionaryAttr>(
        converter.convert(value, {Constraint::Kind::Any}));
    if (!entries)
      raiseWrongType(what, "a dict", value);
    return call.parsed.attributes->append(entries.getValue());
  }
  if (value.is_none() && element.field->defaultValue)
    return;
  try {
    call.parsed.setAttr(
        element,
        converter.convert(value, schema.specs[element.slot], *element.field));
  } catch (std::invalid_argument &error) {
    // A number that does not fit is a fault of the text.
    raise(parseErrorClass().ptr(), error.what());
  }
}

void runParser(nb::handle fn, ParseCall &call, const Schema &schema,
               const Element &directive, bool optional) {
  Parsed &parsed = call.parsed;
  Parser parser{call.serial};
  nb::list arguments;
  arguments.append(Parser(parser));
  SmallVector<const Element *> outputs;
  for (const Element &element : directive.children)
    if (element.isRef)
      arguments.append(readRef(parser, schema, element));
    else
      outputs.push_back(&element);

  SMLoc before = parsed.parser.getCurrentLocation();
  size_t firstRegion = parsed.regions.size();
  nb::object answer = fn(*arguments);
  size_t endRegion = parsed.regions.size();
  if (call.hasFailed ||
      (optional && parsed.parser.getCurrentLocation() == before))
    return;
  // Converting the answer may run Python, which must not parse any more.
  call.isInMLIR = true;
  if (outputs.size() == 1) {
    store(call, schema, *outputs[0], answer);
  } else if (!outputs.empty()) {
    if (!PyTuple_Check(answer.ptr()) || nb::len(answer) != outputs.size())
      raise(PyExc_TypeError,
            format("it must return a tuple of {0}, but returned {1}",
                   counted(outputs.size(), "value"), textOf(nb::repr(answer))));
    for (auto [index, element] : llvm::enumerate(outputs))
      store(call, schema, *element, answer[index]);
  }
  for (size_t i = firstRegion; i < endRegion; ++i)
    if (parsed.regions[i])
      refuse("it must return every region that it parses");
}

} // namespace

ParseResult callParser(Callback &fn, const CallbackRef &owner, Parsed &parsed,
                       const Element &directive, bool optional) {
  AsmParser &parser = parsed.parser;
  SMLoc start = parser.getCurrentLocation();
  bool hasFailed = false;
  bool returned =
      fn.invoke(parser.getEncodedSourceLoc(start), [&](nb::handle callable,
                                                       CallbackFrame &frame) {
        ParseCall call(frame.context, parsed);
        try {
          runParser(callable, call, schemaOf(owner), directive, optional);
          hasFailed = call.hasFailed;
        } catch (nb::python_error &error) {
          if (!error.matches(parseErrorClass()))
            throw;
          hasFailed = call.isInMLIR = true;
          if (!call.hasFailed)
            parser.emitError(start, textOf(error.value()));
        }
      });
  return success(returned && !hasFailed);
}

static Exports exports("assembly", [](nb::module_ &m) {
  m.attr("ParseError") = parseErrorClass();
  nb::class_<Unresolved>(m, "Unresolved");
  nb::class_<Parser> parser(m, "AsmParser");
  bindBoth(parser, "integer", parseInteger);
  bindBoth(parser, "float", parseFloat);
  bindBoth(parser, "keyword", parseKeyword, "among"_a = nb::none());
  bindBoth(parser, "string", parseString);
  bindBoth(parser, "type", parseType);
  bindBoth(parser, "attribute", parseAttribute, "type"_a = nb::none());
  bindBoth(parser, "operand", parseOperand<true>);
  parser
      .def("parse_literal",
           [](Parser &self, std::string_view text) {
             parseLiteral(self, text, false);
           })
      .def("parse_optional_literal",
           [](Parser &self, std::string_view text) {
             return parseLiteral(self, text, true);
           })
      .def("parse_symbol_name",
           [](Parser &self) {
             StringAttr name;
             self.run([&](AsmParser &p) { return p.parseSymbolName(name); });
             return Text(toStr(name));
           })
      .def("parse_dimension_list",
           [](Parser &self) {
             SmallVector<int64_t> sizes;
             self.run(
                 [&](AsmParser &p) { return p.parseDimensionList(sizes); });
             return std::vector<int64_t>(sizes.begin(), sizes.end());
           })
      .def("parse_optional_attr_dict", parseAttrDict, "keyword"_a = false)
      .def("parse_argument",
           [](Parser &self) { return parseOperand<false>(self, false); })
      .def("parse_region", parseRegion, "arguments"_a = nb::tuple())
      .def("parse_successor", parseSuccessor);
});

} // namespace ext
