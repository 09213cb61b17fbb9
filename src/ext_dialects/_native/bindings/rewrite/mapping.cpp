#include "bindings/rewrite/mapping.h"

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

void DictMapping::read(Value value) {
  if (contains(value))
    return;
  nb::object found = find(wrapValue(context, value));
  if (Operation *op = value.getDefiningOp();
      !found && op && op->getNumResults() == 1)
    found = find(wrapOp(context, op));
  if (found)
    map(value, toValue(found, unwrapContext(context), valueName));
}

void DictMapping::read(Block *block) {
  // A conversion may have taken it out of its op.
  if (nb::object found =
          block->getParentOp() ? find(wrapBlock(context, block)) : nb::object())
    map(block, toBlock(found, unwrapContext(context), valueName));
}

void DictMapping::readFor(Operation *original) {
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
  if (isEmpty())
    return;
  for (Block &block : original) {
    for (Value argument : block.getArguments())
      read(argument);
    for (Operation &op : block)
      readFor(&op);
  }
}

void DictMapping::write() const {
  if (dict.is_none())
    return;
  for (auto [from, to] : getValueMap())
    dict[wrapValue(context, from)] = wrapValue(context, to);
  for (auto [from, to] : getBlockMap())
    dict[wrapBlock(context, from)] = wrapBlock(context, to);
}

} // namespace ext
