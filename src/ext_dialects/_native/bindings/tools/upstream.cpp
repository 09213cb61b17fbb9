// What ext_dialects.upstream needs in order to behave as LLVM main does.
#include "bindings/rewrite/patterns.h"
#include "bindings/runtime/python_run.h"
#include "bindings/traits/trait.h"
#include "core/rewrite/pattern.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ext {
namespace {

struct EarlierCompletion {
  void (*complete)(Operation *) = nullptr;
};

/// Adds the sizes that an op with one varying field of a kind can do without.
void addSegmentSizes(Operation *op) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  if (auto complete = findState<EarlierCompletion>(op)->complete)
    complete(op);
  for (FieldKind kind : {FieldKind::Operand, FieldKind::Result}) {
    SmallVector<int32_t> sizes;
    unsigned numVarying = 0;
    for (const Field *field : definition.getFields(kind)) {
      std::optional<Segment> segment = definition.getSegment(op, *field);
      if (!segment)
        return;
      sizes.push_back(segment->size);
      numVarying += field->arity != Arity::Single && !field->hasSameSize;
    }
    if (numVarying == 1)
      op->setAttr((kindName(kind) + "SegmentSizes").str(),
                  DenseI32ArrayAttr::get(op->getContext(), sizes));
  }
}

/// A pattern that returns a true value if it does not match. Only the walk
/// driver can be told so whatever the pattern did: the others would miss a
/// change, or go on for ever for want of one.
void addAnsweringPattern(PatternSetHandle &set, const std::string &root,
                         nb::handle fn, unsigned benefit,
                         const std::string &name) {
  addPythonPattern(
      set, root, fn, benefit, name,
      [](nb::handle answer, CheckedRewriter &rewriter) -> std::optional<bool> {
        bool declines = bool(nb::bool_(answer));
        if (rewriter.driver.kind == DriverScope::Kind::Walk &&
            !rewriter.hasRemovedMatched())
          return !declines;
        return std::nullopt;
      });
}

template <template <typename> class Trait>
bool hasTrait(py::PyMlirContext &context, const std::string &name) {
  auto op = RegisteredOperationName::lookup(name, unwrap(context.get()));
  return op && op->hasTrait<Trait>();
}

Exports exports("upstream", [](nb::module_ &m) {
  m.def("write_segment_sizes", [](OpDefinitionHandle &op) {
    op->getState<EarlierCompletion>().complete =
        std::exchange(op->completeFn, addSegmentSizes);
  });
  m.def("add_pattern", addAnsweringPattern);
  m.def("is_terminator", hasTrait<OpTrait::IsTerminator>);
  m.def("needs_no_terminator", hasTrait<OpTrait::NoTerminator>);
  m.def("is_isolated", hasTrait<OpTrait::IsIsolatedFromAbove>);
  m.def("has_recursive_effects", hasTrait<OpTrait::HasRecursiveMemoryEffects>);
  m.def("is_dialect_loaded",
        [](py::PyMlirContext &context, const std::string &name) {
          return unwrap(context.get())->getLoadedDialect(name) != nullptr;
        });
});

} // namespace
} // namespace ext
