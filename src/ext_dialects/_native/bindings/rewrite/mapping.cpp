#include "bindings/rewrite/mapping.h"

#include "core/runtime/outside_uses.h"

namespace ext {
namespace {

/// A key of the wrong kind would never be found. The newest are checked for it.
constexpr unsigned numChecked = 16;

const Named keyName{"a key of the mapping"},
    valueName{"a value of the mapping"};

} // namespace

DictMapping::DictMapping(ContextRef &context, nb::handle dict)
    : context(context), dict(dict) {
  if (!dict.is_none() && !PyDict_Check(dict.ptr()))
    raiseWrongType(Named{"the mapping"}, "a dict", dict);
  if (isEmpty())
    return;
  unsigned count = 0;
  for (nb::handle key : nb::handle (&PyReversed_Type)(dict)) {
    if (peekOperation(key))
      toValue(key, unwrapContext(context), keyName);
    else if (!peek<py::PyValue>(key, stock.value) &&
             !peek<py::PyBlock>(key, stock.block))
      raiseWrongType(keyName, "a Value, an op with one result or a Block", key);
    if (++count == numChecked)
      break;
  }
}

nb::object DictMapping::find(nb::handle key) const {
  PyObject *found = PyDict_GetItemWithError(dict.ptr(), key.ptr());
  if (!found && PyErr_Occurred())
    throw nb::python_error();
  return nb::borrow(found);
}

nb::object DictMapping::opKeyOf(Value value) const {
  Operation *op = value.getDefiningOp();
  return op && op->getNumResults() == 1 ? wrapOp(context, op) : nb::object();
}

void DictMapping::read(Value value) {
  if (contains(value))
    return;
  for (nb::handle key : {wrapValue(context, value), opKeyOf(value)})
    if (nb::object found = key ? find(key) : nb::object()) {
      Value to = toValue(found, unwrapContext(context), valueName);
      if (given.try_emplace(value, to).first->second != to)
        refuse(format("the mapping has both {0} and its result as keys, with "
                      "different values; use the result alone",
                      describe(value.getDefiningOp())));
      map(value, to);
    }
}

void DictMapping::read(Block *block) {
  // A conversion may have taken it out of its op.
  if (nb::object found =
          block->getParentOp() ? find(wrapBlock(context, block)) : nb::object())
    map(block, toBlock(found, unwrapContext(context), valueName));
}

void DictMapping::readFor(Operation *original) {
  requireOperands("clone", original);
  if (isEmpty())
    return;
  forEachOp(original, [&](Operation *op) {
    for (Value operand : op->getOperands())
      read(operand);
    for (Block *successor : op->getSuccessors())
      read(successor);
    // The copy of a block lacks the arguments that are mapped.
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          read(argument);
  });
}

void DictMapping::readFor(Region &original) {
  for (Block &block : original) {
    if (!isEmpty())
      for (Value argument : block.getArguments())
        read(argument);
    for (Operation &op : block)
      readFor(&op);
  }
}

void DictMapping::write() const {
  if (dict.is_none())
    return;
  bool mayHaveOps = !isEmpty();
  for (auto [from, to] : getValueMap()) {
    if (given.lookup(from) == to)
      continue;
    nb::object copy = wrapValue(context, to);
    if (nb::object op = mayHaveOps ? opKeyOf(from) : nb::object();
        op && find(op))
      dict[op] = copy;
    dict[wrapValue(context, from)] = copy;
  }
  for (auto [from, to] : getBlockMap())
    dict[wrapBlock(context, from)] = wrapBlock(context, to);
}

} // namespace ext
