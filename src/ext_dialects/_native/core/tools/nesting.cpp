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

} // namespace

std::optional<size_t> findNestingBeyond(StringRef text, size_t limit) {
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
      else if (open.size() + ++signs > limit)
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
      if (open.size() > limit)
        return at;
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
  }
  return std::nullopt;
}

} // namespace ext
