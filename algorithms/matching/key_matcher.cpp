#include "algorithms/matching/key_matcher.h"

#include "algorithms/matching/orderable.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/row_codec.h"
#include "runtime/columns/sort_keys.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/guessed_formats.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

namespace rowflow {
namespace {

constexpr size_t shortKeySize = 16;

/// Reads `shortKeySize` bytes. XXH3 branches on the length, which varies unpredictably among short keys.
uint64_t hashShortKey(const char* padded, size_t size) {
    static constexpr auto masks = [] {
        std::array<uint8_t, 2 * shortKeySize> bytes{};
        std::fill_n(bytes.begin(), shortKeySize, 0xFF);
        return bytes;
    }();
    std::array<uint64_t, 2> words{};
    std::array<uint64_t, 2> mask{};
    std::memcpy(words.data(), padded, shortKeySize);
    std::memcpy(mask.data(), masks.data() + shortKeySize - size, shortKeySize);
    const auto fold = [](uint64_t a, uint64_t b) {
        const auto product = static_cast<unsigned __int128>(a) * b;
        return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    };
    return fold(fold((words[0] & mask[0]) ^ XXH_PRIME64_1, (words[1] & mask[1]) ^ XXH_PRIME64_2) + size,
                XXH_PRIME64_3);
}

std::string_view withoutStrayMark(std::string_view part) {
    return part.substr(part.starts_with(strayMark) ? 1 : 0);
}

/// Stands before and after the spellings at the end of a key. No UTF-8 text holds this byte.
constexpr char spellingsMark = '\xFE';

bool isOrder(KeyOperator op) {
    return op != KeyOperator::Equal && op != KeyOperator::NotEqual && op != KeyOperator::Like;
}

Type comparedTypeOf(const KeyPart& part) {
    if (part.op == KeyOperator::Like)
        return Type::Text;
    return typeToCompareKeys(part.probe->type(), part.target->type(),
                             isOrder(part.op) ? Comparing::ForOrder : Comparing::ForEquality);
}

/// Where either side is known to hold numbers, the two are compared as such.
bool mayCompareCodes(const KeyPart& part) {
    return mayHoldCodes(part.probe->type()) && mayHoldCodes(part.target->type());
}

/// Whether two files write a half as 2.5 and 2.50. Codes that count up as far as .50 have both .1 and .10,
/// which is a clash of its own.
bool isHalf(const SpellingClash& clash) {
    const auto isOne = [](std::string_view cell) { return cell.ends_with(".5") || cell.ends_with(".50"); };
    return isOne(clash.first) && isOne(clash.second);
}

/// Texts that have the order of the values.
ColumnPtr ranksOf(const ColumnPtr& values) {
    const SortTerm term{values};
    auto ranks = relabel(*asText(sortKeys({&term, 1}, values->size())), {Type::Text});
    std::copy_n(values->nulls(), ranks->size(), ranks->nulls());
    return ranks;
}

/// $5 is not €5.
void refuseOtherCurrency(const Column& cells, const Spelling& target, std::string_view name,
                         RowErrors& errors) {
    std::string units = cells.type().spelling.units;
    if (units.empty() || target.units.empty() || units == target.units)
        return;
    addUnits(units, target.units);
    for (size_t row = 0; areSeveralUnits(units) && row < cells.size(); ++row) {
        if (!cells.isNull(row))
            errors.add(row, fmt::format("{} in {} cannot be matched, since the keys are amounts in {}. To "
                                        "match the numbers alone, use TO_NUMBER.",
                                        inQuotes(cells.texts()[row]), inQuotes(name), describeUnits(units)));
    }
}

/// The keys with their spellings at the end of their bytes.
Keys withSpellings(Keys keys, ColumnPtr spellings) {
    if (!spellings)
        return keys;
    auto bytes = relabel(*keys.bytes, {Type::Text});
    for (size_t row = 0; row < bytes->size(); ++row) {
        const std::string_view own = spellings->texts()[row];
        if (own.empty() || bytes->isNull(row))
            continue;
        std::string_view& key = bytes->texts()[row];
        char* out = std::ranges::copy(key, bytes->startText(key.size() + own.size() + 2)).out;
        *out++ = spellingsMark;
        out = std::ranges::copy(own, out).out;
        *out++ = spellingsMark;
        key = bytes->finishText(out);
    }
    return {bytes, std::move(keys.hashes), std::move(spellings)};
}

ColumnPtr withNullsAsValue(const ColumnPtr& texts) {
    if (!texts->hasNulls())
        return texts;
    auto values = relabel(*texts, {Type::Text});
    // No UTF-8 text holds this byte.
    const std::string_view mark = values->keepText("\xFD");
    for (size_t row = 0; row < values->size(); ++row) {
        if (std::exchange(values->nulls()[row], false))
            values->texts()[row] = mark;
    }
    return values;
}

ColumnPtr collated(const Column& text, const Collation& form) {
    auto keys = relabel(text, {Type::Text});
    for (std::string_view& cell : std::span(keys->texts(), keys->size()))
        cell = keys->finishText(form.write(cell, keys->startText(cell.size() * 2 + 64)));
    return keys;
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
    if (spellings)
        chosen.spellings = take(*spellings, rows);
    return chosen;
}

uint64_t hashKey(std::string_view key) {
    if (key.size() > shortKeySize)
        return XXH3_64bits(key.data(), key.size());
    std::array<char, shortKeySize> padded{};
    std::ranges::copy(key, padded.begin());
    return hashShortKey(padded.data(), key.size());
}

Keys hashedKeys(ColumnPtr bytes) {
    std::vector<uint64_t> hashes(bytes->size());
    const std::string_view* texts = bytes->texts();
    for (size_t row = 0; row < hashes.size(); ++row) {
        const std::string_view key = texts[row];
        hashes[row] = key.size() > shortKeySize ? XXH3_64bits(key.data(), key.size())
                      : key.empty()             ? hashKey({})
                                                : hashShortKey(key.data(), key.size());
    }
    return {std::move(bytes), std::move(hashes)};
}

std::string_view withoutSpellings(std::string_view key) {
    return key.ends_with(spellingsMark) ? key.substr(0, key.rfind(spellingsMark, key.size() - 2)) : key;
}

std::string_view spellingsIn(std::string_view key) {
    key.remove_prefix(withoutSpellings(key).size());
    return key.empty() ? key : key.substr(1, key.size() - 2);
}

KeyMatcher::KeyMatcher(std::vector<KeyPart> parts) : parts_(std::move(parts)) {
    for (const KeyPart& part : parts_)
        comparedAs_.push_back(comparedTypeOf(part));
}

Keys KeyMatcher::probeKeys(const Batch& rows, RowErrors& errors) const {
    return keysOf(rows, errors, false);
}

Keys KeyMatcher::targetKeys(const Batch& rows, RowErrors& errors, NumberSpellings& spellings) const {
    Keys keys = keysOf(rows, errors, true);
    if (keys.spellings)
        spellings.noteSpelledKey();
    return keys;
}

Keys KeyMatcher::keysOf(const Batch& rows, RowErrors& errors, bool ofTarget) const {
    std::vector<ColumnPtr> texts;
    std::shared_ptr<Column> spellings;
    for (size_t index = 0; index < parts_.size(); ++index) {
        const KeyPart& part = parts_[index];
        const ColumnPtr cells = (ofTarget ? part.target : part.probe)->evaluate(rows, errors);
        const CanonicalCells canonical = canonicalPart(index, cells, ofTarget, errors);
        texts.push_back(part.nullsMatch ? withNullsAsValue(canonical.texts) : canonical.texts);
        if (part.op == KeyOperator::Equal && (ofTarget || mayCompareCodes(part)))
            addSpellings(spellings, index, *cells, canonical.codeRows);
    }
    return withSpellings(hashedKeys(joinedParts(texts, rows.rows, errors)), spellings);
}

bool KeyMatcher::hasPlainKeys(const Batch& rows, bool ofTarget) const {
    RowErrors errors = RowErrors::withoutMessages();
    for (size_t index = 0; index < parts_.size() && errors.empty(); ++index) {
        const KeyPart& part = parts_[index];
        const ColumnPtr cells = (ofTarget ? part.target : part.probe)->evaluate(rows, errors);
        if (!canonicalPart(index, cells, ofTarget, errors).codeRows.empty() &&
            (ofTarget || mayCompareCodes(part)))
            return false;
    }
    return errors.empty();
}

CanonicalCells KeyMatcher::canonicalPart(size_t index, const ColumnPtr& cells, bool ofTarget,
                                         RowErrors& errors) const {
    const KeyPart& part = parts_[index];
    const Type type = comparedAs_[index];
    const ColumnType& target = part.target->type();
    const std::string& name = ofTarget ? part.targetText : part.probeText;
    // Text in a table may be a database's, of which each strategy sees other rows. No key can match a cut id
    // there, since the row's own would be refused.
    if (part.op == KeyOperator::Equal && (ofTarget ? mayHoldCodes(target) : target.type != Type::Float))
        refuseCutIds(*cells, name, errors);
    if (type == Type::Decimal && !ofTarget)
        refuseOtherCurrency(*cells, target.spelling, name, errors);
    if (type == Type::Text && isOrder(part.op) && target.sample.looksOrdered) {
        // Versions have places of their own, so both sides are read as such or neither is.
        const Spelling& probe = part.probe->type().spelling;
        const Spelling& spelling = target.spelling.dateFormat == versionFormat ? target.spelling
                                   : probe.dateFormat == versionFormat         ? probe
                                                                               : cells->type().spelling;
        return {ranksOf(orderedByLooks(*asText(cells), spelling, name, errors))};
    }
    if (type == Type::Text) {
        if (isOrder(part.op) && isTextUnasked(part.probe->type()) && isTextUnasked(target))
            refuseValuesAsText(*cells, name, errors);
        const ColumnPtr text = cells->type().storage() == Type::Text ? cells : asText(cells);
        return {target.collation ? collated(*text, *target.collation) : text};
    }
    if (isOrder(part.op) && type != Type::Decimal && type != Type::Timestamp && type != Type::Bool) {
        // A range index orders any other type by its text.
        RowErrors strays = RowErrors::withoutMessages();
        return {ranksOf(convert(cells, type, strays))};
    }
    return canonicalForKeys(cells, type, target.sample.isGuess, name, errors);
}

Keys KeyMatcher::keysFrom(ColumnPtr bytes) const {
    const std::span keys(bytes->texts(), bytes->size());
    if (std::ranges::none_of(parts_, mayCompareCodes) ||
        std::ranges::none_of(keys, [](std::string_view key) { return key.ends_with(spellingsMark); }))
        return hashedKeys(std::move(bytes));
    auto spellings = relabel(*bytes, {Type::Text});
    std::ranges::transform(keys, spellings->texts(), spellingsIn);
    std::vector<uint64_t> hashes(keys.size());
    std::ranges::transform(keys, hashes.begin(),
                           [](std::string_view key) { return hashKey(withoutSpellings(key)); });
    return {std::move(bytes), std::move(hashes), spellings};
}

std::optional<std::string> KeyMatcher::whyNoMatch(std::string_view probe, std::string_view target) const {
    for (const SpellingClash& clash : clashesBetween(probe, target)) {
        if (const KeyPart& part = parts_[clash.part]; mayCompareCodes(part) && !isHalf(clash))
            return clash.message(part.probeText, part.targetText);
    }
    return std::nullopt;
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
    return withSpellings(hashedKeys(bytes), keys.spellings);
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
    if (const Collation* form = parts_[part].target->type().collation; comparedAs_[part] == Type::Text)
        return form ? fmt::format("text, {}", form->description) : "text";
    return comparedAs_[part] == Type::Decimal     ? "numbers"
           : comparedAs_[part] == Type::Bool      ? "bools"
           : comparedAs_[part] == Type::Timestamp ? "times"
                                                  : fmt::format("{} values", typeName(comparedAs_[part]));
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
    if (parts <= 1)
        return withoutSpellings(key);
    const char* cursor = key.data();
    for (size_t index = 0; index <= part; ++index)
        key = packed::readText(cursor);
    return key;
}

std::string describeKey(std::span<const ColumnPtr> parts, size_t row) {
    return fmt::format(fmt::runtime(parts.size() == 1 ? "the key {}" : "the key ({})"),
                       describeRow(parts, row));
}

std::string keyText(std::string_view key, size_t parts) {
    std::string text;
    for (size_t part = 0; part < parts; ++part)
        text.append(part > 0 ? ", " : "").append(withoutStrayMark(keyPart(key, part, parts)));
    return text;
}

}
