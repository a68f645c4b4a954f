#pragma once

#include "runtime/columns/batch.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <atomic>
#include <mutex>
#include <optional>

// Finds keys that are equal only if two spellings, such as 1.1 and 1.10, are one number. They may be two
// codes, so both matching them and keeping them apart could be quietly wrong.
//
// The "spellings" of a key are a short text that lists its parts which are spelled like codes. It is empty
// for nearly all keys, which therefore cost nothing.

namespace rowflow {

/// Two cells in one part of keys that are equal by value.
struct SpellingClash {
    size_t part;
    std::string first;
    /// Empty where `first` is an id that a spreadsheet has cut, which clashes even with itself.
    std::string second;

    auto operator<=>(const SpellingClash&) const = default;

    /// For two cells of the column `name`.
    std::string message(std::string_view name) const;
    /// For a cell of each of two columns.
    std::string message(std::string_view firstName, std::string_view secondName) const;
};

/// Adds the `cells` at `rows` to the spellings of a batch's keys, which are null until there is one.
void addSpellings(std::shared_ptr<Column>& spellings, size_t part, const Column& cells, const RowList& rows);

/// Each part in which the spellings of two equal keys differ.
std::vector<SpellingClash> clashesBetween(std::string_view first, std::string_view second);

/// Keeps the least of them, so that a message does not depend on the order in which they are found.
void keepLeast(std::optional<SpellingClash>& least, const std::optional<SpellingClash>& found);

/// What the keys of a table show. Any thread may use it.
class NumberSpellings {
public:
    void noteSpelledKey() { hasSpelledKeys_ = true; }
    bool hasSpelledKeys() const { return hasSpelledKeys_; }

    /// Takes the spellings of two equal keys.
    void compare(std::string_view first, std::string_view second);
    /// Once all are compared. The same whatever order the rows came in.
    const std::optional<SpellingClash>& clash() const { return clash_; }

private:
    std::atomic<bool> hasSpelledKeys_ = false;
    std::mutex mutex_;
    std::optional<SpellingClash> clash_;
};

}
