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

/// It must follow a constraint that admits only integers of up to 64 bits.
ConstraintHandle bits(int64_t mask, std::string summary) {
  return makeCondition(summary, [mask](Entity entity) {
    auto number = cast<IntegerAttr>(cast<Attribute>(entity));
    return (number.getValue().getSExtValue() & ~mask) == 0;
  });
}

Exports exports("conditions", [](nb::module_ &m) {
  m.def("predicate", predicate);
  m.def("bits", bits);
});

} // namespace
} // namespace ext
