#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// The setting `fields` of a Lookup or Cache: which columns a match brings, and under what names and types.
class FetchedFields {
public:
    /// `available` has all columns that could be fetched, and `owner` names where they are.
    /// `lenient` holds for the fields that do not say.
    FetchedFields(const Json& fields, const Schema& available, std::string_view owner, bool lenient = false);

    /// Positions in `available`, one for each field.
    const std::vector<size_t>& columns() const { return columns_; }
    const Schema& schema() const { return schema_; }

    /// One more at the end, which is in no table and is left as it comes.
    void append(Field field);

    /// Whether any has a type of its own, which a value may not fit.
    bool converts() const;

    /// Converts the fetched columns and puts the defaults into the `misses`. Gives how many values were
    /// made NULL for a lenient field.
    size_t finish(std::vector<ColumnPtr>& fetched, std::span<const uint32_t> misses, RowErrors& errors) const;

private:
    struct Treatment {
        std::optional<Type> type;
        bool lenient;
        /// One cell, or null.
        ColumnPtr fallback;
    };

    std::vector<size_t> columns_;
    Schema schema_;
    std::vector<Treatment> treatments_;
};

/// The setting `fields` with an item for each column of its sets, apart from those that it names itself.
Json withSetsSpelledOut(const Json& fields, const Schema& available);

/// `scope` names the columns to choose from.
Setting fieldsSetting(const std::string& scope, std::string help);

}
