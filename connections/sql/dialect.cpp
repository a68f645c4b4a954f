#include "connections/sql/dialect.h"

#include "runtime/text/ascii.h"

#include <algorithm>

namespace rowflow {

std::string Dialect::quoted(std::string_view name) const {
    std::string text = nameQuote;
    for (const char c : name)
        text.append(nameQuote.starts_with(c) ? 2 : 1, c);
    return text + nameQuote;
}

bool isPlainNumber(std::string_view text) {
    constexpr size_t longest = 16000;
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    return !text.empty() && text.size() <= longest && isDigit(text[0]) &&
           text.find_first_not_of("0123456789.") == std::string_view::npos &&
           std::ranges::count(text, '.') <= 1;
}

}
