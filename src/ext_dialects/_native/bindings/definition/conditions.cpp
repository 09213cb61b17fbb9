// The tests behind `ext_dialects.definition.conditions`.
#include "bindings/definition/constraints.h"
#include "bindings/runtime/ask.h"
#include "core/runtime/memo.h"

namespace ext {
namespace {

ConstraintHandle predicate(py::PyMlirContext &wrapper, Function test,
                           std::string summary) {
  ContextRef context = wrapper.getRef();
  CallbackRef fn = Callback::create(context, test, "a constraint's predicate");
  return makeCondition(
      summary,
      [fn](Entity entity) {
        return ask<bool>(*fn, {}, entity).value_or(false);
      },
      /*callsPython=*/true);
}

/// Goes up whenever a remembered answer may have changed.
std::atomic<unsigned> generation = 0;

/// Asks Python once for each type or attribute.
ConstraintHandle remembered(py::PyMlirContext &wrapper, Function test,
                            std::string summary) {
  return makeCondition(
      summary,
      [asked = predicate(wrapper, test, summary).constraint,
       known = std::make_shared<Memo<std::pair<Entity, unsigned>, bool>>()](
          Entity entity) {
        return known->get({entity, generation},
                          [&] { return asked->predicate(entity); });
      });
}

ConstraintHandle bits(int64_t mask, std::string summary) {
  return makeCondition(summary, [mask](Entity entity) {
    auto number = dyn_cast_if_present<IntegerAttr>(dyn_cast<Attribute>(entity));
    return number &&
           (number.getValue().trySExtValue().value_or(-1) & ~mask) == 0;
  });
}

Exports exports("conditions", [](nb::module_ &m) {
  m.def("predicate", predicate);
  m.def("remembered", remembered);
  m.def("forget_answers", [] { ++generation; });
  m.def("bits", bits);
});

} // namespace
} // namespace ext
