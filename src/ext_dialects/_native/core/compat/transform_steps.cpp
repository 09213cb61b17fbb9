#include "core/compat/transform_steps.h"

#include <mutex>

namespace ext {
namespace {

using transform::TransformOpInterface;
using Model = TransformOpInterface::Concept;

struct Swapped {
  decltype(Model::apply) apply;
  StepCheck check;
};

std::mutex mutex;
/// By the class of the op, which has the same model in every context.
auto &swapped = *new DenseMap<TypeID, Swapped>;

DiagnosedSilenceableFailure checkAndApply(
    const Model *model, Operation *step, transform::TransformRewriter &rewriter,
    transform::TransformResults &results, transform::TransformState &state) {
  std::unique_lock lock(mutex);
  Swapped own = swapped.lookup(step->getName().getTypeID());
  lock.unlock();
  if (!own.check(step, state))
    return DiagnosedSilenceableFailure::definiteFailure();
  return own.apply(model, step, rewriter, results, state);
}

} // namespace

void checkBeforeApplying(OperationName name, StepCheck check) {
  Model *model = name.getInterface<TransformOpInterface>();
  std::lock_guard lock(mutex);
  if (model && model->apply != checkAndApply)
    swapped[name.getTypeID()] = {std::exchange(model->apply, checkAndApply),
                                 check};
}

} // namespace ext
