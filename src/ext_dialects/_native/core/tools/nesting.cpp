#include "core/tools/nesting.h"

namespace ext {
namespace {

/// The offset of the last character of the string that opens at `start`.
size_t endOfString(StringRef text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n')
    at += text[at] == '\\' ? 2 : 1;
  return at;
}

/// Calls `visit` with the offset and the depth of each character that is not in
/// a comment or a string, and is no blank. Returns the first for which it is
/// true.
template <typename Visit>
std::optional<size_t> findIf(StringRef text, Visit visit) {
  std::string open;
  // An affine expression recurses at each of several signs in a row.
  size_t signs = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char next = at + 1 < text.size() ? text[at + 1] : '\0';
    switch (char current = text[at]) {
    case ' ':
    case '\t':
    case '\r':
    case '\n':
      continue;
    case '/':
      if (next == '/')
        at = std::min(text.find_first_of("\r\n", at), text.size());
      continue;
    case '-':
      if (next == '>')
        ++at;
      else if (visit(at, open.size() + ++signs))
        return at;
      continue;
    case '"':
      at = endOfString(text, at);
      break;
    case '<':
      if (next == '=')
        break;
      [[fallthrough]];
    case '(':
    case '[':
    case '{':
      open.push_back(current);
      // Signs before a bracket stay on the parser's stack until it closes.
      open.append(signs, '-');
      break;
    case '>':
      if (size_t last = open.find_last_not_of('-');
          last != std::string::npos && open[last] == '<')
        open.resize(last);
      break;
    case ')':
    case ']':
    case '}':
      if (size_t last = open.find_last_of("([{"); last != std::string::npos)
        open.resize(last);
      break;
    }
    signs = 0;
    if (at < text.size() && visit(at, open.size()))
      return at;
  }
  return std::nullopt;
}

bool isInName(char character) {
  return llvm::isAlnum(character) || StringRef("$._-").contains(character);
}

} // namespace

std::optional<size_t> findNestingBeyond(StringRef text, size_t limit) {
  return findIf(text, [&](size_t, size_t depth) { return depth > limit; });
}

std::optional<size_t> findAliasBeyond(StringRef text, size_t limit) {
  llvm::StringMap<size_t> depths;
  // The depth of the alias that is being defined. The definition is taken to
  // last until the next one, or until its own first use.
  size_t *defined = nullptr;
  // The last name outside all brackets, if nothing has come since.
  StringRef last;
  return findIf(text, [&](size_t at, size_t depth) {
    if (text[at] == '!' || text[at] == '#') {
      StringRef name = text.substr(
          at, 1 + text.drop_front(at + 1).take_while(isInName).size());
      last = depth == 0 ? name : "";
      if (auto known = depths.find(name); known != depths.end()) {
        defined = defined == &known->second ? nullptr : defined;
        // The result of a function type is in no bracket.
        depth = std::max<size_t>(depth, 1) + known->second;
      }
    } else if (!last.empty() && &text.data()[at] >= last.end()) {
      if (text[at] == '=')
        defined = &depths[last];
      last = "";
    }
    if (defined)
      *defined = std::max(*defined, depth);
    return depth > limit;
  });
}

} // namespace ext
