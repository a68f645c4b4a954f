#include "expressions/checker/to_number.h"

#include "expressions/checker/conversions.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/number_text.h"

namespace rowflow {
namespace {

/// The mark itself, or that of a pattern as PostgreSQL takes one.
char markGivenBy(const Term& argument) {
    const ColumnPtr cell = argument.constant();
    const Text given = cell && cell->type().type == Type::Text ? cell->texts()[0] : "";
    if (given == "." || given == ",")
        return given[0];
    if (given.find_first_of("90") == Text::npos)
        throw Error("TO_NUMBER takes the decimal mark in single quotes: '.' or ','.");
    const size_t comma = given.rfind(',');
    return comma != Text::npos && given.find('.') < comma ? ',' : '.';
}

/// The mark of a text whose column shows none: a point where that is the standard or its currency's custom.
char markOf(Text text) {
    const std::optional<Amount> amount = splitAmount(text);
    const bool isStandard =
        amount && (amount->unit.empty() || amount->unit == "%") && text.find(',') == Text::npos;
    return isStandard || (amount && impliesDecimalPoint(*amount)) ? '.' : '\0';
}

}

TermPtr toNumberTerm(const Terms& arguments) {
    const char given = arguments.size() > 1 ? markGivenBy(*arguments[1]) : '\0';
    const ColumnType& type = arguments.front()->type();
    if (isNumber(type.storage()))
        return castTerm(arguments.front(), Type::Decimal);
    const bool columnShowsMark = type.spelling.grouped;
    const auto read = [given, columnShowsMark, own = type.spelling.decimalMark](Call& call,
                                                                                Text text) -> Decimal {
        Decimal number{};
        const char mark = given != 0 ? given : columnShowsMark ? own : markOf(text);
        if (parseDecimal(text, anyAmount(mark), number) ||
            (given == 0 && parseDecimal(text, anyAmount(0), number)))
            return number;
        if (isUsualNullWord(text))
            return call.null();
        if (given == 0 && parseDecimal(text, anyAmount('.'), number))
            return call.fail("{} could have a decimal mark or a thousands separator. Give the mark, as in "
                             "TO_NUMBER(text, ',').",
                             inQuotes(text));
        return call.fail("{} is not a number{}. Correct it, or use TRY.", inQuotes(text),
                         given == 0 ? "" : " with that decimal mark");
    };
    return callTerm(rowBody(read), {convertTerm(arguments.front(), Type::Text)});
}

}
