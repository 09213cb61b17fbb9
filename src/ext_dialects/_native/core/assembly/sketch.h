// A trial printing, to see whether the parser would read the text back.
#pragma once

#include "core/assembly/lookahead.h"

namespace ext {

/// Prints enough of each thing to show how it begins and ends, and notes what
/// the parser would look for between them.
class Sketch final : public OpAsmPrinter {
public:
  /// With `usesAliases`, what MLIR may print as an alias is.
  explicit Sketch(bool usesAliases) : usesAliases(usesAliases) {}

  /// The parser would misread the text if it went on with `key` here, or if it
  /// did not.
  void forbid(const Key &key) { tests.push_back({text.size(), &key, false}); }
  void require(const Key &key) { tests.push_back({text.size(), &key, true}); }
  /// The parser would skip what `print` prints if it saw the op's end here.
  void forbidEnd(function_ref<void()> print);

  /// Whether the parser may look at what is printed next.
  bool isWatched() const;
  bool hasAliases() const { return sawAlias; }
  StringRef getText() const { return StringRef(text).drop_front(); }
  /// Whether all holds, if `following` comes after the text.
  bool isRead(StringRef following) const;

  raw_ostream &getStream() const override { return stream; }
  void printNewline() override { stream << '\n'; }
  void printFloat(const APFloat &value) override {
    stream << (value.isNegative() && value.isFinite() ? "-0.0" : "0.0");
  }
  void printType(Type type) override;
  void printAttribute(Attribute attr) override;
  void printAttributeWithoutType(Attribute attr) override;
  LogicalResult printAlias(Attribute attr) override;
  LogicalResult printAlias(Type type) override;
  void printKeywordOrString(StringRef keyword) override;
  void printString(StringRef) override { stream << "\"\""; }
  void printSymbolName(StringRef) override { stream << "@a"; }
  void printOperand(Value) override { stream << "%0"; }
  void printSuccessor(Block *) override { stream << "^a"; }
  void printRegion(Region &, bool, bool, bool) override {
    stream << "{" ANY_TEXT "}";
  }
  void printOptionalAttrDict(ArrayRef<NamedAttribute>,
                             ArrayRef<StringRef>) override {
    stream << " {" ANY_TEXT "}";
  }
  void printOptionalAttrDictWithKeyword(ArrayRef<NamedAttribute>,
                                        ArrayRef<StringRef>) override {
    stream << " attributes {" ANY_TEXT "}";
  }
  void increaseIndent() override {}
  void decreaseIndent() override {}

  // No format or directive can call these.
  void printOptionalLocationSpecifier(Location) override {}
  void printRegionArgument(BlockArgument, ArrayRef<NamedAttribute>,
                           bool) override {}
  void printOperand(Value, raw_ostream &) override {}
  void printSuccessorAndUseList(Block *, ValueRange) override {}
  void printCustomOrGenericOp(Operation *) override {}
  void printGenericOp(Operation *, bool) override {}
  void shadowRegionArgs(Region &, ValueRange) override {}
  void printAffineMapOfSSAIds(AffineMapAttr, ValueRange) override {}
  void printAffineExprOfSSAIds(AffineExpr, ValueRange, ValueRange) override {}

private:
  struct Test {
    size_t position;
    /// Null for the end of the op.
    const Key *key;
    bool expected;
  };

  const bool usesAliases;
  bool sawAlias = false;
  /// Begins with a stand-in for the name.
  llvm::SmallString<128> text = StringRef("a");
  mutable llvm::raw_svector_ostream stream{text};
  SmallVector<Test, 16> tests;
};

} // namespace ext
