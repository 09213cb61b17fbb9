#include "core/rewrite/filters.h"

#include "mlir/Pass/PassManager.h"

namespace ext {

static thread_local PatternFilters *innermost = nullptr;

PatternFilters::PatternFilters(OpPassManager &pipeline)
    : pipeline(pipeline), outer(std::exchange(innermost, this)) {}

PatternFilters::~PatternFilters() { innermost = outer; }

bool PatternFilters::areInUse() {
  if (!innermost)
    return false;
  if (!innermost->answer) {
    // Only the text of a pipeline shows the options of its passes.
    std::string text;
    llvm::raw_string_ostream stream(text);
    innermost->pipeline.printAsTextualPipeline(stream);
    innermost->answer = StringRef(text).contains("able-patterns=");
  }
  return *innermost->answer;
}

} // namespace ext
