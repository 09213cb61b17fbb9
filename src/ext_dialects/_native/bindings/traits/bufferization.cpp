// BufferizableOpInterface: what an op on tensors becomes on buffers.
#include "bindings/definition/accessors.h"
#include "bindings/traits/scratch.h"
#include "bindings/traits/trait.h"
#include "core/traits/buffers.h"
#include "core/traits/destination_style.h"
#include "core/traits/tiles.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

using namespace bufferization;

struct Alias {
  const Field *result, *operand;
};

struct Declared {
  /// Each that is absent follows from the op's style.
  std::optional<Fields> reads, writes;
  std::vector<Alias> aliases;
  /// The op's methods, which take the place of those.
  CallbackRef readsFn, writesFn, aliasesFn, bufferizeFn;
};

const Declared &declaredOf(Operation *op) { return *findState<Declared>(op); }

/// The position of `operand` in `field`, if it is in that.
std::optional<unsigned> positionIn(const Field *field, OpOperand &operand) {
  Operation *op = operand.getOwner();
  auto segment = DynamicOpDefinition::lookup(op)->getSegment(op, *field);
  unsigned position =
      operand.getOperandNumber() - (segment ? segment->start : 0);
  return segment && position < segment->size ? std::optional(position)
                                             : std::nullopt;
}

bool accesses(OpOperand &operand, Callback *method,
              const std::optional<Fields> &fields, bool otherwise) {
  if (Operation *op = operand.getOwner(); method)
    return ask<bool>(*method, op, op, &operand).value_or(true);
  return !fields ? otherwise : llvm::any_of(*fields, [&](const Field *field) {
    return positionIn(field, operand).has_value();
  });
}

bool isRead(OpOperand &operand) {
  const Declared &declared = declaredOf(operand.getOwner());
  return accesses(
      operand, declared.readsFn.get(), declared.reads,
      !isInit(operand) ||
          findState<DestinationStyle>(operand.getOwner())->readsInits);
}

bool isWritten(OpOperand &operand) {
  const Declared &declared = declaredOf(operand.getOwner());
  return accesses(operand, declared.writesFn.get(), declared.writes,
                  isInit(operand));
}

/// The results that may share the buffer of `operand`.
SmallVector<Value, 1> aliasesOf(OpOperand &operand) {
  Operation *op = operand.getOwner();
  const Declared &declared = declaredOf(op);
  SmallVector<Value, 1> results;
  if (declared.aliasesFn &&
      !declared.aliasesFn->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
        appendValues(ran(fn(wrapOp(frame.context, op), wrapUse(operand))),
                     op->getContext(), Named{"its result"}, results);
        for (Value result : results)
          if (result.getDefiningOp() != op ||
              !isa<TensorType>(result.getType()))
            refuse("it must return results of the op that are tensors");
      }))
    return {};
  Segment inits = findInits(op);
  if (unsigned tied = operand.getOperandNumber() - inits.start;
      tied < inits.size && tied < op->getNumResults())
    return {op->getResult(tied)};
  for (const Alias &alias : declared.aliases)
    if (std::optional<unsigned> position = positionIn(alias.operand, operand)) {
      Segment segment = DynamicOpDefinition::lookup(op)
                            ->getSegment(op, *alias.result)
                            .value_or(Segment{});
      ResultRange all = op->getResults().slice(segment.start, segment.size);
      bool isPaired = alias.operand->arity == Arity::Variadic &&
                      alias.result->arity == Arity::Variadic;
      for (auto [index, result] : llvm::enumerate(all))
        if ((!isPaired || index == *position) &&
            isa<TensorType>(result.getType()))
          results.push_back(result);
    }
  return results;
}

/// An op that updates an operand gives back that very buffer.
bool isUpdate(OpOperand &operand, ArrayRef<Value> aliases) {
  return aliases.size() == 1 &&
         aliases.front().getType() == operand.get().getType() &&
         isWritten(operand);
}

SmallVector<BufferUse> usesOf(Operation *op, ValueRange buffers) {
  SmallVector<BufferUse> uses;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<TensorType>(operand.get().getType())) {
      SmallVector<Value, 1> aliases = aliasesOf(operand);
      uses.push_back({&operand, buffers[operand.getOperandNumber()],
                      isRead(operand), isWritten(operand),
                      isUpdate(operand, aliases), aliases});
    }
  return uses;
}

FailureOr<SmallVector<Value>>
callBufferize(Operation *op, OpBuilder &builder, ValueRange buffers,
              const BufferizationOptions &options) {
  SmallVector<BufferUse> uses = usesOf(op, buffers);
  SmallVector<Value> results;
  SmallVector<unsigned> foreign;
  if (!Scratch::build(
          *declaredOf(op).bufferizeFn, op, builder, [&](Scratch &scratch) {
            nb::object answer = scratch.call(
                makeAdaptor(scratch.context, op, [&](unsigned index) {
                  return wrapValue(scratch.context, buffers[index]);
                }));
            results = scratch.toValues(answer, Named{"its result"});
            std::string problem =
                checkBuffers(op, scratch.getBlock(), uses, results, foreign);
            if (!problem.empty())
              refuse("bufferize " + problem);
          }))
    return failure();
  for (unsigned index : foreign)
    if (!(results[index] = copyBuffer(builder, results[index], options)))
      return failure();
  return results;
}

FailureOr<SmallVector<Value>> becomeItself(Operation *op, OpBuilder &builder,
                                           ValueRange buffers) {
  std::string error;
  Operation *copy = remake(builder, op, buffers, error);
  if (!copy)
    return op->emitOpError("is not valid on buffers: ") << error;
  SmallVector<Value> results;
  for (OpOperand &init : getInits(op))
    if (isa<TensorType>(init.get().getType()))
      results.push_back(buffers[init.getOperandNumber()]);
  llvm::append_range(results, copy->getResults());
  return results;
}

struct BufferizableView
    : View<BufferizableView, BufferizableOpInterface::Trait> {
  using View::View;

  bool bufferizesToMemoryRead(OpOperand &operand, const AnalysisState &) {
    return isRead(operand);
  }
  bool bufferizesToMemoryWrite(OpOperand &operand, const AnalysisState &) {
    return isWritten(operand);
  }
  bool bufferizesToElementwiseAccess(const AnalysisState &,
                                     ArrayRef<OpOperand *> operands) {
    return !declaredOf(*this).bufferizeFn &&
           (getOperation()->hasTrait<OpTrait::Elementwise>() ||
            goInStep(*this, operands));
  }
  AliasingValueList getAliasingValues(OpOperand &operand,
                                      const AnalysisState &) {
    SmallVector<Value, 1> results = aliasesOf(operand);
    bool isSame = isUpdate(operand, results);
    AliasingValueList aliases;
    for (Value result : results)
      aliases.addAlias(
          {result,
           isSame ? BufferRelation::Equivalent : BufferRelation::Unknown,
           /*isDefinite=*/isSame});
    return aliases;
  }
  /// With no word of how control flows, a region may run many times.
  bool isRepetitiveRegion(unsigned index) {
    auto branch = dyn_cast<RegionBranchOpInterface>(getOperation());
    return !branch || branch.isRepetitiveRegion(index);
  }

  LogicalResult bufferize(RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) {
    Operation *op = *this;
    if (passesTensorsToRegions(op))
      return op->emitOpError("cannot be bufferized, since tensors go into or "
                             "come out of its regions");
    SmallVector<Value> buffers;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer =
          isa<TensorType>(operand.getType())
              ? getBuffer(rewriter, operand, options, state)
              : operand;
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    FailureOr<SmallVector<Value>> results =
        declaredOf(op).bufferizeFn
            ? callBufferize(op, rewriter, buffers, options)
            : becomeItself(op, rewriter, buffers);
    if (succeeded(results))
      replaceOpWithBufferizedValues(rewriter, op, *results);
    return results;
  }
};

void addBufferizable(OpDefinitionHandle &op, std::optional<Fields> reads,
                     std::optional<Fields> writes, std::vector<Alias> aliases) {
  op->getState<Declared>() = {std::move(reads),
                              std::move(writes),
                              std::move(aliases),
                              op.method("bufferizes_to_memory_read"),
                              op.method("bufferizes_to_memory_write"),
                              op.method("get_aliasing_values"),
                              op.method("bufferize")};
  op->addInterface<BufferizableOpInterface::Model<BufferizableView>>();
  requireSoundLayout(*op);
}

Exports exports("traits", [](nb::module_ &m) {
  nb::class_<Alias>(m, "Alias")
      .def(nb::init<const Field *, const Field *>(), "result"_a, "operand"_a);
  m.def("bufferizable", addBufferizable, "op"_a, "reads"_a.none(),
        "writes"_a.none(), "aliases"_a);
});

} // namespace
} // namespace ext
