// The hooks that run while printing: custom directives, and names of results.
#include "bindings/assembly/directives.h"
#include "bindings/definition/accessors.h"
#include "bindings/definition/values.h"
#include "bindings/guards/guards.h"
#include "bindings/runtime/python_run.h"

#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

EXT_ANNOTATED(Entries, "collections.abc.Mapping[str, object]")

/// The run in which this thread is inside a printing hook of an op, if it is.
thread_local std::optional<Run *> hookRun;

struct PrintCall : DirectiveCall {
  PrintCall(ContextRef &context, const Subject &subject,
            const Element &directive)
      : DirectiveCall(context), subject(subject), directive(directive) {}
  ~PrintCall() {
    for (; indent; --indent)
      subject.printer->decreaseIndent();
  }

  const Subject &subject;
  const Element &directive;
  /// A space may be owed before the first thing printed.
  bool isFirst = true;
  unsigned indent = 0;
};

/// Python's `AsmPrinter`.
struct Printer {
  PrintCall &call() const {
    return static_cast<PrintCall &>(DirectiveCall::get(serial, "printer"));
  }
  MLIRContext *context() const { return unwrapContext(call().context); }

  void run(function_ref<void(AsmPrinter &)> step, bool mayBeWord = true) const {
    PrintCall &current = call();
    llvm::SaveAndRestore inMLIR(current.isInMLIR, true);
    if (std::exchange(current.isFirst, false) &&
        (current.directive.space ||
         (current.directive.followsWord && mayBeWord)))
      *current.subject.printer << ' ';
    step(*current.subject.printer);
  }
  OpAsmPrinter &opPrinter() const {
    if (OpAsmPrinter *printer = call().subject.opPrinter)
      return *printer;
    raise(PyExc_TypeError, "only the directive of an op can do that");
  }

  uint64_t serial;
};

Attribute toAttribute(Printer &self, nb::handle value) {
  Bindings none;
  Named what{"the attribute to print"};
  return AttributeConverter{self.call().context, none, what}.convert(
      value, {Constraint::Kind::Any});
}

void printAttrDict(Printer &self, Entries entries, bool keyword) {
  OpAsmPrinter &printer = self.opPrinter();
  auto attrs = dyn_cast<DictionaryAttr>(toAttribute(self, entries));
  if (!attrs)
    raiseWrongType(Named{"the attributes to print"}, "a dict", entries);
  if (attrs.empty())
    return;
  // It brings its own space.
  self.call().isFirst = false;
  self.run([&](AsmPrinter &) {
    if (keyword)
      printer.printOptionalAttrDictWithKeyword(attrs.getValue());
    else
      printer.printOptionalAttrDict(attrs.getValue());
  });
}

void printRegion(Printer &self, RegionObject object, bool entryArguments,
                 bool terminators) {
  OpAsmPrinter &printer = self.opPrinter();
  Region *region = toRegion(object, self.context(), Named{"the region"});
  if (region->getParentOp() != self.call().subject.op)
    refuse("the region must belong to the op being printed");
  self.run([&](AsmPrinter &) {
    printer.printRegion(*region, entryArguments, terminators);
  });
}

nb::object readArgument(PrintCall &call, const Schema &schema,
                        const Element &element) {
  const Subject &subject = call.subject;
  if (element.is(attributeForm))
    return readAttribute(call.context, subject.getAttr(element),
                         schema.specs[element.slot]);
  if (!element.is(valuesForm) && !element.is(typesForm)) {
    nb::dict entries;
    for (NamedAttribute attr : subject.getDictionary(element))
      entries[toStr(attr.getName())] = wrapAttr(call.context, attr.getValue());
    return entries;
  }

  Operation *op = subject.op;
  auto item = [&](unsigned i) -> nb::object {
    if (element.is(typesForm))
      return wrapType(call.context, element.fieldKind == FieldKind::Operand
                                        ? op->getOperand(i).getType()
                                        : op->getResult(i).getType());
    if (element.fieldKind == FieldKind::Operand)
      return wrapValue(call.context, op->getOperand(i));
    if (element.fieldKind == FieldKind::Successor)
      return wrapBlock(call.context, op->getSuccessor(i));
    return instantiate<py::PyRegion>(stock.region, handleFor(call.context, op),
                                     wrap(&op->getRegion(i)));
  };
  static const Field all{"", FieldKind::Operand, Arity::Variadic};
  return readGroup(element.field ? *element.field : all,
                   subject.getSegment(element), item);
}

/// Makes what prints a type or an attribute raise what a directive raised.
void guardPrinting() {
  Guard raising = [](const Call &call) {
    PythonRun run;
    nb::object result = call.proceed();
    run.raiseOwnException();
    return result;
  };
  for (const char *className : {"Type", "Attribute"})
    guard(className, {"__str__", "dump"}, raising);
  guard("NamedAttribute", {"__repr__"}, raising);
  guard("Location", {"__repr__"}, raising);
  // Each stock class has its own, and may hold one of ours.
  for (nb::handle cls : irModule().attr("__dict__").attr("values")()) {
    auto *type = asType(cls);
    if (PyType_Check(cls.ptr()) &&
        (PyType_IsSubtype(type, stock.type) ||
         PyType_IsSubtype(type, stock.attribute)) &&
        PyMapping_HasKeyString(cls.attr("__dict__").ptr(), "__repr__"))
      guard(cls, {"__repr__"}, raising);
  }
}

} // namespace

bool canCallPrintingHooks() { return !hookRun || *hookRun == Run::current(); }

void callPrinter(Callback &fn, const CallbackRef &owner, const Subject &subject,
                 const Element &directive) {
  fn.invoke(subject.op ? CallSite(subject.op) : CallSite(),
            [&](nb::handle callable, CallbackFrame &frame) {
              llvm::SaveAndRestore inHook(hookRun, subject.op ? Run::current()
                                                              : hookRun);
              PrintCall call(frame.context, subject, directive);
              nb::list arguments;
              arguments.append(Printer{call.serial});
              for (const Element &element : directive.children)
                arguments.append(readArgument(call, schemaOf(owner), element));
              ran(callable(*arguments));
            });
}

void callResultNames(Callback &fn, Operation *op, OpAsmSetValueNameFn set) {
  if (!canCallPrintingHooks())
    return;
  fn.invoke(op, [&](nb::handle callable, CallbackFrame &frame) {
    llvm::SaveAndRestore inHook(hookRun, std::optional(Run::current()));
    nb::object answer = callable(wrapOp(frame.context, op));
    unsigned count = 0;
    auto add = [&](nb::handle name) {
      if (count == op->getNumResults())
        refuse("it returned more names than the op's " +
               counted(count, "result"));
      if (!name.is_none() && !PyUnicode_Check(name.ptr()))
        raiseWrongType(Named{"each name"}, "a str or None", name);
      set(op->getResult(count++), name.is_none() ? "" : textOf(name));
    };
    if (PyUnicode_Check(answer.ptr()))
      add(answer);
    else if (!answer.is_none())
      forEachItem(answer, Named{"its result"}, "a name or a sequence of names",
                  add);
  });
}

static Exports exports("assembly", [](nb::module_ &m) {
  guardPrinting();
  auto text = [](void (AsmPrinter::*print)(StringRef)) {
    return [print](Printer &self, nb::str value) {
      auto text = cast<StringAttr>(toAttribute(self, value));
      self.run([&](AsmPrinter &p) { (p.*print)(text); });
    };
  };
  nb::class_<Printer>(m, "AsmPrinter")
      .def_prop_ro("op",
                   [](Printer &self) -> OpViewObject {
                     self.opPrinter();
                     return wrapOp(self.call().context, self.call().subject.op);
                   })
      .def("write",
           [](Printer &self, std::string_view value) {
             self.run([&](AsmPrinter &p) { p.getStream() << value; },
                      !value.empty() &&
                          (llvm::isAlnum(value[0]) || value[0] == '_'));
           })
      .def("print_keyword_or_string", text(&AsmPrinter::printKeywordOrString))
      .def("print_string", text(&AsmPrinter::printString))
      .def("print_symbol_name", text(&AsmPrinter::printSymbolName))
      .def("print_float",
           [](Printer &self, double value) {
             self.run([&](AsmPrinter &p) { p.printFloat(APFloat(value)); });
           })
      .def("print_dimension_list",
           [](Printer &self, const std::vector<int64_t> &sizes) {
             self.run([&](AsmPrinter &p) {
               p.printDimensionList(sizes);
               p << (sizes.empty() ? "" : "x");
             });
           })
      .def("print_type",
           [](Printer &self, TypeObject object) {
             Type type = toType(object, self.context(), Named{"the type"});
             self.run([&](AsmPrinter &p) { p.printType(type); });
           })
      .def(
          "print_attribute",
          [](Printer &self, nb::handle object, bool withType) {
            Attribute attr = toAttribute(self, object);
            self.run([&](AsmPrinter &p) {
              withType ? p.printAttribute(attr)
                       : p.printAttributeWithoutType(attr);
            });
          },
          "attribute"_a, "with_type"_a = true)
      .def("print_optional_attr_dict", printAttrDict, "attributes"_a,
           "keyword"_a = false)
      .def("print_operand",
           [](Printer &self, ValueObject object) {
             OpAsmPrinter &printer = self.opPrinter();
             Value value = toValue(object, self.context(), Named{"the value"});
             self.run([&](AsmPrinter &) { printer.printOperand(value); });
           })
      .def("print_successor",
           [](Printer &self, BlockObject object) {
             OpAsmPrinter &printer = self.opPrinter();
             Block *block = toBlock(object, self.context(), Named{"the block"});
             self.run([&](AsmPrinter &) { printer.printSuccessor(block); });
           })
      .def("print_region", printRegion, "region"_a, "entry_arguments"_a = true,
           "terminators"_a = true)
      .def("print_newline",
           [](Printer &self) {
             OpAsmPrinter &printer = self.opPrinter();
             self.call().isFirst = false;
             self.run([&](AsmPrinter &) { printer.printNewline(); });
           })
      .def("increase_indent",
           [](Printer &self) {
             self.opPrinter().increaseIndent();
             ++self.call().indent;
           })
      .def("decrease_indent", [](Printer &self) {
        if (self.call().indent == 0)
          refuse("decrease_indent() needs an increase_indent() before it");
        self.opPrinter().decreaseIndent();
        --self.call().indent;
      });
});

} // namespace ext
