// A dialect's share in the stock conversion to LLVM.
#pragma once

#include "core/ir/dialect.h"
#include "core/rewrite/conversion.h"

namespace ext {

/// The pass's own type converter, which Python may hold for longer than it
/// lives.
class BorrowedConverter {
public:
  explicit BorrowedConverter(TypeConverter &lender);

  /// A converter that asks the lender, and fails the run if that is gone.
  TypeConverterRef makeProxy() const;

  /// Has the lender try `added` first. Refuses once the pass has its patterns.
  void extend(TypeConverterRef added);
  void close() { isOpen = false; }

  /// Whether the lender has kept an answer that it got in a failed run.
  bool isSpoilt() const { return *spoilt; }

private:
  std::shared_ptr<std::atomic<bool>> spoilt =
      std::make_shared<std::atomic<bool>>();
  std::weak_ptr<TypeConverter> lender;
  bool isOpen = true;
};

using PopulateFn = std::function<void(std::shared_ptr<BorrowedConverter>,
                                      RewritePatternSet &)>;

void addLLVMConversion(PythonDialect &dialect, PopulateFn populate);

} // namespace ext
