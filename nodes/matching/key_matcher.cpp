#include "nodes/matching/key_matcher.h"

#include "runtime/columns/convert.h"
#include "runtime/columns/row_codec.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rowflow {
namespace {

std::string_view withoutStrayMark(std::string_view part) {
    return part.substr(part.starts_with(strayMark) ? 1 : 0);
}

Type comparedType(const KeyPart& part) {
    const ColumnType& probe = part.probe->type();
    const ColumnType& target = part.target->type();
    const auto byValueOf = [](Type type) {
        return isNumber(type)       ? Type::Decimal
               : isTime(type)       ? Type::Timestamp
               : type == Type::Bool ? Type::Bool
                                    : Type::Text;
    };
    if (part.op == KeyOperator::Like)
        return Type::Text;
    // In an order, spellings would put 10 before 9, so text on either side is read as the other's type.
    if (part.op != KeyOperator::Equal && part.op != KeyOperator::NotEqual)
        return byValueOf(isStoredAsView(target.type) ? probe.type : target.type);
    if (target.type == Type::Json)
        return isNumber(probe.type) ? Type::Decimal : Type::Text;
    return target.form == Form::Guessed && probe.type == Type::Text ? Type::Text : byValueOf(target.type);
}

bool isPlainWhole(std::string_view text) {
    bool digits = !text.empty() && text.size() <= Decimal::maxDigits && (text[0] != '0' || text.size() == 1);
    for (const char c : text)
        digits &= isDigit(c);
    return digits;
}

/// Gives the end of what it wrote, or null if the text is no such value.
char* writeCanonical(char* out, std::string_view text, Type type, const Spelling& spelling) {
    if (type == Type::Decimal) {
        Decimal number{};
        return parseDecimal(text, spelling, number) ? writeValue(out, withoutTrailingZeros(number)) : nullptr;
    }
    if (type == Type::Bool) {
        bool truth = false;
        return parseBool(text, truth) ? writeValue(out, truth) : nullptr;
    }
    const std::optional<ParsedTime> time = parseTime(text, spelling);
    if (!time)
        return nullptr;
    if (time->hasZone)
        return writeValue(out, Instant{time->micros});
    const Date date = dateOf(time->micros);
    return midnightOf(date) == time->micros ? writeValue(out, date)
                                            : writeValue(out, Timestamp{time->micros});
}

ColumnPtr inKeyForm(const Column& text, const KeyForm& form) {
    auto keys = relabel(text, {Type::Text});
    for (std::string_view& cell : std::span(keys->texts(), keys->size()))
        cell = keys->finishText(form.write(cell, keys->startText(cell.size() * 2 + 64)));
    return keys;
}

/// `codesStray`: 007 is no number, as against a guessed column. `name` is the expression, for messages.
ColumnPtr canonicalValues(const ColumnPtr& values, Type type, bool codesStray, std::string_view name,
                          RowErrors& errors) {
    const ColumnPtr text = values->type().storage() == Type::Text ? values : asText(values);
    const Spelling& spelling = text->type().spelling;
    std::shared_ptr<Column> canonical;
    for (uint32_t row = 0; row < text->size(); ++row) {
        const std::string_view cell = text->texts()[row];
        if (text->isNull(row) || (type == Type::Decimal && isPlainWhole(cell)))
            continue;
        if (!canonical)
            canonical = relabel(*text, {Type::Text});
        char* out = canonical->startText(std::max(maxSpelledSize, cell.size() + 1));
        char* end = codesStray && type == Type::Decimal && isDigitCode(cell)
                        ? nullptr
                        : writeCanonical(out, cell, type, spelling);
        if (!end && isAmbiguous(cell, type, spelling)) {
            RowErrors ambiguity;
            convert(take(*text, {&row, 1}), type, ambiguity, name);
            errors.addFromTaken(ambiguity, {&row, 1});
        }
        if (!end) {
            *out = strayMark;
            end = std::copy(cell.begin(), cell.end(), out + 1);
        }
        canonical->texts()[row] = canonical->finishText(end);
    }
    return canonical ? canonical : text;
}

}

ColumnPtr joinedParts(const std::vector<ColumnPtr>& parts, size_t rows, const RowErrors& errors) {
    if (parts.empty())
        return repeat(*textCell(""), rows);
    if (parts.size() == 1 && errors.empty())
        return parts.front();

    auto keys = relabel(*parts.front(), {Type::Text});
    if (parts.size() > 1) {
        const PackedRows packed = packRows(parts, rows);
        keys->hold(packed.bytes);
        for (size_t row = 0; row < rows; ++row)
            keys->texts()[row] = packed.row(row);
        for (const ColumnPtr& part : parts)
            std::transform(part->nulls(), part->nulls() + rows, keys->nulls(), keys->nulls(),
                           std::logical_or());
    }
    for (const uint32_t row : errors.rows())
        keys->setNull(row);
    return keys;
}

Keys Keys::taken(std::span<const uint32_t> rows) const {
    Keys chosen{take(*bytes, rows)};
    for (const uint32_t row : rows)
        chosen.hashes.push_back(hashes[row]);
    return chosen;
}

uint64_t hashKey(std::string_view key) {
    return XXH3_64bits(key.data(), key.size());
}

Keys hashedKeys(ColumnPtr bytes) {
    std::vector<uint64_t> hashes(bytes->size());
    const std::string_view* texts = bytes->texts();
    for (size_t row = 0; row < hashes.size(); ++row)
        hashes[row] = XXH3_64bits(texts[row].data(), texts[row].size());
    return {std::move(bytes), std::move(hashes)};
}

KeyMatcher::KeyMatcher(std::vector<KeyPart> parts) : parts_(std::move(parts)) {
    for (const KeyPart& part : parts_)
        comparedAs_.push_back(comparedType(part));
}

Keys KeyMatcher::probeKeys(const Batch& rows, RowErrors& errors) const {
    return keysOf(rows, errors, nullptr);
}

Keys KeyMatcher::targetKeys(const Batch& rows, RowErrors& errors, NumberSpellings& spellings) const {
    return keysOf(rows, errors, &spellings);
}

Keys KeyMatcher::keysOf(const Batch& rows, RowErrors& errors, NumberSpellings* spellings) const {
    std::vector<ColumnPtr> evaluated;
    std::vector<ColumnPtr> canonical;
    for (size_t index = 0; index < parts_.size(); ++index) {
        const KeyPart& part = parts_[index];
        const ColumnType& target = part.target->type();
        const ColumnPtr& values =
            evaluated.emplace_back((spellings ? part.target : part.probe)->evaluate(rows, errors));
        if (comparedAs_[index] == Type::Text) {
            const ColumnPtr text = values->type().storage() == Type::Text ? values : asText(values);
            canonical.push_back(target.keyForm ? inKeyForm(*text, *target.keyForm) : text);
            continue;
        }
        const bool guessed = target.form == Form::Guessed;
        canonical.push_back(canonicalValues(values, comparedAs_[index], guessed,
                                            spellings ? part.targetText : part.probeText, errors));
    }
    const ColumnPtr bytes = joinedParts(canonical, rows.rows, errors);
    for (size_t index = 0; spellings && index < parts_.size(); ++index) {
        const ColumnPtr& values = evaluated[index];
        if (values->type().form == Form::Guessed && comparedAs_[index] == Type::Decimal &&
            canonical[index] != values)
            spellings->add(index, *values, *canonical[index], *bytes);
    }
    return hashedKeys(bytes);
}

size_t KeyMatcher::equalParts() const {
    return std::ranges::count(parts_, KeyOperator::Equal, &KeyPart::op);
}

KeyMatcher KeyMatcher::withEqualPartsOnly() const {
    return KeyMatcher({parts_.begin(), parts_.begin() + static_cast<ptrdiff_t>(equalParts())});
}

Keys KeyMatcher::equalPartsOf(const Keys& keys) const {
    const size_t equal = equalParts();
    if (equal == parts_.size())
        return keys;
    auto bytes = relabel(*keys.bytes, {Type::Text});
    for (size_t row = 0; row < bytes->size(); ++row) {
        std::string_view& key = bytes->texts()[row];
        const std::string_view last =
            equal == 0 || bytes->isNull(row) ? std::string_view() : keyPart(key, equal - 1, parts_.size());
        key = equal > 1 && !bytes->isNull(row) ? std::string_view(key.begin(), last.end()) : last;
    }
    return hashedKeys(bytes);
}

Batch KeyMatcher::standardKeys(const Keys& keys) const {
    Batch batch{{}, keys.hashes.size()};
    for (size_t part = 0; part < parts_.size(); ++part) {
        auto column = relabel(*keys.bytes, {Type::Text});
        for (std::string_view& cell : std::span(column->texts(), batch.rows))
            cell = withoutStrayMark(keyPart(cell, part, parts_.size()));
        batch.columns.push_back(std::move(column));
    }
    return batch;
}

std::string KeyMatcher::comparison(size_t part) const {
    if (const KeyForm* form = parts_[part].target->type().keyForm; comparedAs_[part] == Type::Text)
        return form ? fmt::format("text, {}", form->description) : "text";
    return comparedAs_[part] == Type::Decimal ? "numbers"
           : comparedAs_[part] == Type::Bool  ? "bools"
                                              : "times";
}

std::vector<std::string> KeyMatcher::explanation() const {
    std::vector<std::string> lines;
    for (size_t part = 0; part < parts_.size(); ++part)
        lines.push_back(fmt::format("compares {} {} {} as {}", parts_[part].targetText,
                                    keyOperatorNames[static_cast<size_t>(parts_[part].op)],
                                    parts_[part].probeText, comparison(part)));
    return lines;
}

std::string_view keyPart(std::string_view key, size_t part, size_t parts) {
    const char* cursor = key.data();
    for (size_t index = 0; parts > 1 && index <= part; ++index)
        key = packed::readText(cursor);
    return key;
}

std::string keyText(std::string_view key, size_t parts) {
    std::string text;
    for (size_t part = 0; part < parts; ++part)
        text.append(part > 0 ? ", " : "").append(withoutStrayMark(keyPart(key, part, parts)));
    return text;
}

}
