// How an op's operands, results, regions and successors divide among its
// fields.
#include "core/ir/op_definition.h"

namespace ext {

unsigned DynamicOpDefinition::countOf(Operation *op, FieldKind kind) {
  switch (kind) {
  case FieldKind::Operand:
    return op->getNumOperands();
  case FieldKind::Result:
    return op->getNumResults();
  case FieldKind::Region:
    return op->getNumRegions();
  case FieldKind::Successor:
    return op->getNumSuccessors();
  case FieldKind::Attribute:
    break;
  }
  llvm_unreachable("attributes are found by name");
}

Attribute DynamicOpDefinition::getSegmentSizes(const OpInputs &inputs,
                                               const Group &group) const {
  return group.sizesName ? getInherent(inputs, group.sizesName, group.sizesSlot)
                         : Attribute();
}

std::string DynamicOpDefinition::explainVariableLayout(const OpInputs &inputs,
                                                       FieldKind kind,
                                                       unsigned total) const {
  const Group &group = groups[unsigned(kind)];
  size_t numFields = group.fields.size();
  auto names = [&] {
    auto all = llvm::map_range(group.fields, [](const Field *field) {
      return StringRef(field->name);
    });
    return numFields ? " (" + llvm::join(all, ", ") + ")" : "";
  };

  auto isOptional = [](const Field *field) {
    return field->arity == Arity::Optional;
  };
  if (size_t fixed = numFields - group.numVariable; group.hasSameSizes)
    return total >= fixed && (total - fixed) % group.numVariable == 0 &&
                   (total <= numFields ||
                    llvm::none_of(group.fields, isOptional))
               ? ""
               : format(
                     "cannot share {0} equally among the variadic ones of{1}",
                     counted(total, kindName(kind)), names());
  Attribute attr = getSegmentSizes(inputs, group);
  if (!attr && group.numVariable <= 1) {
    size_t least = numFields - group.numVariable;
    bool unbounded = llvm::any_of(group.fields, [](const Field *field) {
      return field->arity == Arity::Variadic;
    });
    if (total >= least && (unbounded || total <= numFields))
      return {};
    StringRef bound = group.numVariable == 0 ? ""
                      : total < least        ? "at least "
                                             : "at most ";
    return format("expected {0}{1}{2}, but got {3}", bound,
                  counted(total < least ? least : numFields, kindName(kind)),
                  names(), total);
  }

  auto sizes = dyn_cast_if_present<DenseI32ArrayAttr>(attr);
  if (!sizes || size_t(sizes.size()) != numFields)
    return format(
        "attribute '{0}' must be an array<i32> of {1}{2}, but got {3}",
        group.sizesName.strref(), counted(numFields, "size"), names(),
        attr ? toString(attr) : "none");
  int64_t sum = 0;
  for (auto [field, size] : llvm::zip(group.fields, sizes.asArrayRef())) {
    if (size < (field->arity == Arity::Single) ||
        (size > 1 && field->arity != Arity::Variadic)) {
      static const StringRef expected[] = {"1", "0 or 1", "0 or more"};
      return format("attribute '{0}' must give {1} a size of {2}, but got {3}",
                    group.sizesName.strref(), field->label(),
                    expected[unsigned(field->arity)], size);
    }
    sum += size;
  }
  if (sum != total)
    return format(
        "attribute '{0}' must add up to the op's {1}, but adds up to {2}",
        group.sizesName.strref(), counted(total, kindName(kind)), sum);
  return {};
}

std::string DynamicOpDefinition::explainSizes(FieldKind kind,
                                              ArrayRef<int32_t> sizes) const {
  const Field *first = nullptr;
  if (groups[unsigned(kind)].hasSameSizes)
    for (const Field *field : getFields(kind)) {
      if (!field->hasSameSize)
        continue;
      first = first ? first : field;
      if (sizes[field->index] != sizes[first->index])
        return format(
            "needs as many items in {0} as in {1}, but got {2} and {3}",
            field->label(), first->label(), sizes[field->index],
            sizes[first->index]);
    }
  return {};
}

std::string DynamicOpDefinition::explainLayout(Operation *op) const {
  std::pair<FieldKind, unsigned> totals[] = {
      {FieldKind::Operand, op->getNumOperands()},
      {FieldKind::Result, op->getNumResults()},
      {FieldKind::Region, op->getNumRegions()},
      {FieldKind::Successor, op->getNumSuccessors()}};
  for (auto [kind, total] : totals)
    if (!hasFixedLayout(kind, total))
      if (std::string error =
              explainVariableLayout(OpInputs::of(op), kind, total);
          !error.empty())
        return error;
  return {};
}

TypeRange DynamicOpDefinition::getTypes(Operation *op,
                                        const Field &field) const {
  auto [start, size] = *getSegment(op, field);
  ValueRange all = field.kind == FieldKind::Operand
                       ? ValueRange(op->getOperands())
                       : ValueRange(op->getResults());
  return TypeRange(all.slice(start, size));
}

DynamicOpDefinition::Sizes DynamicOpDefinition::getSizes(const OpInputs &inputs,
                                                         FieldKind kind,
                                                         unsigned total) const {
  const Group &group = groups[unsigned(kind)];
  if (group.numVariable == 0)
    return {};
  if (getSegmentSizesName(kind))
    return {cast<DenseI32ArrayAttr>(getSegmentSizes(inputs, group))
                .asArrayRef()
                .data()};
  unsigned numSingle = group.fields.size() - group.numVariable;
  return {nullptr, (total - numSingle) / group.numVariable};
}

std::optional<Segment> DynamicOpDefinition::getVariableSegment(
    const OpInputs &inputs, const Field &field, unsigned total) const {
  if (!explainLayout(inputs, field.kind, total).empty())
    return std::nullopt;
  Sizes sizes = getSizes(inputs, field.kind, total);
  unsigned start = 0;
  for (const Field *earlier : getFields(field.kind).take_front(field.index))
    start += sizes.of(*earlier);
  return Segment{start, sizes.of(field)};
}

void DynamicOpDefinition::setOperands(Operation *op, const Field &field,
                                      Segment old, ValueRange values) const {
  const Group &group = groups[unsigned(FieldKind::Operand)];
  op->setOperands(old.start, old.size, values);
  if (Attribute attr = getSegmentSizes(OpInputs::of(op), group)) {
    SmallVector<int32_t> sizes(cast<DenseI32ArrayAttr>(attr).asArrayRef());
    sizes[field.index] = values.size();
    op->setAttr(group.sizesName, DenseI32ArrayAttr::get(getContext(), sizes));
  }
}

} // namespace ext
