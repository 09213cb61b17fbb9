// What graphs and the diffs of passes need from MLIR.
#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"
#include "core/tools/pass_recorder.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/ViewOpGraph.h"

namespace ext {
namespace {

nb::str toText(StringRef text) { return nb::borrow<nb::str>(toStr(text)); }

OpPrintingFlags eliding(int64_t elementsLimit) {
  return OpPrintingFlags().useLocalScope().elideLargeElementsAttrs(
      elementsLimit);
}

/// Prints the parts of IR one by one, having numbered its values only once.
/// The IR must not change meanwhile.
class Labels {
public:
  Labels(nb::handle op, int64_t elementsLimit)
      : root(topLevelOp(toOp(op, nullptr, Named{"the op"}))) {
    write([&](raw_ostream &) {
      state.emplace(root, eliding(elementsLimit).skipRegions());
    });
  }

  nb::str op(nb::handle object) {
    Operation *op = toOp(object, root->getContext(), Named{"the op"});
    return write([&](raw_ostream &out) { op->print(out, *state); });
  }

  nb::str name(nb::handle object) {
    Operation *op = toOp(object, root->getContext(), Named{"the op"});
    return toText(op->getName().getStringRef());
  }

  nb::str value(nb::handle object) {
    Value value = toValue(object, root->getContext(), Named{"the value"});
    return write([&](raw_ostream &out) { value.printAsOperand(out, *state); });
  }

  nb::str type(nb::handle object) {
    Value value = toValue(object, root->getContext(), Named{"the value"});
    return write([&](raw_ostream &out) { out << value.getType(); });
  }

  nb::str block(nb::handle object) {
    Block *block = toBlock(object, root->getContext(), Named{"the block"});
    return write([&](raw_ostream &out) { block->printAsOperand(out, *state); });
  }

private:
  nb::str write(function_ref<void(raw_ostream &)> fn) {
    std::string text;
    llvm::raw_string_ostream out(text);
    PythonRun run(root, root->getContext());
    run.run.printing = true;
    fn(out);
    run.raiseOwnException();
    return toText(text);
  }

  Operation *root;
  std::optional<AsmState> state;
};

/// What `view-op-graph` draws for a module of unregistered ops, which need not
/// verify. None if it does not parse.
std::optional<std::string> viewOpGraph(const std::string &source) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  OwningOpRef<Operation *> module = parseSourceString(
      source, ParserConfig(&context, /*verifyAfterParse=*/false));
  std::string dot;
  llvm::raw_string_ostream out(dot);
  PassManager manager(&context);
  manager.enableVerifier(false);
  std::unique_ptr<Pass> pass = createPrintOpGraphPass(out);
  if (!module || failed(pass->initializeOptions(
                     "print-attrs=false print-result-types=false",
                     [](const Twine &) { return failure(); })))
    return std::nullopt;
  manager.addPass(std::move(pass));
  if (failed(manager.run(*module)))
    return std::nullopt;
  return dot;
}

/// Records the passes of a PassManager until `finish` is called.
class Recording {
public:
  Recording(nb::handle object, nb::handle op, int64_t elementsLimit) {
    PassManager &manager = toPassManager(object);
    toOp(op, manager.getContext(), Named{"the op to run on"});
    records = recordPasses(manager, eliding(elementsLimit));
  }

  ListOf<AnyObject> finish(Function makeRow) {
    ListOf<AnyObject> rows;
    if (std::shared_ptr<PassRecords> done = std::move(records))
      for (PassRecord &each : *done)
        rows.append(
            makeRow("name"_a = toStr(each.pass), "op"_a = toStr(each.op),
                    "depth"_a = each.depth, "before"_a = toStr(each.before),
                    "after"_a = each.after ? toStr(*each.after) : nb::none(),
                    "_attributes_differ"_a = each.attributesDiffer));
    return rows;
  }

private:
  std::shared_ptr<PassRecords> records;
};

Exports exports("notebook", [](nb::module_ &m) {
  nb::class_<Labels>(m, "Labels")
      .def(nb::init<nb::handle, int64_t>(), "op"_a, "elements_limit"_a)
      .def("op", &Labels::op)
      .def("name", &Labels::name)
      .def("value", &Labels::value)
      .def("type", &Labels::type)
      .def("block", &Labels::block);
  m.def("view_op_graph", viewOpGraph);
  nb::class_<Recording>(m, "Recording")
      .def(nb::init<nb::handle, nb::handle, int64_t>(), "manager"_a, "op"_a,
           "elements_limit"_a)
      .def("finish", &Recording::finish);
});

} // namespace
} // namespace ext
