#pragma once

#include "expressions/expression.h"
#include "nodes/matching/number_spellings.h"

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
};

inline constexpr std::string_view keyOperatorNames[] = {"=", "<>", "<", "<=", ">", ">=", "LIKE"};

/// Starts a part of a key that is not of the compared type. No UTF-8 text holds this byte.
inline constexpr char strayMark = '\xFF';

/// The keys of a batch. Where all parts are equal ones, two keys match exactly when their bytes do.
struct Keys {
    /// NULL where the row has no key: a part is NULL, or has an error.
    ColumnPtr bytes;
    std::vector<uint64_t> hashes;

    Keys taken(std::span<const uint32_t> rows) const;
};

uint64_t hashKey(std::string_view key);
Keys hashedKeys(ColumnPtr bytes);

/// The one definition of when keys match, for every connection, every strategy and Join.
///
/// Each part becomes one canonical text by the target's type: 2.50 and 2.5 both become "2.5" against
/// numbers, and a midnight becomes its date. What does not convert matches only the same spelling.
class KeyMatcher {
public:
    /// The equal parts come first. With none at all, every row has the same key.
    explicit KeyMatcher(std::vector<KeyPart> parts);

    const std::vector<KeyPart>& parts() const { return parts_; }
    /// Text, Decimal, Timestamp or Bool.
    Type comparedAs(size_t part) const { return comparedAs_[part]; }

    size_t equalParts() const;
    KeyMatcher withEqualPartsOnly() const;
    /// The keys that `withEqualPartsOnly()` would give for the same rows.
    Keys equalPartsOf(const Keys& keys) const;

    Keys probeKeys(const Batch& rows, RowErrors& errors) const;
    /// `spellings` learns how a guessed column writes its numbers.
    Keys targetKeys(const Batch& rows, RowErrors& errors, NumberSpellings& spellings) const;

    /// For each part, a text column in the standard spelling, to ask a table for.
    Batch standardKeys(const Keys& keys) const;

    /// How a part is compared, such as "numbers". Cache stores file answers under these words.
    std::string comparison(size_t part) const;
    /// A line for each part.
    std::vector<std::string> explanation() const;

private:
    Keys keysOf(const Batch& rows, RowErrors& errors, NumberSpellings* spellings) const;

    std::vector<KeyPart> parts_;
    /// For each part, the type by which both sides are compared.
    std::vector<Type> comparedAs_;
};

/// The bytes of keys from a text column for each part. NULL where a part is, or the row has an error.
ColumnPtr joinedParts(const std::vector<ColumnPtr>& parts, size_t rows, const RowErrors& errors);

/// The canonical text of one part of a key.
std::string_view keyPart(std::string_view key, size_t part, size_t parts);

/// For people: the parts joined by commas.
std::string keyText(std::string_view key, size_t parts);

}
