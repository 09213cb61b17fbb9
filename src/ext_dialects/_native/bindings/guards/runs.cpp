// Stock functions under which MLIR may call Python.
#include "bindings/guards/guards.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"
#include "core/ir/dialect.h"
#include "core/rewrite/filters.h"
#include "core/runtime/outside_uses.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ext {
namespace {

/// Pass managers that print IR. That holds a lock while it calls verifiers, so
/// a thread could not wait there for its turn.
DenseSet<PyObject *> &printingManagers = *new DenseSet<PyObject *>;

/// The context of each pass manager that is running.
auto &runningPasses = *new SmallVector<MLIRContext *>;

/// MLIR asserts if a pipeline registers anything while another is running.
void checkNested(PassManager &manager) {
  MLIRContext *context = manager.getContext();
  if (!llvm::is_contained(runningPasses, context))
    return;
  DialectRegistry needed;
  manager.getDependentDialects(needed);
  if (!needed.isSubsetOf(context->getDialectRegistry()))
    refuse("cannot run this pipeline inside another: one of its passes, as "
           "convert-to-llvm does, adds to the Context's registry");
}

nb::object rewriteUnder(const Call &call, nb::handle rootObject,
                        bool serial = false) {
  if (!PythonRun::hasPythonPasses && !ContextState::find(call.found.context)) {
    // No callback of ours can be reached.
    UnseenChanges changes;
    llvm::scope_exit catchUp(catchUpWithErasures);
    return call.proceed();
  }
  py::PyOperationRef root = toHandle(rootObject, Named{"the op to run on"});
  PythonRun run(root, PythonRun::Inside);
  run.run.serial = serial;
  nb::object result = call.proceed();
  run.raiseAsMLIRError();
  return result;
}

/// The op that `object` is a handle on, or on a part of; null if it is none.
Operation *holderOf(nb::handle object) {
  if (peek<py::PyModule>(object, stock.module))
    return toOp(object, nullptr, Named{"the module"});
  py::PyOperation *handle = peekOperation(object);
  if (auto *value = peek<py::PyValue>(object, stock.value))
    handle = value->getParentOperation().get();
  if (auto *block = peek<py::PyBlock>(object, stock.block))
    handle = block->getParentOperation().get();
  return handle && isValid(*handle) ? live(*handle) : nullptr;
}

nb::object verify(const Call &call) {
  py::PyOperation *handle = peekOperation(call.get(0));
  PythonRun run(handle ? live(*handle) : nullptr, call.found.context);
  nb::object result = call.proceed();
  run.raiseAsMLIRError();
  return result;
}

/// The one that a parse is given, or else the current one.
MLIRContext *contextToParseIn(const Call &call) {
  py::PyMlirContext *context = py::PyThreadContextEntry::getDefaultContext();
  for (PyObject *argument : call.all())
    if (auto *given = peek<py::PyMlirContext>(argument, stock.context))
      context = given;
  return context ? unwrap(context->get()) : nullptr;
}

nb::object parseWith(MLIRContext *context, function_ref<nb::object()> read) {
  PythonRun run(nullptr, context);
  nb::object result = read();
  run.raiseAsMLIRError();
  return result;
}

nb::object parse(const Call &call) {
  if (!ContextState::hasAny())
    return call.proceed();
  return parseWith(contextToParseIn(call), [&] { return call.proceed(); });
}

/// The state of the context that a module is being read into, if it has
/// dialects with a version. The stock reader would verify old IR before it is
/// upgraded.
ContextState *withVersions(const Call &call) {
  ContextState *state = ContextState::find(contextToParseIn(call));
  return state && state->hasVersions() ? state : nullptr;
}

nb::object parseUpgrading(ContextState &state, llvm::MemoryBufferRef source) {
  return parseWith(state.context, [&] {
    return nb::steal(slotResult([&] {
      py::PyMlirContext::ErrorCapture errors(state.getRef());
      OwningOpRef<ModuleOp> module = readAndUpgrade(/*verify=*/true, [&] {
        return parseSourceString<ModuleOp>(
            source.getBuffer(),
            ParserConfig(state.context, /*verifyAfterParse=*/false),
            source.getBufferIdentifier());
      });
      auto diagnostics = errors.take();
      if (!module)
        throw py::MLIRError("Unable to parse module assembly",
                            std::move(diagnostics));
      return py::PyModule::forModule(wrap(module.release())).releaseObject();
    }));
  });
}

nb::object parseModule(const Call &call) {
  nb::handle text = call.get(0, "asm");
  ContextState *state = withVersions(call);
  if (!state || !PyBytes_Check(text.ptr()))
    return parse(call);
  llvm::MemoryBufferRef source(
      {PyBytes_AS_STRING(text.ptr()), size_t(PyBytes_GET_SIZE(text.ptr()))},
      "-");
  return isBytecode(source) ? parseUpgrading(*state, source) : parse(call);
}

nb::object parseFile(const Call &call) {
  ContextState *state = withVersions(call);
  std::string path;
  // A pipe could not be read again.
  if (!state || !nb::try_cast(call.get(0, "path"), path) ||
      !llvm::sys::fs::is_regular_file(path))
    return parse(call);
  auto file = llvm::MemoryBuffer::getFile(path);
  return file && isBytecode(**file) ? parseUpgrading(*state, **file)
                                    : parse(call);
}

nb::object write(const Call &call, bool isBytecode,
                 function_ref<nb::object()> instead = nullptr) {
  Operation *op = holderOf(call.get(0));
  // The holder of a block or an argument is not written.
  if (op && !peek<py::PyBlock>(call.get(0), stock.block) &&
      !peek<py::PyValue>(call.get(0), stock.blockArgument))
    requireOperands("write", op);
  PythonRun run(op ? topLevelOp(op) : nullptr, call.found.context);
  run.run.printing = true;
  Run::thread().writesBytecode = isBytecode;
  nb::object result = instead ? instead() : call.proceed();
  run.raiseOwnException();
  return result;
}

nb::object print(const Call &call) { return write(call, /*isBytecode=*/false); }

/// The stock one calls a Python file's `write` for each token.
nb::object toText(const Call &call) {
  py::PyOperation *handle = peekOperation(call.get(0));
  if (!handle || call.all().size() != 1)
    return print(call);
  return write(call, /*isBytecode=*/false, [&] {
    std::string text;
    llvm::raw_string_ostream stream(text);
    live(*handle)->print(stream);
    return toStr(text);
  });
}

nb::object writeBytecode(const Call &call) {
  if (call.get(2, "desired_version").equal(nb::int_(0)))
    for (PythonDialect *dialect :
         findVersioned(toOp(call.get(0), nullptr, Named{"the op"})))
      refuse(ext::format(
          "version 0 of the bytecode format cannot record the version of '{0}'",
          dialect->getNamespace()));
  return write(call, /*isBytecode=*/true);
}

/// A handler is called in the middle of a run, after workers have erased ops.
nb::object attachHandler(const Call &call) {
  nb::handle callback = call.get(1, "callback");
  if (!PyCallable_Check(callback.ptr()))
    return call.proceed();
  return call.proceedWith(
      callback,
      nb::cpp_function([handler = nb::borrow(callback)](nb::handle diagnostic) {
        catchUpWithErasures();
        return handler(diagnostic);
      }));
}

/// MLIR aborts if these settings change while a pass runs.
nb::object configure(const Call &call) {
  auto *context = peek<py::PyMlirContext>(call.get(0), stock.context);
  ContextState *state =
      context ? ContextState::find(unwrap(context->get())) : nullptr;
  if (state)
    state->checkIdle("change the settings of a Context");
  nb::object result = call.proceed();
  if (state)
    state->reinstallThreadPool();
  return result;
}

} // namespace

static Exports exports([](nb::module_ &) {
  nb::object passManager =
      nb::module_::import_("mlir.passmanager").attr("PassManager");
  guard(passManager, {"run"}, [](const Call &call) {
    nb::handle root = call.get(1, "operation");
    // Stock passes mostly put up with that, but would not see our patterns.
    if (ContextState::isActive(call.found.context))
      toOp(root, toPassManager(call.get(0)).getContext(),
           Named{"the op to run on"});
    PassManager &manager = toPassManager(call.get(0));
    PatternFilters filters(&manager);
    checkNested(manager);
    runningPasses.push_back(manager.getContext());
    llvm::scope_exit done([context = manager.getContext()] {
      runningPasses.erase(llvm::find(runningPasses, context));
    });
    return rewriteUnder(call, root,
                        printingManagers.contains(call.get(0).ptr()));
  });
  guard(passManager, {"enable_ir_printing"}, [](const Call &call) {
    printingManagers.insert(call.get(0).ptr());
    return call.proceed();
  });
  guard(passManager, {"__init__"}, [](const Call &call) {
    printingManagers.erase(call.get(0).ptr());
    return call.proceed();
  });
  guard(passManager, {"parse"}, [](const Call &call) {
    nb::object result = call.proceed();
    printingManagers.erase(result.ptr());
    return result;
  });
  guard(nb::module_::import_("mlir.rewrite"),
        {"apply_patterns_and_fold_greedily", "walk_and_apply_patterns"},
        [](const Call &call) {
          nb::handle root = call.get(0, "op");
          return rewriteUnder(call,
                              root.is_none() ? call.get(0, "module") : root);
        });

  guard("_OperationBase", {"verify"}, verify);
  guard("InferTypeOpInterface", {"inferReturnTypes"}, verify);
  guard("Module", {"parse"}, parseModule);
  guard("Module", {"parseFile"}, parseFile);
  for (const char *className : {"Operation", "OpView", "Type", "Attribute"})
    guard(className, {"parse"}, parse);

  guard("_OperationBase", {"__str__"}, toText);
  guard("_OperationBase", {"print", "get_asm"}, print);
  guard("_OperationBase", {"write_bytecode"}, writeBytecode);
  guard("Value", {"__str__", "get_name", "dump"}, print);
  for (const char *className : {"OpResult", "BlockArgument", "Block"})
    guard(className, {"__str__"}, print);
  guard("Module", {"dump"}, print);
  guard("AsmState", {"__init__"}, print);

  guard("_Context",
        {"enable_multithreading", "set_thread_pool", "append_dialect_registry"},
        configure);
  guard("_Context", {"attach_diagnostic_handler"}, attachHandler);
  guardSetter("_Context", "allow_unregistered_dialects", configure);

  // The stock bindings abort if a run succeeds after an error was emitted.
  guard("Location", {"emit_error"}, [](const Call &call) {
    if (CallbackFrame *frame = CallbackFrame::current())
      frame->emittedError = true;
    return call.proceed();
  });
});

} // namespace ext
