// Python functions as transform ops, and the objects that they are given.
#include "bindings/handles/ownership.h"
#include "bindings/rewrite/patterns.h"
#include "bindings/runtime/python_run.h"
#include "bindings/traits/effect_instance.h"
#include "bindings/traits/trait.h"
#include "core/runtime/diagnostics.h"
#include "core/runtime/outside_uses.h"
#include "core/transform/transform_op.h"
#include "core/transform/unfinished.h"
#include "core/transform/untracked.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/Verifier.h"

namespace ext {

namespace {

using transform::MappedValue;

EXT_ANNOTATED(Ops, EXT_ITERABLE(EXT_OP))
EXT_ANNOTATED(Values, EXT_ITERABLE(EXT_VALUE))
EXT_ANNOTATED(Params, EXT_ITERABLE("mlir.ir.Attribute"))

struct Hooks {
  CallbackRef apply, allowsRepeats, populate;
};

/// One call of a hook of a transform op.
struct Application {
  Operation *op;
  transform::TransformState &state;
  CallbackFrame &frame;
  /// Null unless it may change the payload.
  const SymbolChanges *symbols = nullptr;
  /// For each result, the list that it was set to, or null.
  SmallVector<nb::object> results;
  /// While it runs passes or patterns, and its handles may be stale.
  std::optional<UntrackedChanges> run;
  /// What those have erased although a loop has yet to visit it.
  std::string lost;
};

/// An object that works only while its application is running.
struct Scoped {
  Application &get(StringRef className) const {
    if (!application || application->run ||
        &application->frame != CallbackFrame::current())
      raise(PyExc_RuntimeError,
            format("a {0} can be used only by the function that was given it, "
                   "and only until that returns",
                   className));
    return *application;
  }
  Application *application = nullptr;
};
struct StateHandle : Scoped {};
struct ResultsHandle : Scoped {};

/// A Python object whose `member` is `value` until the end of the scope.
template <typename T, auto member> struct Lent {
  template <typename Value> explicit Lent(Value *value) {
    nb::inst_ptr<T>(object)->*member = value;
  }
  ~Lent() { nb::inst_ptr<T>(object)->*member = nullptr; }
  nb::object object = instantiate<T>(classOf<T>());
};
using LentState = Lent<StateHandle, &Scoped::application>;

struct KindNames {
  const char *contents, *getter, *setter;
};
KindNames namesOf(HandleKind kind) {
  static constexpr KindNames names[] = {
      {"ops", "get_payload_ops", "set_ops"},
      {"values", "get_payload_values", "set_values"},
      {"attributes", "get_params", "set_params"}};
  return names[unsigned(kind)];
}

void checkKind(Value handle, HandleKind wanted,
               const char *KindNames::*method) {
  std::optional<HandleKind> kind = handleKindOf(handle.getType());
  if (kind != wanted)
    raise(PyExc_TypeError,
          format("{0} needs a handle to {1}, but got one of type {2}{3}",
                 namesOf(wanted).*method, namesOf(wanted).contents,
                 handle.getType(),
                 kind ? format("; use {0}", namesOf(*kind).*method) : ""));
}

template <HandleKind kind, typename Item>
ListOf<Item> getPayload(StateHandle &self, ValueObject operand) {
  Application &call = self.get("TransformState");
  Value handle = toValue(operand, call.op->getContext(), Named{"the handle"});
  if (!llvm::is_contained(call.op->getOperands(), handle))
    refuse(format("{0} takes an operand of {1}, but got another value",
                  namesOf(kind).getter, describe(call.op)));
  checkKind(handle, kind, &KindNames::getter);

  nb::list payload;
  ContextRef &context = call.frame.context;
  // MLIR unmaps a handle whose values have all been erased.
  if (!hasPayload(call.state, handle))
    return payload;
  if (kind == HandleKind::Ops)
    for (Operation *op : llvm::to_vector(call.state.getPayloadOps(handle)))
      payload.append(wrapOp(context, op));
  else if (kind == HandleKind::Values)
    for (Value value : llvm::to_vector(call.state.getPayloadValues(handle)))
      payload.append(wrapValue(context, value));
  else
    for (Attribute param : call.state.getParams(handle))
      payload.append(wrapAttr(context, param));
  return payload;
}

std::string nameOf(OpResult result) {
  Operation *op = result.getOwner();
  DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  unsigned index = result.getResultNumber();
  for (const Field *field : definition.getFields(FieldKind::Result))
    if (std::optional<Segment> segment = definition.getSegment(op, *field);
        segment && index - segment->start < segment->size)
      return format("result #{0} ('{1}')", index, field->name);
  return format("result #{0}", index);
}

MappedValue toPayload(nb::handle item, OpResult result) {
  auto what = [&] { return "an item of " + nameOf(result); };
  MLIRContext *context = result.getContext();
  switch (*handleKindOf(result.getType())) {
  case HandleKind::Ops:
    return toOp(item, context, what);
  case HandleKind::Values:
    return toValue(item, context, what);
  case HandleKind::Params:
    break;
  }
  auto *attr = peek<py::PyAttribute>(item, stock.attribute);
  if (!attr)
    raiseWrongType(what, "an attribute", item);
  checkContext(what, unwrap(attr->get()).getContext(), context);
  return unwrap(attr->get());
}

template <HandleKind kind, typename Payload>
void setResult(ResultsHandle &self, ValueObject handle, Payload items) {
  Application &call = self.get("TransformResults");
  auto result = dyn_cast<OpResult>(
      toValue(handle, call.op->getContext(), Named{"the result"}));
  if (!result || result.getOwner() != call.op)
    refuse(format("{0} takes a result of {1}, but got another value",
                  namesOf(kind).setter, describe(call.op)));
  checkKind(result, kind, &KindNames::setter);

  nb::list list;
  forEachItem(
      items, [&] { return "the payload of " + nameOf(result); },
      format("a sequence of {0}", namesOf(kind).contents),
      [&](nb::handle item) {
        toPayload(item, result);
        list.append(item);
      });
  nb::object &slot = call.results[result.getResultNumber()];
  if (slot)
    refuse(nameOf(result) + " has been set already");
  slot = list;
}

/// Results are handed over last, since their ops may be erased until then.
void commitResults(Application &call, CheckedRewriter &rewriter, bool mustBeSet,
                   transform::TransformResults &results) {
  for (OpResult result : call.op->getResults()) {
    nb::object &list = call.results[result.getResultNumber()];
    if (!list && mustBeSet)
      refuse(format("apply succeeded without setting {0}; call results.{1}",
                    nameOf(result),
                    namesOf(*handleKindOf(result.getType())).setter));
    if (!list)
      continue;
    SmallVector<MappedValue> payload;
    for (nb::handle item : list) {
      MappedValue each = payload.emplace_back(toPayload(item, result));
      auto value = dyn_cast<Value>(each);
      Operation *owner = value ? ownerOf(value) : dyn_cast<Operation *>(each);
      if (owner && !rewriter.covers(owner))
        refuse(format("{0} refers to {1}, which is not in the payload",
                      nameOf(result), describe(owner)));
    }
    results.setMappedValues(result, payload);
  }
}

/// The op whose contents a transform op may change.
Operation *payloadScope(transform::TransformState &state) {
  PythonRun *run = PythonRun::current();
  return run && run->getRoot() && !Run::thread().pass ? run->getRoot()
                                                      : state.getTopLevel();
}

/// The same for `op`. Under `transform.alternatives`, its handles are on a copy
/// that is outside the payload.
Operation *scopeOf(Operation *op, transform::TransformState &state) {
  Operation *scope = payloadScope(state);
  for (Value handle : op->getOperands()) {
    Operation *first = nullptr;
    if (HandleKind kind = *handleKindOf(handle.getType());
        kind == HandleKind::Ops) {
      if (auto ops = state.getPayloadOps(handle); !ops.empty())
        first = *ops.begin();
    } else if (kind == HandleKind::Values) {
      if (auto values = state.getPayloadValues(handle); !values.empty())
        first = ownerOf(*values.begin());
    }
    if (first && topLevelOp(first) != topLevelOp(scope) &&
        topLevelOp(first) != topLevelOp(op))
      return topLevelOp(first);
  }
  return scope;
}

/// Refuses what a step has done to `payload` that no later one could mend.
void checkPayload(Application &call, Operation *payload) {
  CheckedRewriter &rewriter = *call.frame.site.rewriter;
  if (std::string reach = rewriter.checkReach(); !reach.empty())
    refuse("the transform " + reach);
  if (!call.lost.empty())
    refuse(format("the transform erased {0}, which a 'transform.foreach' has "
                  "yet to visit",
                  call.lost));
  if (isUnfinished(call.state))
    return;
  std::string problem = rewriter.checkValidity();
  if (problem.empty() && !call.symbols->any)
    return;
  // A copy may be gone before it would be judged.
  if (payload != payloadScope(call.state)) {
    if (FirstError error(payload->getContext());
        problem.empty() && failed(verify(payload)))
      problem = "left an invalid op: " + error.text();
    if (!problem.empty())
      refuse("the transform " + problem);
    return;
  }
  leaveUnfinished(call.state, payload,
                  [op = call.op](const std::string &problem) {
                    // As if `apply` had raised it.
                    findState<Hooks>(op)->apply->invoke(
                        op, [&](nb::handle, CallbackFrame &) {
                          refuse("the transform " + problem);
                        });
                  });
}

/// A stock step would abort on erasing what a detached op uses.
void checkDetached(Application &call, Operation *payload) {
  Run *run = Run::current();
  if (call.frame.hasBuiltDetached && run && !run->hasOutsideUsers &&
      hasOutsideUsers(call.frame.context, topLevelOp(payload)))
    refuse(format("the transform kept {0}, which uses the payload but is not "
                  "in it; place it with an InsertionPoint, or erase it",
                  describe(findOutsideUser(topLevelOp(payload)))));
}

/// Only that verifies the uses of symbols in `op`.
Operation *tableAround(Operation *op) {
  Operation *table = SymbolTable::getNearestSymbolTable(op);
  return table ? table : op;
}

/// See `CallSite::allowRun`.
std::shared_ptr<void> allowRun(Application &call, Operation *payload,
                               Operation *root) {
  CheckedRewriter &rewriter = *call.frame.site.rewriter;
  auto refuseTo = [&](StringRef reason) {
    refuse(format("cannot run passes or patterns on {0}: {1}", describe(root),
                  reason));
  };
  if (call.run || rewriter.isModifying())
    refuseTo("another change to the payload is under way");
  if (!payload->isAncestor(root))
    refuseTo("it is not in the payload");
  if (llvm::any_of(rewriter.script,
                   [&](Operation *op) { return root->isAncestor(op); }))
    refuseTo("it holds the running script");
  checkPayload(call, payload);
  if (isUnfinished(call.state))
    if (FirstError error(root->getContext()); failed(verify(tableAround(root))))
      refuseTo(error.text());

  rewriter.forgetChanges();
  call.run.emplace(call.state, root, call.lost);
  return {&call, [&rewriter](Application *call) {
            call->run.reset();
            rewriter.forgetChanges();
          }};
}

enum Ending { Success, SilenceableFailure, DefiniteFailure };

/// What Python's side of `apply` returns.
struct Outcome {
  Ending ending;
  std::string reason;
};

DiagnosedSilenceableFailure callApply(Callback &callback, Operation *op,
                                      RewriterBase &stockRewriter,
                                      transform::TransformResults &results,
                                      transform::TransformState &state) {
  Operation *scope = scopeOf(op, state);
  SymbolChanges symbols(stockRewriter);
  // Like a greedy driver, the interpreter holds no iterator into the payload.
  DriverScope driver(DriverScope::Kind::Greedy, scope);
  // With the outermost op as the matched one, `rewriter.ip` points nowhere.
  CheckedRewriter rewriter(stockRewriter, driver, topLevelOp(scope));
  if (rewriter.covers(op))
    collectScript(op, rewriter.script);

  Outcome answer;
  // The outer frame makes the script read-only; the inner opens the payload.
  bool returned = callback.invoke(op, [&](nb::handle fn, CallbackFrame &outer) {
    CallSite site(op);
    site.rewriter = &rewriter;
    site.buildsDetached = true;
    CallbackFrame frame(ContextState::of(outer.context), site);

    Application call{op, state, frame, &symbols};
    call.results.resize(op->getNumResults());
    auto allow = [&](Operation *root) { return allowRun(call, scope, root); };
    site.allowRun = allow;
    Lent<RewriterHandle, &RewriterHandle::frame> pyRewriter(&frame);
    Lent<ResultsHandle, &Scoped::application> pyResults(&call);
    LentState pyState(&call);
    answer = nb::cast<Outcome>(fn(wrapOp(frame.context, op), pyRewriter.object,
                                  pyResults.object, pyState.object));
    outer.emittedError = frame.emittedError;
    if (answer.ending == DefiniteFailure)
      return;
    checkPayload(call, scope);
    checkDetached(call, scope);
    commitResults(call, rewriter, answer.ending == Success, results);
  });

  if (!returned)
    return DiagnosedSilenceableFailure::definiteFailure();
  if (answer.ending == Success)
    return DiagnosedSilenceableFailure::success();
  std::string message = format("'{0}' {1}", op->getName(), answer.reason);
  if (answer.ending == SilenceableFailure)
    return emitSilenceableFailure(op, message);
  return emitDefiniteFailure(op, message);
}

struct TransformModel
    : transform::TransformOpInterface::FallbackModel<TransformModel> {
  DiagnosedSilenceableFailure apply(Operation *op,
                                    transform::TransformRewriter &rewriter,
                                    transform::TransformResults &results,
                                    transform::TransformState &state) const {
    return applyTracked(op, rewriter, state, [&] {
      return callApply(*findState<Hooks>(op)->apply, op, rewriter, results,
                       state);
    });
  }
  bool allowsRepeatedHandleOperands(Operation *op) const {
    // After a failure, the interpreter goes on to `apply`, which stops it.
    return ask<bool>(*findState<Hooks>(op)->allowsRepeats, op, op)
        .value_or(true);
  }
};

void setApply(OpDefinitionHandle &op, nb::handle apply,
              nb::handle allowsRepeats) {
  Hooks &hooks = op->getState<Hooks>();
  if (!hooks.apply)
    op->verifiers.push_back(verifyTransformOp);
  // With no effect at all, the op would be removed as dead.
  addEffectsInterface(*op).ifNone = transform::modifiesPayload;
  op->addInterface<TransformModel>();
  hooks.apply = Callback::create(op.context, apply, "apply");
  hooks.allowsRepeats = Callback::create(op.context, allowsRepeats,
                                         "allow_repeated_handle_operands");
}

struct DescriptorModel
    : transform::PatternDescriptorOpInterface::FallbackModel<DescriptorModel> {
  void populatePatterns(Operation *op, RewritePatternSet &patterns,
                        transform::TransformState *state = nullptr) const {
    findState<Hooks>(op)->populate->invoke(
        op, [&](nb::handle fn, CallbackFrame &outer) {
          nb::object view = wrapOp(outer.context, op), set;
          if (state) {
            // The payload is read-only too.
            CallSite site(payloadScope(*state));
            CallbackFrame frame(ContextState::of(outer.context), site);
            Application call{op, *state, frame};
            LentState pyState(&call);
            set = fn(view, pyState.object);
            outer.emittedError = frame.emittedError;
          } else {
            set = fn(view, nb::none());
          }
          for (auto &pattern :
               nb::cast<PatternSetHandle &>(set).patterns.getNativePatterns())
            patterns.add(std::move(pattern));
        });
  }
  void populatePatternsWithState(Operation *op, RewritePatternSet &patterns,
                                 transform::TransformState &state) const {
    populatePatterns(op, patterns, &state);
  }
};

void setPopulatePatterns(OpDefinitionHandle &op, nb::handle fn) {
  op->addInterface<DescriptorModel>();
  op->getState<Hooks>().populate =
      Callback::create(op.context, fn, "populate_patterns");
}

Exports exports("transform", [](nb::module_ &m) {
  nb::enum_<Ending>(m, "DiagnosedSilenceableFailure",
                    "How a transform op ended. The op around it may suppress a "
                    "silenceable failure.")
      .value("Success", Success)
      .value("SilenceableFailure", SilenceableFailure)
      .value("DefiniteFailure", DefiniteFailure);
  nb::class_<Outcome>(m, "Outcome")
      .def(nb::init<Ending, std::string>(), "ending"_a, "reason"_a);
  m.def("handle_resource", [] { return wrapResource(getHandleResource()); });
  m.def("payload_resource", [] { return wrapResource(getPayloadResource()); });
  m.def("has_transform_interface", implements<transform::TransformOpInterface>);
  m.def("has_descriptor_interface",
        implements<transform::PatternDescriptorOpInterface>);
  m.def("set_apply", setApply);
  m.def("set_populate_patterns", setPopulatePatterns);

  nb::class_<StateHandle>(m, "TransformState",
                          "What the operands of a transform op stand for.")
      .def("get_payload_ops", getPayload<HandleKind::Ops, AnyObject>,
           "operand"_a, "The ops of an op handle.")
      .def("get_payload_values", getPayload<HandleKind::Values, ValueObject>,
           "operand"_a, "The values of a value handle.")
      .def("get_params", getPayload<HandleKind::Params, AttributeObject>,
           "operand"_a, "The attributes of a parameter.");

  nb::class_<ResultsHandle>(m, "TransformResults",
                            "What the results of a transform op stand for.")
      .def("set_ops", setResult<HandleKind::Ops, Ops>, "result"_a, "ops"_a,
           "Sets the ops of an op handle.")
      .def("set_values", setResult<HandleKind::Values, Values>, "result"_a,
           "values"_a, "Sets the values of a value handle.")
      .def("set_params", setResult<HandleKind::Params, Params>, "result"_a,
           "params"_a, "Sets the attributes of a parameter.");
});

} // namespace
} // namespace ext
