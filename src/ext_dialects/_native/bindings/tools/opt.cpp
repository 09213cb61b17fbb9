// The parts of an opt tool that the stock bindings do not reach.
#include "bindings/guards/guards.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"
#include "core/ir/versions.h"
#include "core/tools/nesting.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/SourceMgr.h"

namespace ext {
namespace {

EXT_ANNOTATED(ModuleObject, "mlir.ir.Module")

using Level = SourceMgrDiagnosticVerifierHandler::Level;

StringRef view(const nb::bytes &bytes) { return {bytes.c_str(), bytes.size()}; }

/// An input. Until it is closed, the context's diagnostics go to stderr with
/// its lines, or are checked against its `expected-*` comments.
class Source {
public:
  Source(py::PyMlirContext &wrapper, const nb::bytes &text,
         const nb::bytes &name, std::optional<Level> verify)
      : wrapper(wrapper.getRef()), context(unwrap(wrapper.get())) {
    manager->AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(view(text), view(name)), SMLoc());
    context->printOpOnDiagnostic(!verify);
    if (verify)
      verifier.emplace(*manager, context, *verify);
    else
      printer.emplace(*manager, context);
  }
  ~Source() { close(); }

  std::optional<ModuleObject> parse(bool verify) {
    PythonRun run(nullptr, context);
    auto read = [&](bool verifies) {
      return parseSourceFile<ModuleOp>(
          manager, ParserConfig(context, verifies, &resources));
    };
    OwningOpRef<ModuleOp> module =
        isBytecode(*manager->getMemoryBuffer(manager->getMainFileID()))
            ? readAndUpgrade(verify, [&] { return read(false); })
            : read(verify);
    nb::object result = nb::none();
    if (module) {
      result = py::PyModule::forModule(wrap(module.release())).releaseObject();
      pinHandles(result);
    }
    run.raiseAsMLIRError();
    return result;
  }

  nb::bytes print(nb::handle module, bool generic, bool debugInfo,
                  bool localScope, std::optional<int64_t> elementsLimit) {
    OpPrintingFlags flags;
    flags.printGenericOpForm(generic).enableDebugInfo(debugInfo);
    if (localScope)
      flags.useLocalScope();
    if (elementsLimit)
      flags.elideLargeElementsAttrs(*elementsLimit);
    return write(module, [&](Operation *op, raw_ostream &out) {
      AsmState state(op, flags, nullptr, &resources);
      op->print(out, state);
      out << '\n';
      return success();
    });
  }

  nb::bytes writeBytecode(nb::handle module) {
    return write(module, [&](Operation *op, raw_ostream &out) {
      Run::thread().writesBytecode = true;
      return writeBytecodeToFile(op, out, BytecodeWriterConfig(resources));
    });
  }

  bool close() {
    bool asExpected = !verifier || succeeded(verifier->verify());
    verifier.reset();
    printer.reset();
    return asExpected;
  }

private:
  nb::bytes write(nb::handle module,
                  function_ref<LogicalResult(Operation *, raw_ostream &)> fn) {
    Operation *op = toOp(module, context, Named{"the module"});
    std::string text;
    llvm::raw_string_ostream out(text);
    PythonRun run(op, context);
    run.run.printing = true;
    LogicalResult result = fn(op, out);
    run.raiseAsMLIRError();
    if (failed(result))
      raise(PyExc_ValueError, "the module cannot be written");
    return nb::bytes(text.data(), text.size());
  }

  ContextRef wrapper;
  MLIRContext *context;
  /// Shared with the resources that bytecode leaves in its buffer.
  std::shared_ptr<llvm::SourceMgr> manager =
      std::make_shared<llvm::SourceMgr>();
  /// Resources that no dialect claims, which are written back as they came.
  FallbackAsmResourceMap resources;
  std::optional<SourceMgrDiagnosticHandler> printer;
  std::optional<SourceMgrDiagnosticVerifierHandler> verifier;
};

const PassRegistryEntry *findPass(StringRef name) {
  if (const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(name))
    return pipeline;
  return PassInfo::lookup(name);
}

void addPass(nb::handle object, const std::string &name,
             const std::string &options) {
  PassManager *manager = &toPassManager(object);
  const PassRegistryEntry *entry = findPass(name);
  if (!entry)
    raise(PyExc_ValueError, format("no pass is named '{0}'", name));
  manager->setNesting(OpPassManager::Nesting::Implicit);
  std::string error;
  if (failed(entry->addToPipeline(*manager, options, [&](const Twine &message) {
        error += message.str();
        return failure();
      })))
    raise(PyExc_ValueError,
          format("cannot add '{0}' with the options '{1}'{2}{3}", name, options,
                 error.empty() ? "" : ": ", error));
}

Exports exports("opt", [](nb::module_ &m) {
  nb::enum_<Level>(m, "Level")
      .value("ALL", Level::All)
      .value("ONLY_EXPECTED", Level::OnlyExpected);
  nb::class_<Source>(m, "Source")
      .def(nb::init<py::PyMlirContext &, const nb::bytes &, const nb::bytes &,
                    std::optional<Level>>(),
           "context"_a, "text"_a, "name"_a, "verify"_a.none())
      .def("parse", &Source::parse, "verify"_a)
      .def("print", &Source::print, "module"_a, "generic"_a, "debug_info"_a,
           "local_scope"_a, "elements_limit"_a.none())
      .def("write_bytecode", &Source::writeBytecode)
      .def("close", &Source::close);
  m.def("has_pass",
        [](const std::string &name) { return findPass(name) != nullptr; });
  m.def("add_pass", addPass);
  m.def("print_passes", [] {
    printRegisteredPasses();
    llvm::outs().flush();
  });
  m.def("find_nesting_beyond", [](const nb::bytes &text, size_t limit) {
    return findNestingBeyond(view(text), limit);
  });
  m.def("find_alias_beyond", [](const nb::bytes &text, size_t limit) {
    return findAliasBeyond(view(text), limit);
  });
});

} // namespace
} // namespace ext
