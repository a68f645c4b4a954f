#include "connections/sql/compared_marks.h"

#include "connections/sql/session.h"
#include "connections/sql/sql_text.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

using Text = std::string_view;

bool isComparison(Text token) {
    return isAmong(token, {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "is"});
}

bool endsOperand(Text token) {
    return isComparison(token) ||
           isAmong(token, {",",     ";",      "and",   "or",     "not",    "in",        "between", "like",
                           "when",  "then",   "else",  "as",     "select", "distinct",  "all",     "from",
                           "where", "having", "on",    "by",     "group",  "order",     "limit",   "window",
                           "union", "except", "asc",   "desc",   "join",   "intersect", "left",    "right",
                           "full",  "inner",  "cross", "natural"});
}

/// With signs such as <= and marks such as ?2 in one piece.
std::vector<Text> wholeTokensOf(Text sql, const Dialect& dialect) {
    std::vector<Text> tokens;
    for (const Text token : tokensOf(sql, dialect)) {
        const bool touches = !tokens.empty() && tokens.back().end() == token.begin();
        const Text both = touches ? Text(tokens.back().begin(), token.end()) : Text();
        if (isComparison(both) || isAmong(both, {"->", "->>", "<<", ">>"}) ||
            (both.starts_with('?') && isDigit(token[0])))
            tokens.back() = both;
        else
            tokens.push_back(token);
    }
    return tokens;
}

class OperandFinder {
public:
    explicit OperandFinder(const std::vector<Text>& tokens) : tokens_(tokens) {}

    /// Empty if the mark at `mark` is compared with nothing.
    Text operandFor(ptrdiff_t mark) const {
        if (isComparison(at(mark - 1)) || isAmong(at(mark - 1), {"between"}))
            return before(mark - 1);
        if (isAmong(at(mark - 1), {"not"}) && isAmong(at(mark - 2), {"is"}))
            return before(mark - 2);
        if (const ptrdiff_t start = boundary(mark - 1, -1);
            isAmong(at(mark - 1), {"and"}) && isAmong(at(start), {"between"}))
            return before(start);
        if (const ptrdiff_t sign = mark + (isAmong(at(mark + 1), {"not"}) ? 2 : 1);
            isComparison(at(sign)) || isAmong(at(sign), {"between"}))
            return after(sign);
        return operandInList(mark);
    }

private:
    Text at(ptrdiff_t index) const { return index >= 0 && index < std::ssize(tokens_) ? tokens_[index] : ""; }

    /// The first token in the direction `step` that is no part of the operand beside `from`.
    ptrdiff_t boundary(ptrdiff_t from, int step) const {
        ptrdiff_t index = from + step;
        for (int depth = 0; !at(index).empty(); index += step) {
            const Text token = at(index);
            depth += isAmong(token, {"(", "case"}) ? step : isAmong(token, {")", "end"}) ? -step : 0;
            if (depth < 0 || (depth == 0 && endsOperand(token)))
                break;
        }
        return index;
    }

    Text between(ptrdiff_t first, ptrdiff_t last) const {
        return last - first > 1 ? Text(at(first + 1).begin(), at(last - 1).end()) : Text();
    }
    Text before(ptrdiff_t sign) const {
        sign -= isAmong(at(sign - 1), {"not"}) ? 1 : 0;
        return between(boundary(sign, -1), sign);
    }
    Text after(ptrdiff_t sign) const { return between(sign, boundary(sign, 1)); }

    Text operandInList(ptrdiff_t mark) const {
        ptrdiff_t open = mark - 1;
        while (at(open) == ",")
            open = boundary(open, -1);
        if (at(open) != "(")
            return {};
        if (isAmong(at(open - 1), {"in"}))
            return before(open - 1);
        if (!isAmong(at(open - 1), {"min", "max", "nullif", "coalesce", "ifnull"}))
            return {};
        return open + 1 < mark ? after(open) : at(mark + 1) == "," ? after(mark + 1) : Text();
    }

    const std::vector<Text>& tokens_;
};

}

ComparedMarks::ComparedMarks(std::string_view statement, const Dialect& dialect) {
    const char* copied = statement.begin();
    uint64_t highest = 0;
    for (const Text token : wholeTokensOf(statement, dialect)) {
        if (token == "?") {
            sql_.append(copied, token.end()).append(std::to_string(++highest)).append(" ");
            copied = token.end();
        } else if (token.starts_with('?')) {
            highest = std::max(highest, leadingNumber(token.substr(1)).value_or(0));
        }
    }
    sql_.append(copied, statement.end());

    const std::vector<Text> tokens = wholeTokensOf(sql_, dialect);
    for (ptrdiff_t index = 0; index < std::ssize(tokens); ++index) {
        const Text token = tokens[index];
        const Text operand = token.starts_with('?') ? OperandFinder(tokens).operandFor(index) : Text();
        if (!operand.empty())
            marks_.push_back({leadingNumber(token.substr(1)).value_or(0) - 1, token, operand});
    }
}

}
