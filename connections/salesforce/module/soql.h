#pragma once

#include "connections/salesforce/module/org.h"

namespace rowflow {

/// A column of a query's records. Its `name` is also its path in them.
struct SoqlColumn : ObjectField {
    /// It holds the records of a subquery.
    bool isSubquery = false;
};

/// The value as SOQL compares it with a field of this type. None where it is no such value.
std::optional<std::string> soqlLiteral(std::string_view text, Type type);

/// The text with a parameter in place of each `?`, written as the field before it requires.
/// `object` is what a text without a FROM is about. Throws FlowError.
std::string withParameters(const Org& org, const std::string& soql, const std::string& object,
                           const std::vector<Json>& parameters);

/// Whether the query reads tasks or events, of which only `queryAll` finds those that are archived.
bool readsActivities(const Org& org, const std::string& soql);
/// The query with conditions that leave out the deleted records, which `queryAll` finds too.
std::string withoutDeleted(const Org& org, const std::string& soql);

/// What a SELECT gives. Throws FlowError.
std::vector<SoqlColumn> columnsOf(const Org& org, const std::string& soql);

}
