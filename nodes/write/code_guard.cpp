#include "nodes/write/code_guard.h"

#include "algorithms/matching/group_keys.h"
#include "algorithms/matching/number_spellings.h"
#include "algorithms/matching/sameness.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/utf8.h"
#include "runtime/values/guessed_formats.h"
#include "runtime/values/number_text.h"

#include <algorithm>
#include <cstring>

namespace rowflow {
namespace {

void refuseExponents(const Column& cells, std::string_view name, bool isInteger, RowErrors& errors) {
    for (size_t row = 0; row < cells.size(); ++row) {
        const std::string_view cell = trimAscii(cells.texts()[row]);
        const bool isCut = isInteger && isCutId(cell);
        if (cells.isNull(row) || !(isCut || hasBareExponent(cell)))
            continue;
        errors.add(row, fmt::format("{} in column {} {}. If that column holds numbers, make it "
                                    "\"decimal\" with \"types\" on its reader or connection.",
                                    inQuotes(cell), inQuotes(name),
                                    isCut ? "looks like an id whose last digits a spreadsheet has cut "
                                            "off. Export it again as text"
                                          : "may be a code, which a column of numbers would change. To "
                                            "keep it, read and store it as text"));
    }
}

/// 3.1 for 3.10 and for 3.1, and 250.0 for 250.00. Empty for all but digits around a mark.
std::string_view withoutPadding(std::string_view cell, const Spelling& spelling) {
    const size_t mark = cell.find(spelling.decimalMark == ',' ? ',' : '.');
    if (mark == std::string_view::npos || std::ranges::count_if(cell, isDigit) + 1 != std::ssize(cell))
        return {};
    return cell.substr(0, std::max(cell.find_last_not_of('0'), mark + 1) + 1);
}

/// Whether it is like 3.10. A whole number such as 19.00 goes by its value.
bool hasPaddedFraction(std::string_view cell, const Spelling& spelling) {
    const std::string_view bare = withoutPadding(cell, spelling);
    return !bare.empty() && bare != cell && !bare.ends_with('0');
}

void refusePaddedVersions(const Column& cells, std::string_view name, RowErrors& errors) {
    for (size_t row = 0; row < cells.size(); ++row) {
        if (!cells.isNull(row) && hasPaddedFraction(cells.texts()[row], cells.type().spelling))
            errors.add(row,
                       fmt::format("{} in column {} is among versions such as 3.9 and 3.10, which the "
                                   "table's column of numbers cannot keep. Make that column text. If they "
                                   "are numbers, make them \"decimal\" with \"types\" on the reader.",
                                   inQuotes(cells.texts()[row]), inQuotes(name)));
    }
}

}

CodeGuard::CodeGuard(WriteRequest request, std::vector<NumberStorage> storage)
    : request_(std::move(request)), storage_(std::move(storage)), paddings_(storage_.size()) {}

void CodeGuard::check(const Batch& batch, RowErrors& errors) {
    for (size_t column = 0; column < storage_.size(); ++column) {
        const Column& cells = *batch.columns[column];
        const std::string& name = request_.columns[column].name;
        const NumberStorage storage = storage_[column];
        const bool isKey = std::ranges::count(request_.keys, column) > 0;
        if (isKey)
            refuseCutIds(cells, name, errors);
        if (!losesSpelling(cells, column))
            continue;
        if (isKey || storage == NumberStorage::Integers ||
            (storage != NumberStorage::Measures &&
             (cells.type().sample.isWhole || cells.type().type == Type::Text)))
            refuseExponents(cells, name, storage == NumberStorage::Integers, errors);
        if (cells.type().spelling.dateFormat == versionFormat)
            refusePaddedVersions(cells, name, errors);
        if (!isKey && storage == NumberStorage::NewNumbers)
            compareFractions(cells, column, errors);
    }
    compareKeys(batch, errors);
    for (const size_t key : request_.keys) {
        const Column& cells = *batch.columns[key];
        refusePaddedKeys(cells, key, errors);
        if (storage_[key] == NumberStorage::NewNumbers && losesSpelling(cells, key))
            compareFractions(cells, key, errors);
    }
}

bool CodeGuard::losesSpelling(const Column& cells, size_t column) const {
    return storage_[column] != NumberStorage::None &&
           (cells.type().type == Type::Text || mayHoldCodes(cells.type()));
}

/// With exponents refused, only keys with a fraction have two spellings, so no others are remembered.
void CodeGuard::compareKeys(const Batch& batch, const RowErrors& errors) {
    std::vector<ColumnPtr> parts;
    std::vector<bool> hasFraction(batch.rows);
    for (const size_t key : request_.keys) {
        const ColumnPtr& cells = parts.emplace_back(batch.columns[key]);
        if (!losesSpelling(*cells, key))
            continue;
        for (size_t row = 0; row < batch.rows; ++row) {
            if (!cells->isNull(row) && cells->texts()[row].find('.') != std::string_view::npos)
                hasFraction[row] = true;
        }
        if (cells->type().type == Type::Text)
            parts.back() = relabel(*cells, guessedType(Type::Decimal));
    }
    if (std::ranges::count(hasFraction, true) == 0)
        return;
    for (size_t part = 0; part < parts.size(); ++part) {
        if (storage_[request_.keys[part]] == NumberStorage::None && mayHoldCodes(parts[part]->type()))
            parts[part] = relabel(*parts[part], {Type::Text});
    }
    const Keys keys = groupKeys(parts, batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
        if (!hasFraction[row] || errors.has(row))
            continue;
        const std::string_view own = keys.spellings ? keys.spellings->texts()[row] : std::string_view();
        const auto first = spellings_.try_emplace(std::string(keys.bytes->texts()[row]), own).first;
        if (const std::vector<SpellingClash> clashes = clashesBetween(first->second, own); !clashes.empty())
            throw RunError(
                "{} To keep them apart, the table's column must be text too.",
                clashes.front().message(request_.columns[request_.keys[clashes.front().part]].name));
    }
}

/// The key 3.1 may have come in an earlier run, or come in a later one, and the table keeps no spellings.
void CodeGuard::refusePaddedKeys(const Column& cells, size_t column, const RowErrors& errors) const {
    if (!losesSpelling(cells, column) ||
        (storage_[column] != NumberStorage::Numbers && storage_[column] != NumberStorage::NewNumbers))
        return;
    for (size_t row = 0; row < cells.size(); ++row) {
        if (cells.isNull(row) || errors.has(row))
            continue;
        const std::string_view cell = trimAscii(cells.texts()[row]);
        if (hasPaddedFraction(cell, cells.type().spelling))
            throw RunError("the key {} in {} may be a code, which the table's column of numbers would take "
                           "for {}. Say which with \"types\" on the reader or connection: \"decimal\" makes "
                           "them equal, and \"text\" keeps them apart if the table's column is text too.",
                           inQuotes(cell), inQuotes(request_.columns[column].name),
                           inQuotes(withoutPadding(cell, cells.type().spelling)));
    }
}

void CodeGuard::compareFractions(const Column& cells, size_t column, const RowErrors& errors) {
    // Codes are as short as 4000.1, and remembering longer numbers would take memory without end.
    constexpr size_t longestCode = 6;
    for (size_t row = 0; row < cells.size(); ++row) {
        if (cells.isNull(row) || errors.has(row))
            continue;
        const std::string_view cell = trimAscii(cells.texts()[row]);
        const std::string_view bare = withoutPadding(cell, cells.type().spelling);
        if (bare.empty() || bare.size() > longestCode)
            continue;
        uint64_t bytes = 0;
        std::memcpy(&bytes, bare.data(), bare.size());
        const auto zeros = static_cast<uint8_t>(cell.size() - bare.size());
        if (const uint8_t first = paddings_[column].try_emplace(bytes, zeros).first->second; first != zeros)
            throw RunError("the column {} has both {} and {}, which the new table would store as one number, "
                           "but which may be two codes. Say which with \"types\" on the reader or "
                           "connection: \"text\" keeps them apart, \"decimal\" makes them equal.",
                           inQuotes(request_.columns[column].name),
                           inQuotes(std::string(bare) + std::string(first, '0')), inQuotes(cell));
    }
}

}
