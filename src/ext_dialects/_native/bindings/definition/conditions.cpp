// The tests behind `ext_dialects.definition.conditions`.
#include "bindings/definition/constraints.h"
#include "bindings/runtime/ask.h"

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

ConstraintHandle bits(int64_t mask, std::string summary) {
  return makeCondition(summary, [mask](Entity entity) {
    auto number = dyn_cast_if_present<IntegerAttr>(dyn_cast<Attribute>(entity));
    return number &&
           (number.getValue().trySExtValue().value_or(-1) & ~mask) == 0;
  });
}

Exports exports("conditions", [](nb::module_ &m) {
  m.def("predicate", predicate);
  m.def("bits", bits);
});

} // namespace
} // namespace ext
