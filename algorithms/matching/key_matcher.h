#pragma once

#include "algorithms/matching/number_spellings.h"
#include "algorithms/matching/sameness.h"
#include "expressions/expression.h"

namespace rowflow {

enum class KeyOperator : uint8_t { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Like };

/// One condition of a key. It reads: the target, over the table's row; the operator; the probe, over the
/// incoming row.
struct KeyPart {
    ExpressionPtr probe;
    ExpressionPtr target;
    /// For messages: the expressions as the user wrote them.
    std::string probeText;
    std::string targetText;
    KeyOperator op = KeyOperator::Equal;
    /// NULL is then a value like any other.
    bool nullsMatch = false;
};

inline constexpr std::string_view keyOperatorNames[] = {"=", "<>", "<", "<=", ">", ">=", "LIKE"};

/// The keys of a batch. Where all parts are equal ones, two keys match when their bytes do.
struct Keys {
    /// NULL where the row has no key: a part is NULL, or has an error.
    ColumnPtr bytes;
    std::vector<uint64_t> hashes;
    /// Null unless some key has a part that is spelled like a code. In the keys of a KeyMatcher the bytes
    /// then end in these too, so that no cache takes 1.10 for 1.1. The hashes never include them.
    ColumnPtr spellings;
    /// For a group's keys: they are the very cells, one text alone or several packed.
    bool areCells = false;

    Keys taken(std::span<const uint32_t> rows) const;
};

uint64_t hashKey(std::string_view key);
Keys hashedKeys(ColumnPtr bytes);

/// The two pieces of the bytes of a KeyMatcher's key.
std::string_view withoutSpellings(std::string_view key);
std::string_view spellingsIn(std::string_view key);

/// The one definition of when keys match, for every connection, every strategy and Join.
///
/// Each part becomes its canonical text (sameness.h) by the target's type: 2.50 and 2.5 both become "2.5"
/// against numbers, and a midnight becomes its date. What does not convert matches only the same spelling.
class KeyMatcher {
public:
    /// The equal parts come first. With none at all, every row has the same key.
    explicit KeyMatcher(std::vector<KeyPart> parts);

    const std::vector<KeyPart>& parts() const { return parts_; }
    /// As `comparedType` gives them.
    Type comparedAs(size_t part) const { return comparedAs_[part]; }

    size_t equalParts() const;
    KeyMatcher withEqualPartsOnly() const;
    /// The keys that `withEqualPartsOnly()` would give for the same rows.
    Keys equalPartsOf(const Keys& keys) const;

    Keys probeKeys(const Batch& rows, RowErrors& errors) const;
    /// `spellings` learns how a guessed column writes its numbers.
    Keys targetKeys(const Batch& rows, RowErrors& errors, NumberSpellings& spellings) const;

    /// Whether none of the rows has an error in its key, or a part that is spelled like a code.
    bool hasPlainKeys(const Batch& rows, bool ofTarget) const;

    /// One part of the keys, from what its expression gave.
    CanonicalCells canonicalPart(size_t index, const ColumnPtr& cells, bool ofTarget,
                                 RowErrors& errors) const;

    /// The keys whose bytes were kept.
    Keys keysFrom(ColumnPtr bytes) const;

    /// For the spellings of two keys that are equal by value: why they cannot be matched, if they cannot.
    std::optional<std::string> whyNoMatch(std::string_view probe, std::string_view target) const;
    /// What to say of a table that spells one key in two ways.
    std::string describe(const SpellingClash& clash) const {
        return clash.message(parts_[clash.part].targetText);
    }

    /// For each part, a text column in the standard spelling, to ask a table for.
    Batch standardKeys(const Keys& keys) const;

    /// How a part is compared, such as "numbers". Cache stores file answers under these words.
    std::string comparison(size_t part) const;
    /// A line for each part.
    std::vector<std::string> explanation() const;

private:
    Keys keysOf(const Batch& rows, RowErrors& errors, bool ofTarget) const;

    std::vector<KeyPart> parts_;
    /// For each part, the type by which both sides are compared.
    std::vector<Type> comparedAs_;
};

/// The bytes of keys from a text column for each part. NULL where a part is, or the row has an error.
ColumnPtr joinedParts(const std::vector<ColumnPtr>& parts, size_t rows, const RowErrors& errors);

/// The canonical text of one part of a key.
std::string_view keyPart(std::string_view key, size_t part, size_t parts);

/// For a message, from the cells of its parts: `the key "a"` or `the key ("a", 7)`.
std::string describeKey(std::span<const ColumnPtr> parts, size_t row);

/// For people: the parts joined by commas.
std::string keyText(std::string_view key, size_t parts);

}
