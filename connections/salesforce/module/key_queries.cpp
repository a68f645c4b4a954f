#include "connections/salesforce/module/key_queries.h"

#include "connections/salesforce/salesforce_ids.h"

#include <cmath>

namespace rowflow {
namespace {

bool canHold(const ObjectField& field, std::string_view key, std::string_view literal) {
    constexpr size_t mostStringSize = 4000;
    constexpr size_t mostWholeDigits = 18;
    if (field.type.collation == &asSalesforceId)
        return fullSalesforceId(key).has_value();
    // Salesforce stores no empty text, and would take it for null.
    if (field.type.type == Type::Text)
        return !key.empty() && literal.size() <= mostStringSize && key.find('\0') == std::string_view::npos;
    if (field.isSmallInt) {
        const double number = QByteArrayView(literal).toDouble();
        return number >= INT32_MIN && number <= INT32_MAX;
    }
    return field.type.type != Type::Decimal ||
           std::ranges::count_if(literal.substr(0, literal.find('.')), isDigit) <=
               static_cast<ptrdiff_t>(mostWholeDigits);
}

bool needsRange(const ObjectField& field, std::string_view literal) {
    return field.isSmallInt && literal.find('.') != std::string_view::npos;
}

/// Whether the keys can stand in the list of an IN.
bool fitInList(const std::vector<SoqlColumn>& fields, const Batch& keys) {
    const SoqlColumn& field = fields.front();
    const auto isRange = [&](std::string_view key) {
        return field.isSmallInt && needsRange(field, soqlLiteral(key, field.type.type).value_or(""));
    };
    return fields.size() == 1 &&
           std::ranges::none_of(std::span(keys.columns[0]->texts(), keys.rows), isRange);
}

std::string conditionFor(const ObjectField& field, const std::string& literal) {
    if (!needsRange(field, literal))
        return field.name + " = " + literal;
    const auto below = static_cast<int64_t>(std::floor(QByteArrayView(literal).toDouble()));
    return fmt::format("{0} >= {1} AND {0} <= {2}", field.name, below, below + 1);
}

/// A literal for a list, or else a condition in brackets.
std::optional<std::string> termFor(const std::vector<SoqlColumn>& fields, const Batch& keys, size_t row,
                                   bool isList) {
    std::vector<std::string> parts;
    for (size_t part = 0; part < fields.size(); ++part) {
        const std::string_view key = keys.columns[part]->texts()[row];
        std::optional<std::string> literal = soqlLiteral(key, fields[part].type.type);
        if (!literal || !canHold(fields[part], key, *literal))
            return std::nullopt;
        if (isList)
            return literal;
        parts.push_back(conditionFor(fields[part], *literal));
    }
    return fmt::format("({})", fmt::join(parts, " AND "));
}

}

std::vector<std::string> keyQueries(const std::string& start, const std::vector<SoqlColumn>& fields,
                                    const Batch& keys) {
    const bool isList = fitInList(fields, keys);
    const std::string opening = start + (isList ? fields.front().name + " IN (" : "(");
    const std::string_view separator = isList ? "," : " OR ";
    const size_t openingSize = Org::encoded(opening).size();
    // A list of fields that fills most of a URL sends the query in a body, which has far more room.
    constexpr size_t spare = 100;
    const size_t room =
        (openingSize < Org::mostUrlQueryBytes / 2 ? Org::mostUrlQueryBytes : Org::mostQueryCharacters) -
        spare;

    std::vector<std::string> queries;
    size_t size = room;
    for (size_t row = 0; row < keys.rows; ++row) {
        const std::optional<std::string> term = termFor(fields, keys, row, isList);
        if (!term)
            continue;
        const size_t added = Org::encoded(*term).size() + Org::encoded(separator).size();
        if (size + added > room) {
            queries.push_back(opening);
            size = openingSize;
        } else {
            queries.back() += separator;
        }
        queries.back() += *term;
        size += added;
    }
    for (std::string& query : queries)
        query += ')';
    return queries;
}

}
