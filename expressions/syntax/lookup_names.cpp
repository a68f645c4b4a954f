#include "expressions/syntax/lookup_names.h"

#include "runtime/text/ascii.h"

namespace rowflow {

std::vector<Token> lookupNamesIn(std::string_view expression) {
    struct Bracket {
        bool isLookup;
        size_t commas = 0;
    };
    std::vector<Bracket> open{{false}};
    std::vector<Token> names;
    std::string_view previous;
    for (const Token& token : tokenize(expression)) {
        if (token.kind == Token::Kind::Comment)
            continue;
        if (token.text == "(" || token.text == "[")
            open.push_back({token.text == "(" && equalIgnoringAsciiCase(previous, "LOOKUP")});
        else if ((token.text == ")" || token.text == "]") && open.size() > 1)
            open.pop_back();
        else if (token.text == ",")
            ++open.back().commas;
        else if (token.kind == Token::Kind::String && previous == "," && open.back().isLookup &&
                 open.back().commas == 1)
            names.push_back(token);
        previous = token.text;
    }
    return names;
}

std::string quoteString(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text)
        quoted.append(c == '\'' ? 2 : 1, c);
    return quoted + '\'';
}

}
