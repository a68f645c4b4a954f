#pragma once

#include "nodes/enrich/cache/saved_answers.h"
#include "nodes/enrich/lookup/match_chooser.h"

namespace rowflow {

/// What a Lookup needs to bind to a table. It lasts as long as the plan, since rows may choose their
/// table during a run.
struct LookupSetup {
    ExpressionContext expressions;
    Json settings;
    Schema input;
    /// Where answers outlive the run.
    std::optional<AnswerStore> store;
};

/// Which table, and which of its columns.
struct LookupTarget {
    ResolvedConnection connection;
    bool isLocal;
    std::string schema;
    std::string table;
    /// Absent for all of them.
    std::optional<std::vector<std::string>> fields;
};

/// A Lookup's keys and fields, bound to one table. Immutable.
struct LookupTable {
    struct NullTest {
        ExpressionPtr column;
        bool wantsNull;
    };

    TablePtr table;
    /// The table's own, which fields can name.
    Schema columns;
    KeyMatcher matcher;
    KeyMatcher equalMatcher;
    std::vector<NullTest> nullTests;
    MatchChooser chooser;
    /// How many of the matchers' equal parts, the last ones, are similar keys.
    size_t similarParts = 0;

    /// The table's column for each equal part of the key; empty where it cannot be asked by key.
    std::vector<size_t> keyColumns;
    /// All that must be read of the table.
    std::vector<size_t> columnsRead;
    /// The rows whose keys are fetched before any other, or null.
    TablePtr preloaded;

    /// Its `store` is set only where the Lookup has one.
    SavedAnswers::Place identity;
    bool isLocal;
    std::vector<std::string> explanation;

    bool hasRanges() const { return matcher.parts().size() > equalMatcher.parts().size(); }
    /// A line for each part of the key.
    std::vector<std::string> comparisons() const;
};

/// An equal part that stands for a similar key with the same expressions.
KeyPart asSimilarPart(KeyPart part);

using OnTableOpened = std::function<void(const Table& table, const Schema& columns)>;

/// Throws an Error. `onOpened` is called as soon as the table's columns are known, before the keys and
/// `target.fields` are bound.
std::shared_ptr<const LookupTable> bindLookupTable(const LookupSetup& setup, const LookupTarget& target,
                                                   const OnTableOpened& onOpened = {});

/// The expressions over the row, in the order of the setting `keys`.
std::vector<ExpressionPtr> bindProbes(const LookupSetup& setup);

}
