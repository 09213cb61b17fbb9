// DominanceInfo and PostDominanceInfo.
#include "bindings/analysis/analysis.h"
#include "core/analysis/validity.h"

#include "mlir/IR/Dominance.h"

namespace ext {
namespace {

EXT_ANNOTATED(Place, EXT_OP " | mlir.ir.Block")
EXT_ANNOTATED(PlaceOrValue, EXT_OP " | mlir.ir.Block | " EXT_VALUE)

template <typename Info> struct Trees : Info {
  explicit Trees(Operation *op) {
    for (Region &region : op->getRegions()) {
      requireClosedEdges(region);
      // Or each of the first questions would walk up the tree.
      if (!region.empty() && !region.hasOneBlock())
        this->getDomTree(&region).updateDFSNumbers();
    }
  }
};

template <typename Info> class Dominance : public Analysis {
public:
  using Analysis::Analysis;
  static constexpr bool isPost = std::is_same_v<Info, PostDominanceInfo>;

  template <bool properly>
  bool dominates(std::conditional_t<isPost, Place, PlaceOrValue> a, Place b) {
    if (peek<py::PyBlock>(a, stock.block))
      return holds<properly>(block(a), block(b));
    if constexpr (!isPost)
      if (peek<py::PyValue>(a, stock.value)) {
        Value source = value(a);
        Operation *user = op(b);
        if (!properly && source.getDefiningOp() == user)
          return true;
        return source.getParentBlock() && user->getBlock() &&
               around(source.getParentBlock())->properlyDominates(source, user);
      }
    return holds<properly>(op(a), op(b));
  }

  std::optional<BlockObject> findNearestCommon(BlockObject first,
                                               BlockObject second) {
    Block *a = block(first), *b = block(second), *peer = nullptr;
    while (a && !(peer = a->getParent()->findAncestorBlockInRegion(*b)))
      a = a->getParentOp()->getBlock();
    if (!a || a == peer)
      return wrapped(a);
    auto info = around(a);
    return wrapped(info->getNode(a) && info->getNode(peer)
                       ? info->findNearestCommonDominator(a, peer)
                       : nullptr);
  }

  std::optional<BlockObject> findImmediate(BlockObject object) {
    Block *subject = block(object);
    auto info = around(subject);
    DominanceInfoNode *node =
        subject->getParent()->hasOneBlock() ? nullptr : info->getNode(subject);
    return wrapped(node && node->getIDom() ? node->getIDom()->getBlock()
                                           : nullptr);
  }

  bool isReachableFromEntry(BlockObject object) {
    Block *subject = block(object);
    return around(subject)->isReachableFromEntry(subject);
  }

private:
  /// A question needs only the tree of the region of its first argument.
  std::shared_ptr<Trees<Info>> around(Block *block) {
    return trees.of(block->getParentOp());
  }

  template <bool properly, typename T> bool holds(T *a, T *b) {
    if (a == b)
      return !properly;
    Block *first;
    if constexpr (std::is_same_v<T, Block>)
      first = a;
    else if (first = a->getBlock(); !first || !b->getBlock())
      return a->isProperAncestor(b);
    if constexpr (isPost)
      return around(first)->properlyPostDominates(a, b);
    else
      return around(first)->properlyDominates(a, b);
  }

  std::optional<BlockObject> wrapped(Block *found) {
    ContextRef context = getContext();
    return found ? wrapBlock(context, found) : nb::none();
  }

  Cache<Trees<Info>, Extent::Blocks> trees;
};

Exports exports("analysis", [](nb::module_ &m) {
  using Pre = Dominance<DominanceInfo>;
  bindAnalysis<Pre>(m, "DominanceInfo", "What must run before what.")
      .def("dominates", &Pre::dominates<false>, "a"_a, "b"_a,
           "Whether every path to `b` goes through `a`. They are two ops, two "
           "blocks, or a value and an op.")
      .def("properly_dominates", &Pre::dominates<true>, "a"_a, "b"_a,
           "The same, but not of itself. A value properly dominates the ops "
           "that can use it.")
      .def("find_nearest_common_dominator", &Pre::findNearestCommon, "a"_a,
           "b"_a, "The last block that dominates both, if any.")
      .def("get_immediate_dominator", &Pre::findImmediate, "block"_a,
           "The last other block of its region that dominates it, if any.")
      .def("is_reachable_from_entry", &Pre::isReachableFromEntry, "block"_a,
           "Whether there is a path to it from the start of its region.");
  using Post = Dominance<PostDominanceInfo>;
  bindAnalysis<Post>(m, "PostDominanceInfo", "What must run after what.")
      .def("post_dominates", &Post::dominates<false>, "a"_a, "b"_a,
           "Whether every path from `b` to the end goes through `a`. They are "
           "two ops or two blocks.")
      .def("properly_post_dominates", &Post::dominates<true>, "a"_a, "b"_a,
           "The same, but not of itself.")
      .def("find_nearest_common_dominator", &Post::findNearestCommon, "a"_a,
           "b"_a, "The first block that post-dominates both, if any.")
      .def("get_immediate_dominator", &Post::findImmediate, "block"_a,
           "The first other block of its region that post-dominates it, if "
           "any.");
});

} // namespace
} // namespace ext
