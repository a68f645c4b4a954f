#pragma once

// The flow tests in cases/*.case. A case starts with "=== its name", and has sections that start with "--- ":
//
//   file NAME    a file; in.csv, in.json or in.jsonl is read by a first node, "input"
//   bytes NAME   the same with %XX escapes, and with the section's own line ends left out
//   sql          a script for the database behind the connection "ref"
//   connections  more connections, as JSON
//   lookups      the flow's named lookups, as JSON
//   nodes        nodes as for chainOf(), without the square brackets
//   out, json    what the last node gives, as CSV or as JSON Lines
//   port N.P     what that port gives, as CSV, in the columns that the header names
//   expect NAME  what a file holds afterwards
//   query SQL    what the query on "ref" gives afterwards
//   report       lines such as "find.rows.in 4", each a value under "nodes" in the report
//   warns        lines that the run's warnings must hold; with no lines, it must have none
//   fails        lines that the message of a failed run must hold; "invalid" likewise for a refused flow
//   then         starts another run in the same folder, with the same nodes unless it has its own
//
// Each case runs in several ways, none of which may change its result.

#include "tests/support/flow_folder.h"

#include <QString>

#include <vector>

namespace rowflow::test {

/// What the connection "ref" leads to: by default, a SQLite file in the case's folder.
struct CaseDatabase {
    /// Empties the database and gives the settings of its connection.
    std::function<Json(const FlowFolder&)> open;
    std::function<std::string(const FlowFolder&, const std::string&)> sql =
        [](const FlowFolder& folder, const std::string& script) { return folder.sql("ref.db", script); };
};

/// The name and the body of each in tests/<program>/cases.
std::vector<std::pair<QString, QString>> loadCases(const QString& program = "nodes");

using FlowRunner =
    std::function<FlowFolder::Outcome(const FlowFolder&, const FlowDocument&, const RunOptions&)>;

/// Fails the current test if the case does not hold.
void checkCase(const QString& body, const CaseDatabase& database = {},
               const FlowRunner& runner = &FlowFolder::run);

}
