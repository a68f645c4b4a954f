#include "analysis/results/shown_numbers.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <algorithm>

namespace rowflow {

bool holdsQuantities(const Field& column) {
    static const QRegularExpression code(
        R"((?i:(^|[^a-z])(id|key|code|zip|no|nr|number|year|phone|sku|ean|account))$|[a-z](Id|ID|No|Code)$)");
    const ColumnType& type = column.type;
    const bool isWhole = type.type == Type::Int || type.sample.isWhole;
    return isNumber(type.type) && (type.sample.isQuantity || !isWhole || !type.sample.isGuess) &&
           !code.match(QString::fromStdString(column.name)).hasMatch();
}

char shownDecimalMark(const Field& column) {
    return column.type.encoding == Encoding::Spelled && column.type.spelling.decimalMark == ',' ? ',' : '.';
}

bool isShownWithThousands(const Field& column) {
    return shownDecimalMark(column) == '.' && holdsQuantities(column);
}

QString withThousands(const QString& number) {
    const qsizetype start = number.startsWith('-') ? 1 : 0;
    const qsizetype end = number.contains('.') ? number.indexOf('.') : number.size();
    const bool isPlain = std::ranges::count_if(number, [](QChar c) { return c.isDigit(); }) ==
                         number.size() - start - (end < number.size() ? 1 : 0);
    QString grouped = number;
    for (qsizetype at = end - 3; isPlain && at > start && number[start] != '0'; at -= 3)
        grouped.insert(at, ',');
    return grouped;
}

std::optional<std::string> patternWithoutThousands(std::string_view part) {
    static const QRegularExpression grouped(
        R"(^(-\d{1,3}|\d{0,3})((?:,\d{3})*),(?:(\d{3})\.(\d*)|(\d{0,3}))$)");
    const QRegularExpressionMatch match = grouped.match(QString::fromStdString(std::string(part)));
    if (!match.hasMatch())
        return std::nullopt;
    const auto digits = [&](int group) { return match.captured(group).remove(',').toStdString(); };
    const std::string start = part.starts_with('-') ? "^" : part.starts_with(',') ? R"(^-?\d+)" : R"(^-?\d*)";
    const std::string end =
        digits(3).empty() ? fmt::format(R"({}\d{{{}}}(\d{{3}})*(\.|$))", digits(5), 3 - digits(5).size())
                          : fmt::format(R"({}\.{})", digits(3), digits(4));
    return start + digits(1) + digits(2) + end;
}

}
