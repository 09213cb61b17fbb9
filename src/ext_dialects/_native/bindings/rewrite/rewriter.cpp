// The methods of PatternRewriter.
#include "bindings/handles/use.h"
#include "bindings/rewrite/conversion.h"
#include "bindings/rewrite/mapping.h"
#include "bindings/rewrite/patterns.h"
#include "bindings/runtime/changes.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/insertion.h"
#include "core/rewrite/pattern.h"
#include "mlir/IR/IRMapping.h"

namespace ext {
namespace {

#define VALUES EXT_VALUE " | " EXT_OP " | " EXT_ITERABLE(EXT_VALUE " | " EXT_OP)
EXT_ANNOTATED(Values, VALUES)
EXT_ANNOTATED(Groups, EXT_ITERABLE(VALUES))
EXT_ANNOTATED(Ops, EXT_OP " | " EXT_ITERABLE(EXT_OP))
EXT_ANNOTATED(Types, EXT_ITERABLE("mlir.ir.Type"))
EXT_ANNOTATED(OpPlace, EXT_OP " | mlir.ir.Block | mlir.ir.InsertionPoint")
EXT_ANNOTATED(BlockPlace, "mlir.ir.Block | mlir.ir.Region")
EXT_ANNOTATED(Mapping, "dict[typing.Any, typing.Any]")
EXT_ANNOTATED(Point, "mlir.ir.InsertionPoint")

/// One call of a method, with the conversions of its arguments.
struct Method {
  Method(RewriterHandle &self)
      : frame(check(self)), rewriter(*frame.site.rewriter),
        context(unwrapContext(frame.context)) {}

  static CallbackFrame &check(RewriterHandle &self) {
    if (!self.frame || self.frame != CallbackFrame::current())
      raise(PyExc_RuntimeError, "a rewriter can be used only by its own "
                                "pattern, and only until that returns");
    return *self.frame;
  }

  Operation *op(nb::handle object, const char *name = "the op") const {
    return toOp(object, context, Named{name});
  }
  Value value(nb::handle object, const char *name) const {
    return toValue(object, context, Named{name});
  }
  Block *block(nb::handle object, const char *name = "the block") const {
    return toBlock(object, context, Named{name});
  }
  Region &region(nb::handle object) const {
    return *toRegion(object, context, Named{"the region"});
  }
  SmallVector<Value, 4> values(nb::handle object, const char *name) const {
    SmallVector<Value, 4> values;
    appendValues(object, context, Named{name}, values);
    return values;
  }

  /// Before an op, at the end of a block, or at an InsertionPoint.
  OpBuilder::InsertPoint opPlace(nb::handle object) const {
    if (auto *point = peek<py::PyInsertionPoint>(object, stock.insertionPoint))
      return resolve(*point);
    if (peek<py::PyBlock>(object, stock.block))
      return {block(object), block(object)->end()};
    Operation *before = op(object, "the destination");
    if (!before->getBlock())
      refuse(format("the destination {0} is not in a block", describe(before)));
    return {before->getBlock(), before->getIterator()};
  }

  /// Before a block, or at the end of a region.
  std::pair<Region *, Region::iterator> blockPlace(nb::handle object) const {
    if (peek<py::PyRegion>(object, stock.region))
      return {&region(object), region(object).end()};
    Block *before = block(object, "the destination");
    return {before->getParent(), before->getIterator()};
  }

  CallbackFrame &frame;
  CheckedRewriter &rewriter;
  MLIRContext *context;
};

void replaceOp(Method &call, OpObject op, Values replacement) {
  auto values = call.values(replacement, "the replacement");
  call.rewriter.replaceOp(call.op(op), values);
}

void replaceOpWithMultiple(Method &call, OpObject op, Groups replacements) {
  SmallVector<SmallVector<Value>> groups;
  forEachItem(replacements, Named{"the replacements"},
              "a sequence with a group of values for each result",
              [&](nb::handle group) {
                groups.emplace_back(call.values(group, "a replacement"));
              });
  call.rewriter.replaceOpWithMultiple(call.op(op), std::move(groups));
}

std::optional<BlockObject> convertRegionTypes(Method &call, RegionObject region,
                                              nb::handle converter) {
  TypeConverterRef native = toTypeConverter(call.frame.context, converter);
  Block *entry = call.rewriter.convertRegionTypes(call.region(region), native);
  return entry ? wrapBlock(call.frame.context, entry) : nb::none();
}

void eraseOp(Method &call, OpObject op) { call.rewriter.eraseOp(call.op(op)); }

void replaceUses(Method &call, nb::handle from, nb::handle to,
                 function_ref<bool(OpOperand &)> select) {
  auto olds = call.values(from, "the old value"),
       news = call.values(to, "the new value");
  if (olds.size() != news.size())
    refuse(format("cannot replace the uses of {0} with {1}",
                  counted(olds.size(), "value"),
                  counted(news.size(), "value")));
  call.rewriter.replaceUses(olds, news, select);
}

void replaceAllUsesWith(Method &call, Values from, Values to) {
  replaceUses(call, from, to, nullptr);
}

void replaceAllUsesExcept(Method &call, Values from, Values to,
                          Ops exceptions) {
  llvm::SmallPtrSet<Operation *, 4> kept =
      toOps(exceptions, call.context, Named{"the exceptions"});
  replaceUses(call, from, to,
              [&](OpOperand &use) { return !kept.contains(use.getOwner()); });
}

void replaceUsesWithIf(
    Method &call, Values from, Values to,
    nb::typed<nb::callable, nb::object(py::PyOpOperand)> predicate) {
  replaceUses(call, from, to, [&](OpOperand &use) {
    // The uses are being iterated over, so the predicate may only read.
    CallSite site(use.getOwner());
    CallbackFrame readOnly(ContextState::of(call.frame.context), site);
    return bool(nb::bool_(ran(predicate(wrapUse(use)))));
  });
}

void modifyOpInPlace(Method &call, OpObject op,
                     nb::typed<nb::callable, nb::object()> change) {
  modifyInPlace(call.op(op), [&] {
    ran(change());
    return true;
  });
}

OpViewObject clone(Method &call, OpObject op, Mapping dict) {
  DictMapping mapping(call.frame.context, dict);
  Operation *original = call.op(op);
  mapping.readFor(original);
  py::PyInsertionPoint *point =
      py::PyThreadContextEntry::getDefaultInsertionPoint();
  if (!point)
    refuse("there is no insertion point for the clone");
  py::PyOperationRef copy = adopt(call.frame.context, original->clone(mapping));
  insertAt(*point, live(*copy.get()));
  copy->setAttached();
  announceInserted(live(*copy.get()));
  mapping.write();
  return wrapOp(copy);
}

void cloneRegionBefore(Method &call, RegionObject region, BlockPlace before,
                       Mapping dict) {
  DictMapping mapping(call.frame.context, dict);
  mapping.readFor(call.region(region));
  auto [target, position] = call.blockPlace(before);
  call.rewriter.cloneRegion(call.region(region), *target, position, mapping);
  mapping.write();
}

void inlineRegionBefore(Method &call, RegionObject region, BlockPlace before) {
  auto [target, position] = call.blockPlace(before);
  call.rewriter.inlineRegion(call.region(region), *target, position);
}

void inlineBlockBefore(Method &call, BlockObject block, OpPlace before,
                       Values arguments) {
  auto values = call.values(arguments, "the arguments");
  OpBuilder::InsertPoint place = call.opPlace(before);
  call.rewriter.inlineBlock(call.block(block), place.getBlock(),
                            place.getPoint(), values);
}

void mergeBlocks(Method &call, BlockObject source, BlockObject target,
                 Values arguments) {
  call.block(target, "the destination");
  inlineBlockBefore(call, source, OpPlace(target), arguments);
}

template <bool after>
void moveOp(Method &call, OpObject op,
            std::conditional_t<after, OpObject, OpPlace> destination) {
  if (after)
    call.op(destination, "the destination");
  OpBuilder::InsertPoint place = call.opPlace(destination);
  call.rewriter.moveOp(call.op(op), place.getBlock(),
                       std::next(place.getPoint(), after));
}

void moveBlockBefore(Method &call, BlockObject block, BlockPlace before) {
  auto [target, position] = call.blockPlace(before);
  call.rewriter.moveBlock(call.block(block), target, position);
}

BlockObject createBlock(Method &call, BlockPlace before, Types argumentTypes) {
  auto block = std::make_unique<Block>();
  forEachItem(argumentTypes, Named{"the argument types"}, "a sequence of types",
              [&](nb::handle type) {
                block->addArgument(
                    toType(type, call.context, Named{"an argument type"}),
                    call.frame.site.location);
              });
  auto [target, position] = call.blockPlace(before);
  CheckedRewriter *rewriter =
      rewriterFor(target->getParentOp(), {"add a block to"});
  Block *created = &*target->getBlocks().insert(position, block.release());
  if (rewriter)
    rewriter->announce(created);
  return wrapBlock(call.frame.context, created);
}

BlockObject splitBlock(Method &call, OpObject before) {
  return wrapBlock(call.frame.context,
                   call.rewriter.splitBlock(call.op(before)));
}

void eraseBlock(Method &call, BlockObject block) {
  call.rewriter.eraseBlock(call.block(block));
}

bool notifyMatchFailure(Method &call, nb::handle opOrReason,
                        nb::handle reason) {
  if (ContextState::of(call.frame.context).activate().profile)
    PatternProfile::noteReason(
        nb::str(reason.is_none() ? opOrReason : reason).c_str());
  return true;
}

template <typename Result, typename... Args>
auto method(Result (*body)(Method &, Args...)) {
  return [body](RewriterHandle &self, Args... arguments) {
    Method call(self);
    llvm::scope_exit tellAnalyses(Watch::noteAll);
    return body(call, std::move(arguments)...);
  };
}

} // namespace

static Exports exports([](nb::module_ &m) {
  nb::class_<RewriterHandle>(m, "PatternRewriter",
                             "Changes IR on behalf of a pattern. A call that "
                             "raises leaves the IR as it was.")
      .def_prop_ro(
          "ip",
          [](RewriterHandle &self) {
            return Point(Method(self).frame.insertionPoint);
          },
          "Before the matched op, or where it was. New ops go here by default.")
      .def("replace_op", method(replaceOp), "op"_a, "values"_a,
           "Replaces the op's results with values or another op's results, and "
           "erases it.")
      .def("replace_op_with_multiple", method(replaceOpWithMultiple), "op"_a,
           "groups"_a,
           "In a conversion, replaces each result with any number of values.")
      .def("convert_region_types", method(convertRegionTypes), "region"_a,
           "converter"_a,
           "In a conversion, converts the arguments of the region's blocks, "
           "and returns the new entry block.")
      .def("erase_op", method(eraseOp), "op"_a,
           "Erases an op that has no uses.")
      .def("replace_all_uses_with", method(replaceAllUsesWith), "old"_a,
           "new"_a, "Each side is a value, an op or a sequence of values.")
      .def("replace_all_uses_except", method(replaceAllUsesExcept), "old"_a,
           "new"_a, "exceptions"_a, "Leaves the uses by that op, or those ops.")
      .def("replace_uses_with_if", method(replaceUsesWithIf), "old"_a, "new"_a,
           "predicate"_a,
           "Replaces the uses for which `predicate(use)` is true.")
      .def("modify_op_in_place", method(modifyOpInPlace), "op"_a, "change"_a,
           "Calls `change()`, and reports it as one modification of the op.")
      .def("clone", method(clone), "op"_a, "mapping"_a.none() = nb::none(),
           "Inserts a copy. `mapping` is a dict of values to substitute, and "
           "gains the copied ones.")
      .def("move_op_before", method(moveOp<false>), "op"_a, "before"_a,
           "`before` is an op, an InsertionPoint, or a block for its end.")
      .def("move_op_after", method(moveOp<true>), "op"_a, "after"_a,
           "Moves the op to just after another.")
      .def("create_block", method(createBlock), "before"_a,
           "arg_types"_a = nb::tuple(),
           "`before` is a block, or a region for its end.")
      .def("erase_block", method(eraseBlock), "block"_a,
           "Erases a block that nothing outside it uses.")
      .def("split_block", method(splitBlock), "before"_a,
           "Moves that op and all after it to a new block, and returns the "
           "block.")
      .def("move_block_before", method(moveBlockBefore), "block"_a, "before"_a,
           "`before` is a block, or a region for its end.")
      .def("inline_block_before", method(inlineBlockBefore), "block"_a,
           "before"_a, "arguments"_a = nb::tuple(),
           "Moves the block's ops to before an op, with `arguments` for its "
           "own, and erases it.")
      .def("merge_blocks", method(mergeBlocks), "source"_a, "destination"_a,
           "arguments"_a = nb::tuple(),
           "Inlines `source` at the end of `destination`.")
      .def("inline_region_before", method(inlineRegionBefore), "region"_a,
           "before"_a,
           "Moves the region's blocks to before a block, or to the end of a "
           "region.")
      .def("clone_region_before", method(cloneRegionBefore), "region"_a,
           "before"_a, "mapping"_a.none() = nb::none(),
           "Copies the region's blocks to before a block, or to the end of a "
           "region.")
      .def("notify_match_failure", method(notifyMatchFailure), "op"_a,
           "reason"_a.none() = nb::none(),
           "Tells a trace why the pattern does not match. The op may be left "
           "out.");
});

} // namespace ext
