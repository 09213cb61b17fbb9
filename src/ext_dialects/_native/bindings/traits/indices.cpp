#include "bindings/traits/indices.h"

#include "bindings/runtime/insertion.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace ext {
namespace {

EXT_ANNOTATED(IndexObject, "int | " EXT_VALUE)
EXT_ANNOTATED(IndexObjects, EXT_ITERABLE("int | " EXT_VALUE))

nb::object wrapIndex(ContextRef &context, OpFoldResult index) {
  if (auto value = dyn_cast<Value>(index))
    return wrapValue(context, value);
  return nb::int_(*getConstantIntValue(index));
}

using ToValue = function_ref<Value(nb::handle, What)>;

OpFoldResult toIndex(nb::handle item, MLIRContext *context, What what,
                     ToValue toValue, int64_t least = 0) {
  if (!PyIndex_Check(item.ptr())) {
    if (!peek<py::PyValue>(item, stock.value) && !peekOperation(item))
      raiseWrongType(what, "an int or a value of type index", item);
    Value value = toValue(item, what);
    if (!value.getType().isIndex())
      refuse(format("{0} must have type index, but has type {1}", what(),
                    value.getType()));
    return value;
  }
  // So that MLIR's sums and products of a few do not overflow.
  constexpr int64_t most = int64_t(1) << 48;
  int64_t number;
  if (!nb::try_cast(nb::int_(item), number) || number < least || number > most)
    refuse(format("{0} must be from {1} to 2**48, but is {2}", what(), least,
                  nb::repr(item).c_str()));
  return Builder(context).getIndexAttr(number);
}

SmallVector<OpFoldResult> toIndices(nb::handle object, MLIRContext *context,
                                    size_t count, const char *what,
                                    ToValue toValue) {
  SmallVector<OpFoldResult> indices;
  forEachItem(object, Named{what}, "a list", [&](nb::handle item) {
    if (indices.size() == count)
      refuse(format("{0} must have {1}, but has more", what,
                    counted(count, "item")));
    indices.push_back(toIndex(
        item, context,
        [&] { return format("item #{0} of {1}", indices.size(), what); },
        toValue));
  });
  if (indices.size() != count)
    refuse(format("{0} must have {1}, but has {2}", what,
                  counted(count, "item"), indices.size()));
  return indices;
}

/// Has MLIR's own helpers build at Python's current insertion point.
class Helper : public OpBuilder {
public:
  Helper()
      : Helper(py::DefaultingPyLocation::resolve(),
               py::PyThreadContextEntry::getDefaultInsertionPoint()) {}
  ~Helper() { block.dropAllReferences(); }

  Value operator()(nb::handle object, What what) const {
    return toValue(object, getContext(), what);
  }
  /// A ranked tensor or memref.
  Value toShaped(nb::handle object) const {
    Value value = (*this)(object, Named{"the source"});
    if (!isa<RankedTensorType, MemRefType>(value.getType()))
      refuse(format("the source must be a ranked tensor or memref, but is {0}",
                    value.getType()));
    return value;
  }
  nb::object finish(OpFoldResult result) {
    while (!block.empty()) {
      Operation *op = &block.front();
      op->remove();
      llvm::scope_exit undo([&] { block.push_front(op); });
      insertAt(*point, op);
      undo.release();
      announceInserted(op);
    }
    return wrapIndex(context, result);
  }

  Location location;

private:
  Helper(py::PyLocation &location, py::PyInsertionPoint *point)
      : OpBuilder(unwrap(location.get()).getContext()),
        location(unwrap(location.get())), context(location.getContext()),
        point(point) {
    if (!point)
      raise(PyExc_RuntimeError,
            "this builds ops, so it needs an InsertionPoint");
    if (!CallbackFrame::current())
      getContext()
          ->loadDialect<affine::AffineDialect, memref::MemRefDialect,
                        tensor::TensorDialect>();
    setInsertionPointToEnd(&block);
  }

  ContextRef context;
  py::PyInsertionPoint *point;
  Block block;
};

ValueObject slice(ValueObject object, IndexObjects offsets,
                  IndexObjects sizes) {
  Helper helper;
  Value source = helper.toShaped(object);
  size_t rank = cast<ShapedType>(source.getType()).getRank();
  Tile part{toIndices(offsets, helper.getContext(), rank, "offsets", helper),
            toIndices(sizes, helper.getContext(), rank, "sizes", helper)};
  Operation *op = createSlice(helper, helper.location, source, part);
  if (!op)
    refuse(format("there are no slices of {0}", source.getType()));
  return helper.finish(op->getResult(0));
}

IndexObject dim(ValueObject object, int64_t index) {
  Helper helper;
  Value source = helper.toShaped(object);
  int64_t rank = cast<ShapedType>(source.getType()).getRank();
  if (index < -rank || index >= rank)
    raise(PyExc_IndexError,
          format("{0} has no dimension {1}", source.getType(), index));
  return helper.finish(
      getSize(helper, helper.location, source, (index + rank) % rank));
}

IndexObject add(nb::args terms) {
  Helper helper;
  SmallVector<OpFoldResult> indices;
  AffineExpr sum = helper.getAffineConstantExpr(0);
  for (nb::handle term : terms) {
    sum = sum + helper.getAffineDimExpr(indices.size());
    indices.push_back(toIndex(term, helper.getContext(), Named{"a term"},
                              helper, -(int64_t(1) << 48)));
  }
  return helper.finish(affine::makeComposedFoldedAffineApply(
      helper, helper.location, AffineMap::get(indices.size(), 0, sum),
      indices));
}

} // namespace

nb::object wrapIndices(ContextRef &context, ArrayRef<OpFoldResult> indices) {
  nb::list list;
  for (OpFoldResult index : indices)
    list.append(wrapIndex(context, index));
  return list;
}

SmallVector<OpFoldResult> toIndices(Scratch &scratch, nb::handle object,
                                    size_t count, const char *what) {
  return toIndices(
      object, unwrapContext(scratch.context), count, what,
      [&](nb::handle item, What name) { return scratch.toValue(item, name); });
}

Tile toTile(Scratch &scratch, nb::handle object, size_t count) {
  if (!(PyTuple_Check(object.ptr()) || PyList_Check(object.ptr())) ||
      nb::len(object) != 2)
    raiseWrongType(Named{"its result"}, "a pair of offsets and sizes", object);
  nb::tuple pair(object);
  return {toIndices(scratch, pair[0], count, "its offsets"),
          toIndices(scratch, pair[1], count, "its sizes")};
}

SmallVector<OpFoldResult> subtract(OpBuilder &builder, Location location,
                                   ArrayRef<OpFoldResult> lhs,
                                   ArrayRef<OpFoldResult> rhs) {
  AffineExpr difference =
      builder.getAffineDimExpr(0) - builder.getAffineDimExpr(1);
  SmallVector<OpFoldResult> results;
  for (auto [left, right] : llvm::zip(lhs, rhs))
    results.push_back(left == right
                          ? builder.getIndexAttr(0)
                          : affine::makeComposedFoldedAffineApply(
                                builder, location, difference, {left, right}));
  return results;
}

static Exports exports("traits", [](nb::module_ &m) {
  m.def("slice", slice, "source"_a, "offsets"_a, "sizes"_a,
        "Builds that part of a tensor or a memref.");
  m.def("dim", dim, "source"_a, "index"_a,
        "The size of a dimension: an int if it is static, and else a value.");
  m.def("add", add, "The sum of ints and index values.");
});

} // namespace ext
