#include "connections/sql/text_sample.h"

#include "runtime/text/utf8.h"

namespace rowflow {

void TextSample::add(std::string_view cell) {
    if (!cell.empty() && !isUsualNullWord(cell) && !firstInvalidUtf8(cell))
        evidence_.add(cell);
}

ColumnType TextSample::type() const {
    ColumnType text = evidence_.typeFor(Type::Text, 0, false);
    // In so few rows, numbers of one length do not show that all sort as text.
    text.sample.looksOrdered = text.sample.looksOrdered || isNumber(evidence_.likelyType());
    return text.sample.looksOrdered ? text : ColumnType();
}

}
