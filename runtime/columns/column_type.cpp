#include "runtime/columns/column_type.h"

#include <algorithm>

namespace rowflow {
namespace {

bool isStandard(const Spelling& spelling) {
    return spelling.decimalMark == '.' && spelling.dateOrder == DateOrder::Unknown &&
           spelling.dateFormat.empty();
}

}

ColumnType commonType(const ColumnType& a, const ColumnType& b) {
    if (a == b)
        return a;
    const auto isLocalTime = [](Type type) { return type == Type::Date || type == Type::Timestamp; };
    ColumnType common;
    if (a.type == b.type || (isLocalTime(a.type) && isLocalTime(b.type)))
        common.type = std::max(a.type, b.type);
    else if (isNumber(a.type) && isNumber(b.type))
        common.type = Type::Decimal;
    if (common.type == Type::Text)
        return common;

    // Spellings keep every cell as it is, which a conversion to one type of value might not.
    const bool floatsMix = (a.type == Type::Float) != (b.type == Type::Float);
    common.form = std::max({a.form, b.form, floatsMix ? Form::Spelled : Form::Value});
    common.hasStrays = a.hasStrays || b.hasStrays;
    common.whole =
        (a.whole || a.type == Type::Int) && (b.whole || b.type == Type::Int) && common.form != Form::Value;
    if (a.spelling == b.spelling)
        common.spelling = a.spelling;
    else if (isStandard(a.spelling) && isStandard(b.spelling))
        common.spelling.grouped = true;
    return common;
}

}
