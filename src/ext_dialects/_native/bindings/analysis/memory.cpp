// AliasAnalysis and is_pure. They keep no facts, so none can be stale.
#include "bindings/analysis/analysis.h"
#include "core/analysis/aliases.h"
#include "core/analysis/validity.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ext {
namespace {

struct Aliases : Analysis {
  using Analysis::Analysis;

  Aliasing alias(ValueObject first, ValueObject second) {
    Value a = value(first), b = value(second);
    return asking(getRoot(), [&] { return findAliasing(a, b); });
  }
  ModRef getModRef(OpObject accessor, ValueObject memory) {
    Operation *subject = op(accessor);
    Value location = value(memory);
    return asking(subject, [&] { return findModRef(subject, location); });
  }
};

bool isPureOp(OpObject object) {
  Operation *root = toOp(object, nullptr, Named{"the op"});
  return asking(root, [&] {
    forEachOp(root, [](Operation *op) {
      if (isa<MemoryEffectOpInterface, ConditionallySpeculatable>(op))
        requireAskable(op);
    });
    return isPure(root);
  });
}

Exports exports("analysis", [](nb::module_ &m) {
  bindEnum<Aliasing>(m, "AliasResult", nb::is_arithmetic());
  bindEnum<ModRef>(m, "ModRefResult", nb::is_arithmetic());
  bindAnalysis<Aliases>(m, "AliasAnalysis",
                        "Which values may be the same memory.")
      .def("alias", &Aliases::alias, "a"_a, "b"_a,
           "Whether two values can be, or be views of, the same memory. Only "
           "NO_ALIAS is false.")
      .def("get_mod_ref", &Aliases::getModRef, "op"_a, "value"_a,
           "Whether the op may write (MOD) or read (REF) that memory.");
  m.def("is_pure", isPureOp, "op"_a,
        "Whether it has no effect and is safe to run early, as is all in it.");
});

} // namespace
} // namespace ext
