// Reads the records of `ext_dialects.rules.program` as a native rule.
#include "bindings/definition/constraints.h"
#include "bindings/definition/reading.h"
#include "bindings/definition/values.h"
#include "bindings/rewrite/conversion.h"
#include "bindings/rewrite/patterns.h"
#include "bindings/runtime/tracing.h"
#include "core/rules/linalg.h"
#include "core/rules/match.h"
#include "core/rules/rule_set.h"

namespace ext {
namespace {

/// It does not keep its context alive, and is of use only there.
struct RuleHandle {
  std::shared_ptr<const Rule> rule;
};

Number toLiteral(nb::handle value) {
  if (PyFloat_Check(value.ptr()))
    return {{}, APInt::doubleToBits(nb::cast<double>(value)), true};
  return {{}, toAPInt(value)};
}

nb::object toPython(const Number &number) {
  if (number.isFloat)
    return toPythonFloat(number.toFloat());
  return toPythonInt(number.bits, !number.type.isUnsignedInteger() &&
                                      !number.type.isSignlessInteger(1));
}

/// An argument for the user's function; null if it is undefined.
nb::object toPython(ContextRef &context, Match &match, const Expr &expr) {
  if (expr.isValue()) {
    Value value = match.value(expr);
    return value ? wrapValue(context, value) : nb::object();
  }
  if (expr.isGroup())
    return wrapValues(context, match.group(expr));
  if (expr.kind == Expr::Kind::Region)
    return wrapOp(context, match.ops[expr.index])
        .attr("operation")
        .attr("regions")[nb::int_(expr.position)];
  if (expr.isTypeGroup())
    return wrapTypes(context, TypeRange(match.group(expr.arguments.front())));
  if (expr.isNumber()) {
    std::optional<Number> number = match.number(expr);
    return number ? toPython(*number) : nb::object();
  }
  if (Entity entity = match.entity(expr))
    return wrapEntity(context, entity);
  return expr.kind == Expr::Kind::Entity ? nb::none() : nb::object();
}

/// Where an attribute is going: a field of an op of ours, or anywhere else.
struct Destination {
  Destination() = default;
  Destination(py::PyMlirContext &context, const std::string &opName,
              const std::string &fieldName) {
    definition = DynamicOpDefinition::lookup(opName, unwrap(context.get()));
    field = definition ? definition->findField(fieldName) : nullptr;
    if (!field)
      refuse(format("'{0}' has no field '{1}' in this Context", opName,
                    fieldName));
  }

  Attribute convert(ContextRef &context, nb::handle value, Type preferred,
                    const char *subject) const {
    Bindings none;
    auto what = [&]() -> std::string {
      return field ? format("{0} of '{1}'", field->label(),
                            definition->getName().strref())
                   : subject;
    };
    AttributeConverter converter{context, none, what, preferred};
    if (field)
      return converter.convert(
          value,
          schemaOf(definition->pythonClass)
              .specs[field - definition->getFields().data()],
          *field);
    return preferred ? converter.convertToType(value, preferred)
                     : converter.convert(value, {Constraint::Kind::Any});
  }

  DynamicOpDefinition *definition = nullptr;
  const Field *field = nullptr;
};

class Reader {
public:
  Reader(ContextRef context, std::string name)
      : context(context), name(std::move(name)) {}

  Rule readRule(nb::handle program) {
    Rule rule{name,
              nb::cast<unsigned>(program.attr("benefit")),
              nb::cast<unsigned>(program.attr("num_slots")),
              readAll(program.attr("matchers"), &Reader::readMatcher),
              readAll(program.attr("conditions"), &Reader::readCondition),
              readAll(program.attr("makers"), &Reader::readMaker),
              readExprs(program.attr("replacement"))};
    if (callsPython)
      notePythonOp(context, rule.matchers.front().name->getStringRef(),
                   PythonOps::InRewrites);
    return rule;
  }

private:
  template <typename T>
  std::vector<T> readAll(nb::handle items, T (Reader::*read)(nb::handle)) {
    std::vector<T> all;
    for (nb::handle item : items)
      all.push_back((this->*read)(item));
    return all;
  }
  std::vector<Expr> readExprs(nb::handle items) {
    return readAll(items, &Reader::readExpr);
  }
  unsigned readIndex(nb::handle index) {
    return index.is_none() ? Expr::onlyResult : nb::cast<unsigned>(index);
  }
  std::optional<OperationName> readName(nb::handle text) {
    if (text.is_none())
      return std::nullopt;
    return OperationName(nb::cast<std::string>(text), unwrapContext(context));
  }
  StringAttr readString(nb::handle text) {
    return StringAttr::get(unwrapContext(context), nb::cast<std::string>(text));
  }
  Entity readEntity(nb::handle object) {
    return peekEntity(object, unwrapContext(context), Named{"a constant"});
  }

  Expr readExpr(nb::handle node) {
    Expr expr{nb::cast<ExprKind>(node.attr("kind")),
              readIndex(node.attr("number")),
              readIndex(node.attr("position")),
              readExprs(node.attr("arguments")),
              nb::cast<Operator>(node.attr("operator")),
              readEntity(node.attr("entity"))};
    if (expr.kind == ExprKind::Literal)
      expr.literal = toLiteral(node.attr("literal"));
    if (expr.kind == ExprKind::Call)
      readCall(expr, node.attr("function"));
    for (nb::handle each : node.attr("constraints"))
      expr.constraints.push_back(nb::cast<ConstraintHandle &>(each).constraint);
    return expr;
  }

  void readCall(Expr &call, nb::handle payload) {
    callsPython = true;
    call.call = [callback = Callback::create(context, payload.attr("function"),
                                             format("rule '{0}'", name)),
                 isCondition = nb::cast<bool>(payload.attr("is_condition")),
                 destination =
                     nb::cast<Destination>(payload.attr("destination"))](
                    const Expr &expr, Match &match, Type preferred) {
      Attribute answer;
      callback->invoke(match.root(), [&](nb::handle fn, CallbackFrame &frame) {
        nb::list arguments;
        for (const Expr &argument : expr.arguments) {
          nb::object object = toPython(frame.context, match, argument);
          if (!object)
            return;
          arguments.append(object);
        }
        nb::object result = ran(fn(*arguments));
        if (!isCondition && !result.is_none())
          answer = destination.convert(frame.context, result, preferred,
                                       "the function's result");
        else if (nb::bool_(result))
          answer = UnitAttr::get(match.root()->getContext());
      });
      return answer ? toEntity(answer) : Entity();
    };
  }

  Condition readCondition(nb::handle node) {
    return {readExpr(node.attr("test")),
            nb::cast<std::string>(node.attr("text"))};
  }

  Capture readCapture(nb::handle node) {
    return {readAll(node.attr("slots"), &Reader::readIndex),
            nb::cast<std::optional<unsigned>>(node.attr("spread")),
            readAll(node.attr("parts"), &Reader::readCapture),
            readIndex(node.attr("position"))};
  }

  RegionUse readRegionUse(nb::handle node) {
    nb::object source = node.attr("source");
    return {source.is_none() ? std::nullopt : std::optional(readExpr(source)),
            readName(node.attr("terminator")),
            nb::cast<bool>(node.attr("is_repeated"))};
  }

  OpMatcher readMatcher(nb::handle node) {
    OpMatcher matcher{readName(node.attr("name")),
                      readIndex(node.attr("source")),
                      readIndex(node.attr("position")),
                      readAll(node.attr("operands"), &Reader::readCapture),
                      readAll(node.attr("results"), &Reader::readCapture)};
    for (auto [key, value] : nb::dict(node.attr("attributes")))
      matcher.attributes.emplace_back(readString(key), readIndex(value));
    matcher.checks = readExprs(node.attr("checks"));
    matcher.isKept = nb::cast<bool>(node.attr("is_kept"));
    for (nb::handle isTaken : node.attr("regions"))
      matcher.regions.push_back(nb::cast<bool>(isTaken));
    matcher.hasImpliedBody = matcher.name && hasImpliedBody(*matcher.name);
    if (matcher.name)
      matcher.omitted = {*matcher.name, llvm::to_vector(llvm::make_first_range(
                                            matcher.attributes))};
    return matcher;
  }

  OpMaker readMaker(nb::handle node) {
    OpMaker maker{readName(node.attr("name")),
                  readAll(node.attr("operands"), &Reader::readExprs)};
    for (nb::handle field : node.attr("results"))
      maker.results.push_back(
          field.is_none() ? std::nullopt : std::optional(readExprs(field)));
    maker.hasOperandSizes = nb::cast<bool>(node.attr("has_operand_sizes"));
    maker.hasResultSizes = nb::cast<bool>(node.attr("has_result_sizes"));
    for (auto [key, value] : nb::dict(node.attr("attributes")))
      maker.attributes.emplace_back(readString(key), readExpr(value));
    maker.hint = readExpr(node.attr("hint"));
    maker.regions = readAll(node.attr("regions"), &Reader::readRegionUse);
    maker.isStructured = maker.name && isStructured(*maker.name);
    maker.hasImpliedBody = maker.name && hasImpliedBody(*maker.name);
    return maker;
  }

  ContextRef context;
  std::string name;
  bool callsPython = false;
};

Exports exports("rules", [](nb::module_ &m) {
  nb::class_<RuleHandle>(m, "CompiledRule");
  m.def("compile",
        [](py::PyMlirContext &context, std::string name, nb::handle program) {
          return RuleHandle{std::make_shared<Rule>(
              Reader(context.getRef(), name).readRule(program))};
        });
  nb::class_<RuleSet>(m, "RuleSet")
      .def("__init__",
           [](RuleSet *self, nb::list handles) {
             std::vector<std::shared_ptr<const Rule>> rules;
             for (nb::handle each : handles)
               rules.push_back(nb::cast<RuleHandle &>(each).rule);
             new (self) RuleSet(rules);
           })
      .def("add_to", [](RuleSet &self, PatternSetHandle &set) {
        self.addTo(set.patterns);
      });
  m.def("add_conversion",
        [](RuleHandle &rule, nb::handle converter, PatternSetHandle &set) {
          addConversionRule(set.patterns, rule.rule,
                            toTypeConverter(set.context, converter));
        });
  bindEnum<ExprKind>(m, "ExprKind");
  bindEnum<Operator>(m, "Operator");
  nb::class_<Destination>(m, "Destination")
      .def(nb::init<>())
      .def(nb::init<py::PyMlirContext &, std::string, std::string>(),
           "context"_a, "op"_a, "field"_a)
      .def(
          "convert",
          [](Destination &self, py::PyMlirContext &wrapper, nb::handle value) {
            ContextRef context = wrapper.getRef();
            return wrapAttr(context,
                            self.convert(context, value, {}, "a constant"));
          },
          "context"_a, "value"_a.none());
  m.def("is_tracing", [] { return tracer != nullptr; });
  m.def("require_op", [](py::PyMlirContext &wrapper, nb::handle cls) {
    ContextRef context = wrapper.getRef();
    schemaOf(cls).getOp(context);
  });
});

} // namespace
} // namespace ext
