#include "expressions/syntax/syntax.h"

#include <algorithm>

namespace rowflow {

const Syntax* Syntax::clause(std::string_view keywords) const {
    const std::vector<Syntax>& parts = kind == Kind::Clause ? children : clauses;
    const auto found = std::ranges::find(parts, keywords, &Syntax::text);
    return found == parts.end() ? nullptr : &*found;
}

Syntax Syntax::replacedBy(Kind otherKind, std::string otherText, std::vector<Syntax> otherChildren) const {
    return {.kind = otherKind,
            .text = std::move(otherText),
            .children = std::move(otherChildren),
            .offset = offset,
            .size = size,
            .begin = begin,
            .end = end};
}

std::string signatureOf(const Syntax& syntax, const Schema& columns) {
    const std::optional<size_t> column =
        syntax.kind == Syntax::Kind::Column ? findColumn(columns, syntax.text) : std::nullopt;
    std::string signature = column ? fmt::format("#{}(", *column)
                                   : fmt::format("{} {} {}:{}(", static_cast<int>(syntax.kind),
                                                 syntax.distinct, syntax.text.size(), syntax.text);
    for (const std::vector<Syntax>* parts : {&syntax.children, &syntax.clauses}) {
        for (const Syntax& part : *parts)
            signature += signatureOf(part, columns);
    }
    return signature + ')';
}

}
