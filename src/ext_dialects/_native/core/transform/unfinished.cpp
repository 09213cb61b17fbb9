#include "core/transform/unfinished.h"

#include "core/compat/transform_steps.h"
#include "core/ir/op_definition.h"
#include "core/rewrite/forwarding.h"
#include "core/runtime/diagnostics.h"
#include "core/runtime/run.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/Verifier.h"

namespace ext {
namespace {

using transform::TransformState;

/// The state destroys it when the script ends.
class Unfinished : public TransformState::Extension {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Unfinished)
  using Report = std::function<void(const std::string &)>;

  Unfinished(TransformState &state, Operation *payload, Report report)
      : Extension(state), payload(payload), report(std::move(report)) {}
  ~Unfinished() override { judge("at the end of the script"); }

  bool judge(const std::string &when) {
    Operation *root = std::exchange(payload, nullptr);
    if (!root || Run::currentHasFailed())
      return false;
    std::string error;
    {
      FirstError first(root->getContext());
      if (succeeded(verify(root)))
        return true;
      error = first.text();
    }
    report(format("left an invalid op, which was not mended {0}: {1}", when,
                  error));
    return false;
  }

private:
  Operation *payload;
  Report report;
};

/// Whether the stock step only runs others, or looks at no more of the payload
/// than any op has.
bool bearsInvalidPayload(Operation *step) {
  static constexpr StringRef names[] = {"annotate",
                                        "cast",
                                        "collect_matching",
                                        "foreach",
                                        "foreach_match",
                                        "get_consumers_of_result",
                                        "get_defining_op",
                                        "get_operand",
                                        "get_parent_op",
                                        "get_producer_of_operand",
                                        "get_result",
                                        "get_type",
                                        "include",
                                        "match.operation_empty",
                                        "match.operation_name",
                                        "match.param.cmpi",
                                        "merge_handles",
                                        "named_sequence",
                                        "num_associations",
                                        "param.constant",
                                        "print",
                                        "replicate",
                                        "select",
                                        "sequence",
                                        "split_handle",
                                        "structured.match"};
  return llvm::is_contained(names, step->getName().stripDialect()) &&
         !step->hasAttr("assume_verified");
}

bool mayApply(Operation *step, TransformState &state) {
  auto *unfinished = state.getExtension<Unfinished>();
  if (!unfinished || bearsInvalidPayload(step))
    return true;
  bool isMended = unfinished->judge("before " + describe(step));
  state.removeExtension<Unfinished>();
  return isMended;
}

} // namespace

void leaveUnfinished(TransformState &state, Operation *payload,
                     Unfinished::Report report) {
  for (OperationName name : payload->getContext()->getRegisteredOperations())
    if (!DynamicOpDefinition::lookup(name))
      checkBeforeApplying(name, mayApply);
  state.addExtension<Unfinished>(payload, std::move(report));
}

struct SymbolChanges::Listener final : ScopedListener {
  Listener(RewriterBase &rewriter, bool &any)
      : ScopedListener(rewriter), any(any) {}

  void note(Operation *op) {
    any = any || isa<SymbolOpInterface, SymbolUserOpInterface>(op);
  }
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    forEachOp(op, [&](Operation *each) { note(each); });
    ForwardingListener::notifyOperationInserted(op, previous);
  }
  void notifyOperationModified(Operation *op) override {
    note(op);
    ForwardingListener::notifyOperationModified(op);
  }
  void notifyOperationErased(Operation *op) override {
    note(op);
    ForwardingListener::notifyOperationErased(op);
  }

  bool &any;
};

SymbolChanges::SymbolChanges(RewriterBase &rewriter)
    : listener(std::make_unique<Listener>(rewriter, any)) {}

SymbolChanges::~SymbolChanges() = default;

bool isUnfinished(TransformState &state) {
  return state.getExtension<Unfinished>();
}

} // namespace ext
