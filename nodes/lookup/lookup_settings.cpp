#include "nodes/lookup/lookup_settings.h"

#include "nodes/matching/fetched_fields.h"
#include "nodes/matching/merge.h"
#include "nodes/table_settings.h"

namespace rowflow {
namespace {

Settings matchingSettings() {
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
                               .help = "A column of the row, or an expression such as `LOWER(TRIM(email))`.",
                               .required = true},
                              {.key = "column",
                               .kind = SettingKind::Expression,
                               .label = "In the table",
                               .help = "A column of the table, or an expression over it.",
                               .required = true,
                               .scope = "table"},
                              {.key = "operator",
                               .kind = SettingKind::Choice,
                               .label = "Operator",
                               .help = "How the two are compared.",
                               .defaultValue = "=",
                               .advanced = true,
                               .choices = {"="}}}}}},
        fieldsSetting("table", "The columns to fetch. By default, all of them."),
        mergePolicySetting(
            {"spread", "preserveRow", "refuse"},
            "For a field whose name the row already has: with `spread` the fetched value wins, even a NULL; "
            "with `preserveRow` the row's value wins; `refuse` makes the flow invalid."),
        {.key = "onFailure",
         .kind = SettingKind::Choice,
         .label = "On a miss",
         .help = "`emit` passes the row on, with its own values and the defaults; `drop` leaves it out; "
                 "`error` makes it a "
                 "`no_match` row error.",
         .defaultValue = "emit",
         .choices = {"emit", "drop", "error"}},
        {.key = "onMultiple",
         .kind = SettingKind::Choice,
         .label = "On several matches",
         .help = "`first`; `error`; `all` gives a row for each; `list` merges the first and puts all into "
                 "the JSON column "
                 "`lookup_rows`. By default it is `first` with an `orderBy`; without one, matches that "
                 "differ in the fetched "
                 "fields are a `multiple_matches` error.",
         .advanced = true,
         .choices = {"first", "error", "all", "list"}},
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
             .choices = {"auto", "batch", "preload", "perKey"}},
            {.key = "cacheWithinRun",
             .kind = SettingKind::Bool,
             .label = "Remember answers",
             .help = "Asks for each key, hit or miss, only once in a run.",
             .defaultValue = true,
             .advanced = true},
            {.key = "cacheSize",
             .kind = SettingKind::Integer,
             .label = "Most answers",
             .help = "How many answers to remember; the least recently used leave first. 0 keeps all.",
             .defaultValue = 0,
             .advanced = true,
             .minimum = 0,
             .onlyWhen = {{"cacheWithinRun", {true}}}},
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
    return Settings{connectionSetting("lookupConnectionId", "Where to look.")} +
           tableSettings("lookupConnectionId", "The table or view to look in. A file needs none.", false) +
           matchingSettings() + querySettings() + fetchingSettings();
}

}
