#include "core/rewrite/pass.h"

#include "core/runtime/run.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

#include <deque>
#include <stdexcept>

namespace ext {
namespace {

class FunctionPass final : public OperationPass<> {
public:
  explicit FunctionPass(PassSpec spec)
      : OperationPass(internTypeID("pass", spec.name)), spec(std::move(spec)) {
    for (const PassSpec::Option &each : this->spec.options)
      shown.emplace_back(*this, each.name, llvm::cl::value_desc(each.kind),
                         llvm::cl::desc(each.summary),
                         llvm::cl::init(each.value));
  }

  StringRef getName() const override { return spec.name; }
  StringRef getArgument() const override { return spec.name; }
  StringRef getDescription() const override { return spec.description; }
  std::unique_ptr<Pass> clonePass() const override {
    auto copy = std::make_unique<FunctionPass>(spec);
    copy->optionsText = optionsText;
    copy->body = body;
    return copy;
  }

  /// MLIR's own parser would print what is wrong with a value, not return it.
  LogicalResult
  initializeOptions(StringRef text,
                    function_ref<LogicalResult(const Twine &)> fail) override {
    optionsText = text;
    std::vector<PassSpec::Option> configured;
    if (std::string error = spec.configure(text, configured); !error.empty())
      return fail(error);
    for (auto [option, each] : llvm::zip(shown, configured))
      option = each.value;
    return success();
  }

  LogicalResult initialize(MLIRContext *context) override {
    return success(bool(body = spec.instantiate(context, optionsText)));
  }

  void runOnOperation() override {
    Run *run = Run::current();
    if (!run)
      getOperation()->emitError()
          << "the pass '" << spec.name << "' must be run from Python";
    try {
      if (!run || run->hasFailed() || failed(body(getOperation())))
        signalPassFailure();
    } catch (std::invalid_argument &refusal) {
      run->fail(format("in pass '{0}': {1}", spec.name, refusal.what()));
    }
  }

private:
  const PassSpec spec;
  std::deque<Option<std::string>> shown;
  std::string optionsText;
  PassSpec::Body body;
};

} // namespace

void addPass(OpPassManager &manager, const PassSpec &spec, StringRef anchor) {
  bool nests = !anchor.empty() && anchor != manager.getOpAnchorName();
  (nests ? manager.nest(anchor) : manager)
      .addPass(std::make_unique<FunctionPass>(spec));
}

void registerPassSpec(const PassSpec &spec) {
  // MLIR's registry cannot forget a pass, so it gets one that looks here.
  static auto &specs = *new llvm::StringMap<PassSpec>;
  if (!specs.contains(spec.name) &&
      (PassInfo::lookup(spec.name) || PassPipelineInfo::lookup(spec.name)))
    refuse(format("'{0}' is the name of one of MLIR's own passes", spec.name));
  auto [entry, isNew] = specs.insert_or_assign(spec.name, spec);
  if (isNew)
    registerPass([&current = entry->second] {
      return std::make_unique<FunctionPass>(current);
    });
}

} // namespace ext
