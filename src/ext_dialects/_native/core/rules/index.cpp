#include "core/rules/index.h"

#include "core/runtime/memo.h"
#include "core/traits/constant.h"

#include <list>

namespace ext {
namespace {

using Kind = Expr::Kind;
using Node = RuleIndex::Node;

/// Each commutative op on a path multiplies the values that it leads to.
constexpr size_t maxDepth = 4;

/// From an op to one of its operands.
struct Step {
  /// From the end if negative.
  int position;
  bool mayPermute;

  bool operator==(const Step &other) const {
    return position == other.position && mayPermute == other.mayPermute;
  }
};

/// A question about the value that `path` leads to, or about its op. An empty
/// path is the root.
struct Probe {
  enum About { Name, Constant, Attribute, ValueType, ResultType };

  SmallVector<Step, maxDepth> path;
  About about = Name;
  StringAttr attribute = {};
  unsigned result = 0;

  bool operator==(const Probe &other) const {
    return about == other.about && attribute == other.attribute &&
           result == other.result && path == other.path;
  }
};

/// The answer that a rule needs: a name or an entity, or else a literal.
struct Need {
  Probe probe;
  const void *exactly = nullptr;
  const Number *literal = nullptr;
};

/// Equal for any two numbers of one type that a rule takes as equal.
APInt keyOf(const Number &number) {
  return number.isFloat && number.toFloat().isZero()
             ? APInt::getZero(number.bits.getBitWidth())
             : number.bits;
}

/// Reads what a rule's left side and conditions need of the IR.
class Needs {
public:
  explicit Needs(const Rule &rule) : slots(rule.numSlots) {
    for (const OpMatcher &matcher : rule.matchers) {
      std::optional<Probe> at =
          &matcher == &rule.matchers.front() ? Probe() : slots[matcher.source];
      if (!at || (at->about != Probe::ValueType && !at->path.empty()))
        continue;
      if (matcher.name && !at->path.empty())
        all.push_back({{at->path}, matcher.name->getAsOpaquePointer()});
      locateSlots(matcher, *at);
      for (const Expr &check : matcher.checks)
        read(check);
    }
    for (const Condition &condition : rule.conditions)
      read(condition.test);
  }

  SmallVector<Need, 4> all;

private:
  void locateSlots(const OpMatcher &matcher, const Probe &at) {
    bool isOneRun = matcher.operands.size() == 1;
    if (!matcher.operands.empty() && at.path.size() < maxDepth) {
      const Capture &run = matcher.operands.front();
      for (auto [index, slot] : llvm::enumerate(run.slots)) {
        bool isBefore = !run.spread || index < *run.spread;
        if (!isBefore && (!isOneRun || index == *run.spread))
          continue;
        Probe &probe = slots[slot].emplace(Probe{at.path, Probe::ValueType});
        int position = int(index) - (isBefore ? 0 : int(run.slots.size()));
        probe.path.push_back({position, isOneRun && matcher.mayCommute});
      }
    }
    if (!matcher.results.empty()) {
      const Capture &run = matcher.results.front();
      for (unsigned i = 0; i < run.spread.value_or(run.slots.size()); ++i)
        slots[run.slots[i]] = Probe{at.path, Probe::ResultType, {}, i};
    }
    if (!matcher.hasImpliedBody)
      for (auto [name, slot] : matcher.attributes)
        slots[slot] = matcher.name ? Probe{at.path, Probe::Attribute, name}
                                   : Probe{at.path, Probe::Constant};
  }

  /// Null unless it is a captured attribute, or the type of a captured value.
  const Probe *locate(const Expr &expr) const {
    bool isType =
        expr.kind == Kind::TypeOf && expr.arguments[0].kind == Kind::Value;
    if (!isType && expr.kind != Kind::Entity && expr.kind != Kind::Number)
      return nullptr;
    auto &probe = slots[isType ? expr.arguments[0].index : expr.index];
    return probe ? &*probe : nullptr;
  }

  void read(const Expr &test) {
    ArrayRef<Expr> arguments = test.arguments;
    if (test.kind == Kind::And) {
      read(arguments[0]);
      read(arguments[1]);
    } else if (test.kind == Kind::Same) {
      readEquality(arguments[0], arguments[1], /*isOfEntities=*/true);
    } else if (test.kind == Kind::Compare && test.op == Operator::Eq) {
      readEquality(arguments[0], arguments[1], /*isOfEntities=*/false);
      readEquality(arguments[1], arguments[0], /*isOfEntities=*/false);
    } else if (test.kind == Kind::Satisfies) {
      for (auto [subject, constraint] : llvm::zip(arguments, test.constraints))
        if (const Probe *probe = locate(subject);
            probe && subject.kind == Kind::TypeOf &&
            constraint->kind == Constraint::Kind::Is)
          all.push_back({*probe, constraint->value.getOpaqueValue()});
    }
  }

  void readEquality(const Expr &found, const Expr &wanted, bool isOfEntities) {
    const Probe *probe = locate(found);
    if (!probe)
      return;
    if (wanted.kind == Kind::Literal && !wanted.literal.type &&
        found.kind != Kind::TypeOf)
      all.push_back({*probe, nullptr, &wanted.literal});
    else if (wanted.kind == Kind::Fixed && wanted.entity && isOfEntities &&
             found.kind != Kind::Number)
      all.push_back({*probe, wanted.entity.getOpaqueValue()});
  }

  std::vector<std::optional<Probe>> slots;
};

using Nodes = SmallVector<const Node *, 2>;

/// The rules that ask one question next, by the answers that they need.
class Branch {
public:
  explicit Branch(Probe probe) : probe(std::move(probe)) {}

  Node &childFor(const Need &need);
  /// Adds the children that the IR around `op` leads to.
  void follow(Operation *op, Value value, ArrayRef<Step> path,
              Nodes &found) const;

  const Probe probe;

private:
  /// What a literal equals depends on the type of the number that it meets.
  struct Table {
    Type type;
    DenseMap<APInt, Nodes> children;
  };

  void lookUp(Entity answer, Nodes &found) const;
  /// Null if the run has failed.
  const Table *tableFor(Type type) const;

  DenseMap<const void *, std::unique_ptr<Node>> exact;
  /// By whether it is a float, and its bits.
  llvm::MapVector<std::pair<unsigned, APInt>, std::unique_ptr<Node>> literals;
  mutable Memo<Type, std::shared_ptr<Table>> tables;
  /// Spares most ops the lock of `tables`.
  mutable std::atomic<const Table *> lastTable = nullptr;
};

} // namespace

struct RuleIndex::Node {
  void find(Operation *root, SmallVectorImpl<unsigned> &positions) const {
    positions.append(rules);
    for (const Branch &branch : branches) {
      Nodes children;
      branch.follow(root, {}, branch.probe.path, children);
      for (const Node *child : children)
        child->find(root, positions);
    }
  }

  /// Those that need no more.
  SmallVector<unsigned, 1> rules;
  std::list<Branch> branches;
};

Node &Branch::childFor(const Need &need) {
  std::unique_ptr<Node> &child =
      need.literal ? literals[{need.literal->isFloat, need.literal->bits}]
                   : exact[need.exactly];
  if (!child)
    child = std::make_unique<Node>();
  return *child;
}

void Branch::follow(Operation *op, Value value, ArrayRef<Step> path,
                    Nodes &found) const {
  if (path.empty() && probe.about == Probe::ValueType)
    return lookUp(value.getType(), found);
  if (!op)
    return;
  if (!path.empty()) {
    int count = op->getNumOperands(), position = path.front().position;
    int first = position < 0 ? count + position : position, end = first + 1;
    if (first < 0 || first >= count)
      return;
    if (path.front().mayPermute && count > 1 && count <= int(maxPermuted) &&
        stillCommutes(op))
      first = 0, end = count;
    for (Value operand : op->getOperands().slice(first, end - first))
      follow(operand.getDefiningOp(), operand, path.drop_front(), found);
  } else if (probe.about == Probe::Name) {
    auto child = exact.find(op->getName().getAsOpaquePointer());
    if (child != exact.end() && !llvm::is_contained(found, child->second.get()))
      found.push_back(child->second.get());
  } else if (probe.about == Probe::ResultType) {
    if (probe.result < op->getNumResults())
      lookUp(op->getResult(probe.result).getType(), found);
  } else if (Attribute attr = probe.attribute ? op->getAttr(probe.attribute)
                                              : getConstantValue(op)) {
    lookUp(toEntity(attr), found);
  }
}

void Branch::lookUp(Entity answer, Nodes &found) const {
  auto add = [&](const Node *child) {
    if (!llvm::is_contained(found, child))
      found.push_back(child);
  };
  if (auto child = exact.find(answer.getOpaqueValue()); child != exact.end())
    add(child->second.get());
  std::optional<Number> number =
      literals.empty() ? std::nullopt : Number::of(dyn_cast<Attribute>(answer));
  if (!number)
    return;
  if (const Table *table = tableFor(number->type))
    if (auto equal = table->children.find(keyOf(*number));
        equal != table->children.end())
      llvm::for_each(equal->second, add);
}

const Branch::Table *Branch::tableFor(Type type) const {
  const Table *table = lastTable.load(std::memory_order_acquire);
  if (table && table->type == type)
    return table;
  auto make = [&] {
    auto made = std::make_shared<Table>();
    made->type = type;
    for (auto &[key, child] : literals)
      if (auto typed = Number{{}, key.second, key.first != 0}.as(type))
        made->children[keyOf(*typed)].push_back(child.get());
    return made;
  };
  table = tables.get(type, make).get();
  lastTable.store(table, std::memory_order_release);
  return table;
}

RuleIndex::RuleIndex(ArrayRef<std::shared_ptr<const Rule>> rules)
    : top(std::make_unique<Node>()) {
  for (auto [position, rule] : llvm::enumerate(rules)) {
    Node *node = top.get();
    for (const Need &need : Needs(*rule).all) {
      auto branch = llvm::find_if(node->branches, [&](const Branch &each) {
        return each.probe == need.probe;
      });
      node = &(branch == node->branches.end()
                   ? node->branches.emplace_back(need.probe)
                   : *branch)
                  .childFor(need);
    }
    node->rules.push_back(position);
  }
}

RuleIndex::~RuleIndex() = default;

void RuleIndex::find(Operation *root,
                     SmallVectorImpl<unsigned> &positions) const {
  top->find(root, positions);
  if (positions.size() > 1)
    llvm::sort(positions);
}

} // namespace ext
