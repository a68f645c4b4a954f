#pragma once

#include <random>
#include <string>
#include <vector>

namespace rowflow::test {

using TextRow = std::vector<std::string>;

/// How a program writes CSV.
struct Dialect {
    enum Quoting : uint8_t { WhereNeeded, OnText, OnAll };

    char separator = ',';
    Quoting quoting = WhereNeeded;
    bool usesBackslashes = false;
    std::string lineEnd = "\n";

    std::string line(const TextRow& cells) const;
};

/// A table of words, ids, counts, amounts and dates, some of which resemble the parts around a table.
struct MadeTable {
    TextRow names;
    std::vector<TextRow> rows;
    /// The sums of the counts and amounts; empty for the other columns.
    TextRow sums;
    /// It has dates or amounts, by which a missing header shows.
    bool isTyped = false;

    static MadeTable random(std::mt19937& random, bool decimalCommas);
    /// As Write CSV gives it.
    std::string asPlainCsv(bool hasHeader = true) const;
};

template <class T>
T oneOf(std::mt19937& random, std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
}

}
