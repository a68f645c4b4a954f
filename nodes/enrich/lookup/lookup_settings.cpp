#include "nodes/enrich/lookup/lookup_settings.h"

#include "connections/http/http_settings.h"
#include "nodes/enrich/fetched_fields.h"
#include "nodes/enrich/lookup/similar/bind_similar.h"
#include "nodes/enrich/merge.h"
#include "nodes/table_settings.h"

namespace rowflow {
namespace {

Settings matchingSettings() {
    Setting fields = fieldsSetting("table", "The columns to fetch; by default, all of them. For an API, "
                                            "paths in a record, such as `profile.tags.0`.");
    fields.parts.front().parts.front().perRow = true;
    return {
        {.key = "keys",
         .kind = SettingKind::List,
         .label = "Keys",
         .help = "The conditions that a row of the table must all meet.",
         .required = true,
         .parts = {{.kind = SettingKind::Record,
                    .parts = {{.key = "expression",
                               .kind = SettingKind::Expression,
                               .label = "From the row",
                               .help = "A column of the row, or an expression such as `LOWER(TRIM(email))`. "
                                       "`IS NULL` and `IS NOT NULL` need none."},
                              {.key = "column",
                               .kind = SettingKind::Expression,
                               .label = "In the table",
                               .help = "A column of the table, or an expression over it. For an API that "
                                       "takes many keys at once, the key's path in a record.",
                               .scope = "table"},
                              {.key = "operator",
                               .kind = SettingKind::Choice,
                               .label = "Operator",
                               .help =
                                   "The condition reads: `column`, `operator`, `expression`. "
                                   "[`similar`](similar.md) finds names despite typos and other spellings.",
                               .defaultValue = "=",
                               .choices = {"=", "similar", "<>", "<", "<=", ">", ">=", "LIKE", "BETWEEN",
                                           "IS NULL", "IS NOT NULL"}},
                              {.key = "upper",
                               .kind = SettingKind::Expression,
                               .label = "Up to",
                               .help = "The upper bound, over the row. Both bounds are included.",
                               .required = true,
                               .onlyWhen = {{"operator", {"BETWEEN"}}}},
                              {.key = "evaluateOnServer",
                               .kind = SettingKind::Bool,
                               .label = "On the server",
                               .help = "Sends `column` to the database as its own SQL, so that it can use an "
                                       "index on that expression.",
                               .defaultValue = false,
                               .advanced = true}}}}},
        fields,
        mergePolicySetting(
            {"spread", "preserveRow", "refuse"},
            "For a field whose name the row already has: with `spread` the fetched value wins, even a NULL; "
            "with `preserveRow` the row's value wins; `refuse` makes the flow invalid. Unset, it is "
            "`spread`, and warns of a column that `fields` does not list."),
        {.key = "onFailure",
         .kind = SettingKind::Choice,
         .label = "On a miss",
         .help = "`emit` passes the row on, with its own values and the defaults; `drop` leaves it out; "
                 "`error` makes it a "
                 "`no_match` row error.",
         .defaultValue = "emit",
         .choices = {"emit", "drop", "error"},
         .choiceLabels = {"Keep the row", "Leave the row out", "Make it an error"}},
        {.key = "onMultiple",
         .kind = SettingKind::Choice,
         .label = "On several matches",
         .help = "`first`; `error`; `all` gives a row for each; `list` merges the first and puts all into "
                 "the JSON column "
                 "`lookup_rows`. By default it is `first` with an `orderBy`; without one, matches that "
                 "differ in the fetched "
                 "fields are a `multiple_matches` error.",
         .advanced = true,
         .choices = {"first", "error", "all", "list"},
         .choiceLabels = {"Take the first", "Make it an error", "A row for each", "List them"}},
        {.key = "orderBy",
         .kind = SettingKind::Sql,
         .label = "Order of matches",
         .help = "Expressions over the table, such as `valid_from DESC, id`. NULLs come last. Ties go by a "
                 "file's order, or "
                 "in a database by the fetched values.",
         .advanced = true}};
}

Settings fetchingSettings() {
    return {{.key = "strategy",
             .kind = SettingKind::Choice,
             .label = "Strategy",
             .help = "`batch` asks for many keys at a time, `perKey` for one, and `preload` loads the table. "
                     "`auto` asks in batches "
                     "until loading is cheaper. It never changes the result.",
             .defaultValue = "auto",
             .advanced = true,
             .choices = {"auto", "batch", "preload", "perKey"},
             .choiceLabels = {"Automatic", "In batches", "Load the table", "Key by key"}},
            {.key = "cacheWithinRun",
             .kind = SettingKind::Bool,
             .label = "Remember answers",
             .help = "Asks for each key, hit or miss, only once in a run.",
             .defaultValue = true,
             .advanced = true},
            {.key = "cacheSize",
             .kind = SettingKind::Integer,
             .label = "Most answers",
             .help = "How many answers to remember; the least recently used leave first. 0 keeps all, "
                     "and is the default; on a stream it is 100000.",
             .advanced = true,
             .minimum = 0,
             .onlyWhen = {{"cacheWithinRun", {true}}}},
            {.key = "ttlMs",
             .kind = SettingKind::Integer,
             .label = "Time to live (ms)",
             .help = "How long an answer, or a loaded table, holds within the run. By default, to its end; "
                     "on a stream, 60000.",
             .advanced = true,
             .minimum = 0,
             .maximum = 1e12},
            {.key = "negativeTtlMs",
             .kind = SettingKind::Integer,
             .label = "For a miss (ms)",
             .help = "How long a miss holds within the run. By default, `ttlMs`.",
             .advanced = true,
             .minimum = 0,
             .maximum = 1e12},
            {.key = "preloadFilter",
             .kind = SettingKind::Sql,
             .label = "Preload where",
             .help = "A predicate in the database's SQL, with `?` marks. The keys of the rows that meet it "
                     "are fetched first. "
                     "Other keys are still fetched, and no answer changes.",
             .advanced = true},
            {.key = "preloadParameters",
             .kind = SettingKind::List,
             .label = "Preload parameters",
             .help = "The values for the `?` marks of `preloadFilter`.",
             .advanced = true,
             .parts = {{.kind = SettingKind::Scalar}}},
            {.key = "onBackendError",
             .kind = SettingKind::Choice,
             .label = "On an outage",
             .help = "When the database or service fails, after any retries: `fail` the run; send the rows "
                     "to `error`; or "
                     "treat them as a `miss` that is not cached.",
             .defaultValue = "fail",
             .advanced = true,
             .choices = {"fail", "error", "miss"},
             .choiceLabels = {"Fail the run", "Make it an error", "Count it as a miss"}},
            {.key = "bloomFilter",
             .kind = SettingKind::Bool,
             .label = "Bloom filter",
             .help = "Reads the table's keys once, and then does not ask for keys that cannot be there.",
             .defaultValue = false,
             .advanced = true},
            {.key = "bloomFilterSize",
             .kind = SettingKind::Integer,
             .label = "Bloom filter size",
             .help = "How many keys the filter is sized for. By default, as many as the table has.",
             .advanced = true,
             .minimum = 1,
             .maximum = 1e10,
             .onlyWhen = {{"bloomFilter", {true}}}},
            {.key = "connectionId",
             .label = "Connection of the rows",
             .help = "Not used: a Lookup reads only `lookupConnectionId`.",
             .advanced = true}};
}

}

Settings lookupSettings() {
    Settings where =
        Settings{connectionSetting("lookupConnectionId", "Where to look, unless `reference` is wired.")} +
        tableSettings("lookupConnectionId",
                      "The table, view or sheet to look in. Other files and APIs need none.", false);
    for (Setting& setting : where) {
        setting.perRow = true;
        setting.required = false;
    }
    return where + httpLookupSettings() + matchingSettings() + similarSettings() + querySettings() +
           fetchingSettings();
}

std::vector<std::string> settingsNamingTable() {
    return {"lookupConnectionId", "schema", "table", "query", "parameters"};
}

std::vector<std::string> settingsOfConnection() {
    std::vector<std::string> keys = settingsNamingTable();
    for (const Setting& setting : fetchingSettings())
        keys.push_back(setting.key);
    return keys;
}

}
