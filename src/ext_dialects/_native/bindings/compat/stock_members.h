// Private members of the stock bindings' classes.
#pragma once

#include "bindings/support.h"
#include "core/compat/private_member.h"

namespace ext {

// A handle on an op must be made and told from others without the checks and
// table look-ups of the public members, which throw once it is invalid.
EXT_PRIVATE_MEMBER(rawOperation, py::PyOperation, MlirOperation, operation)
EXT_PRIVATE_MEMBER(ownObject, py::PyOperation, nb::handle, handle)
EXT_PRIVATE_MEMBER(validFlag, py::PyOperation, bool, valid)
EXT_PRIVATE_MEMBER(parentKeepAlive, py::PyOperation, nb::object,
                   parentKeepAlive)

// A Module's destructor asserts that it is listed, even once it has let go of
// its op.
using LiveModules =
    DenseMap<const void *, std::pair<nb::handle, py::PyModule *>>;
EXT_PRIVATE_MEMBER(liveModules, py::PyMlirContext, LiveModules, liveModules)

// A list or a table does not say what it is a view of, which may be erased.
using Holder = py::PyOperationRef;
EXT_PRIVATE_MEMBER(holderOf, py::PySymbolTable, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyOpAttributeMap, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyOpOperandList, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyOpResultList, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyOpSuccessors, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyRegionList, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyBlockList, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyBlockArgumentList, Holder, operation)
EXT_PRIVATE_MEMBER(holderOf, py::PyOperationList, Holder, parentOperation)
EXT_PRIVATE_MEMBER(regionOf, py::PyBlockList, MlirRegion, region)
EXT_PRIVATE_MEMBER(blockOf, py::PyBlockArgumentList, MlirBlock, block)
EXT_PRIVATE_MEMBER(blockOf, py::PyOperationList, MlirBlock, block)
EXT_PRIVATE_MEMBER(blockOf, py::PyBlockSuccessors, py::PyBlock, block)
EXT_PRIVATE_MEMBER(blockOf, py::PyBlockPredecessors, py::PyBlock, block)

namespace {
inline Holder &holderOf(py::PyBlockSuccessors &list) {
  return blockOf(list).getParentOperation();
}
inline Holder &holderOf(py::PyBlockPredecessors &list) {
  return blockOf(list).getParentOperation();
}
} // namespace

} // namespace ext
