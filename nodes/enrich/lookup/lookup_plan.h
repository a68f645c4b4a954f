#pragma once

#include "nodes/enrich/fetched_fields.h"
#include "nodes/enrich/lookup/fetch_policy.h"
#include "nodes/enrich/lookup/lookup_table.h"
#include "nodes/enrich/lookup/similar/similar_policy.h"
#include "nodes/enrich/merge.h"

#include <variant>

namespace rowflow {

/// For a Lookup whose rows choose their own connection, schema, table or columns.
struct LookupRoutes {
    /// A name that is fixed, or an expression that gives it.
    struct Name {
        std::string fixed;
        ExpressionPtr perRow;
    };

    LookupSetup setup;
    /// The connection, the schema, the table, and then the column of each field.
    std::vector<Name> names;
    /// By id; or why it cannot be used.
    std::map<std::string, std::variant<LookupTarget, std::string>> connections;

    /// A value for each of `names`, and the rows that choose them.
    using Group = std::pair<std::vector<std::string>, RowList>;

    /// A row in which a name is NULL is in no group, and so a miss.
    std::vector<Group> groupsIn(const Batch& batch, RowErrors& errors) const;
    /// Throws FlowError for an unknown connection, and RunError for one that cannot be used.
    LookupTarget targetFor(const std::vector<std::string>& chosen) const;
    /// Throws RunError if the rows have named too many tables.
    static void checkCount(size_t tables);
};

/// What a Lookup decided while binding.
struct LookupPlan {
    enum Input : uint8_t { In, Reference };
    enum Port : uint8_t { Out, Unmatched, Review };
    enum class OnMiss : uint8_t { Emit, Drop, Error };
    enum class OnOutage : uint8_t { Fail, Error, Miss };

    /// One of these two.
    std::shared_ptr<const LookupTable> table;
    std::shared_ptr<const LookupRoutes> routes;
    /// For messages.
    std::string tableTitle;
    std::vector<ExpressionPtr> probes;
    std::vector<ColumnType> inputTypes;

    /// Of the fields in an answer.
    std::vector<ColumnType> answerTypes;
    FetchedFields fields;
    Merge merge;
    bool addsList;
    OnMiss onMiss;
    OnOutage onOutage;
    FetchPolicy policy;
    bool hasStore;
    /// The rows of `table` are those of the input `reference`.
    bool isWired;
    /// Null unless it has similar keys.
    std::shared_ptr<const SimilarPolicy> similar;
};

/// For one table that answers quickly, or is wired.
std::unique_ptr<Operator> startDirectLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run);
/// For a service. It holds rows.
std::unique_ptr<Operator> startServiceLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run);
std::unique_ptr<Operator> startRoutedLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run);

}
