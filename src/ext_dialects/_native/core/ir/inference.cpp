#include "core/ir/inference.h"
#include "core/ir/dialect.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

namespace ext {

std::string DynamicOpDefinition::inferResults(
    const OpInputs &inputs, Location location, Solutions &solutions,
    SmallVectorImpl<Type> &types, SmallVectorImpl<unsigned> &counts) const {
  size_t numOperands = inputs.operands.size();
  std::string error;
  auto isMalformed = [&] {
    return !(error = explainLayout(inputs, FieldKind::Operand, numOperands))
                .empty();
  };
  if (inferFn) {
    if (!isMalformed() && failed(inferFn(inputs, location, types)))
      return "failed to infer its result types";
    counts.assign(shareInferred(*this, types.size()));
    return error;
  }
  bool bound = false;
  for (const Field *field : getFields(FieldKind::Result)) {
    counts.push_back(field->inferred);
    if (!field->inferred)
      continue;
    if (field->copy) {
      if (isMalformed())
        return error;
      SmallVector<Type, 2> copied = field->copy.of([&](unsigned source) {
        Segment segment = *getSegment(inputs, fields[source], numOperands);
        return TypeRange(inputs.operands.slice(segment.start, segment.size));
      });
      counts.back() = copied.size();
      types.append(copied);
      continue;
    }
    const Constraint &constraint = *field->constraint;
    if (constraint.hasVariables && !std::exchange(bound, true) &&
        !(error = bindVariables(inputs, solutions)).empty())
      return error;
    Type type = constraint.buildType(getContext(), solutions);
    if (!type)
      return format("cannot infer {0}: {1} does not give one valid type",
                    field->label(), constraint.describe(solutions.front()));
    types.push_back(type);
  }
  return {};
}

SmallVector<unsigned, 4> shareInferred(const DynamicOpDefinition &definition,
                                       size_t total) {
  // Only one inferred field can vary in length; it takes what the others leave.
  ArrayRef<const Field *> fields = definition.getFields(FieldKind::Result);
  size_t numInferred = llvm::count_if(fields, std::mem_fn(&Field::inferred));
  return llvm::map_to_vector<4>(fields, [&](const Field *field) -> unsigned {
    return field->inferred && field->arity != Arity::Single
               ? total + 1 - numInferred
               : field->inferred;
  });
}

std::string OpParts::infer(const DynamicOpDefinition &definition,
                           Location location) {
  SmallVector<Type, 4> inferred;
  SmallVector<unsigned, 4> counts;
  std::string error =
      definition.inferResults(getInputs(definition.getContext()), location,
                              solutions, inferred, counts);
  if (!error.empty())
    return error;
  size_t position = 0;
  const Type *next = inferred.begin();
  for (auto [count, size] : llvm::zip(counts, resultSizes)) {
    if (size == toInfer) {
      size = count;
      resultTypes.insert(resultTypes.begin() + position, next, next + count);
    }
    next += count;
    position += size;
  }
  return {};
}

namespace {

// The interface's methods are static: they get the context, but not the op's
// name. So each way of inferring in a context gets its own pair of functions,
// which differ only in the slot that they note before going on.
constexpr size_t numSlots = 1024;
thread_local unsigned currentSlot;

using InferReturnTypes =
    decltype(InferTypeOpInterface::Concept::inferReturnTypes);

template <bool refine>
[[gnu::noinline]] LogicalResult
inferInCurrentSlot(MLIRContext *context, std::optional<Location> location,
                   ValueRange operands, DictionaryAttr attributes,
                   OpaqueProperties properties, RegionRange,
                   SmallVectorImpl<Type> &types) {
  const DynamicOpDefinition &definition =
      *Runtime::get(context)->inferenceSlots[currentSlot];
  Solutions solutions;
  SmallVector<Type> inferred;
  SmallVector<unsigned, 4> counts;
  std::string error = definition.inferResults(
      {operands, attributes, properties},
      location.value_or(UnknownLoc::get(context)), solutions, inferred, counts);
  if (!error.empty())
    return emitOptionalError(location, error);
  if (refine)
    return inferred == types
               ? success()
               : emitOptionalError(
                     location, "result types differ from the inferred ones");
  types.append(inferred);
  return success();
}

template <unsigned slot, bool refine, typename... Args>
LogicalResult inferInSlot(Args... args) {
  currentSlot = slot;
  return inferInCurrentSlot<refine>(args...);
}

template <bool refine, unsigned... slots>
InferReturnTypes functionFor(unsigned slot,
                             std::integer_sequence<unsigned, slots...>) {
  static constexpr InferReturnTypes functions[] = {
      inferInSlot<slots, refine>...};
  return functions[slot];
}

struct InferTypeModel : InferTypeOpInterface::Concept {
  using Interface = InferTypeOpInterface;
};

/// Ops whose keys are equal infer alike, and share a slot.
std::vector<uintptr_t> inferenceKey(const DynamicOpDefinition &definition) {
  if (definition.inferFn)
    return {uintptr_t(&definition)};
  std::vector<uintptr_t> key{definition.getPythonDialect().usesProperties};
  bool hasVariables = llvm::any_of(
      definition.getFields(FieldKind::Result), [](const Field *field) {
        return field->constraint->hasVariables || field->copy;
      });
  for (const Field &field : definition.getFields())
    if (hasVariables || field.kind == FieldKind::Result) {
      key.insert(key.end(), {field.copy.sources.size(), field.copy.onlyTensors,
                             uintptr_t(field.copy.transform)});
      llvm::append_range(key, field.copy.sources);
      key.insert(key.end(),
                 {uintptr_t(field.kind), uintptr_t(field.arity),
                  field.hasSameSize, uintptr_t(field.constraint.get()),
                  uintptr_t(field.attrName.getAsOpaquePointer())});
    }
  return key;
}

LogicalResult verifyInferredResults(Operation *op) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  SmallVector<Type> expected, actual;
  if (failed(definition.inferFn(OpInputs::of(op), op->getLoc(), expected)))
    return failure();
  for (const Field *field : definition.getFields(FieldKind::Result))
    if (field->inferred)
      llvm::append_range(actual, definition.getTypes(op, *field));
  if (expected == actual)
    return success();
  return op->emitOpError() << "result types must be the inferred (" << expected
                           << "), but got (" << actual << ")";
}

} // namespace

void attachInferTypeInterface(DynamicOpDefinition &definition) {
  if (definition.inferFn)
    definition.userVerifiers.push_back(verifyInferredResults);
  ArrayRef<const Field *> results = definition.getFields(FieldKind::Result);
  if (results.empty() || !llvm::all_of(results, [](const Field *field) {
        return field->inferred;
      }))
    return;

  Runtime &runtime = *definition.getPythonDialect().runtime;
  std::vector<uintptr_t> key = inferenceKey(definition);
  auto known = runtime.inferenceSlotByKey.find(key);
  if (known == runtime.inferenceSlotByKey.end()) {
    if (runtime.inferenceSlots.size() == numSlots)
      refuse(format("cannot load '{0}': the ops of a context can infer their "
                    "results in at most {1} different ways",
                    definition.getName().strref(), numSlots));
    known = runtime.inferenceSlotByKey
                .emplace(std::move(key), runtime.inferenceSlots.size())
                .first;
    runtime.inferenceSlots.push_back(&definition);
  }

  std::make_integer_sequence<unsigned, numSlots> slots;
  InferTypeModel &model = definition.addInterface<InferTypeModel>();
  model.inferReturnTypes = functionFor<false>(known->second, slots);
  model.refineReturnTypes = functionFor<true>(known->second, slots);
  model.isCompatibleReturnTypes = [](TypeRange lhs, TypeRange rhs) {
    return lhs == rhs;
  };
}

} // namespace ext
