#include "nodes/enrich/cache/cache_modes.h"
#include "nodes/enrich/cache/saved_answers.h"
#include "nodes/enrich/fetched_fields.h"
#include "nodes/enrich/merge.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr int64_t hourMs = 3'600'000;
/// A thousand years, so that adding it to the time cannot overflow.
constexpr double longestTtlMs = 3.2e13;

BoundNode bindCache(BindContext& node) {
    const StoreName store = storeNamedBy(node.settings(), node.references().environment().stateFolder);
    const std::string& mode = node["mode"].text();
    CacheFile::openExisting(store.path);
    node.isUnrepeatable();
    node.explain(fmt::format("{}: the store {} in {}", mode, inQuotes(store.name), store.path));
    if (mode != "lookup")
        return mode == "get" ? bindCacheGet(node, store) : bindCacheChange(node, store);

    const int64_t hitTtlMs = node["ttlMs"].isNull() ? 24 * hourMs : node["ttlMs"].toInt();
    const int64_t missTtlMs =
        node["negativeTtlMs"].isNull() ? std::min(hourMs, hitTtlMs) : node["negativeTtlMs"].toInt();
    node.lend("store", AnswerStore{store, hitTtlMs, missTtlMs});
    return {[](RunContext&) { return std::make_unique<Operator>(); }};
}

Setting::Condition inModes(std::vector<Json> modes) {
    return {"mode", std::move(modes)};
}

Setting onlyIn(std::vector<Json> modes, Setting setting) {
    setting.onlyWhen = inModes(std::move(modes));
    return setting;
}

Settings cacheSettings() {
    return {
        {.key = "mode",
         .kind = SettingKind::Choice,
         .label = "Mode",
         .help =
             "`lookup` keeps the answers of the Lookup that `store` is wired to. `put` stores `fields` under "
             "`key`, and "
             "`delete` removes `key`, both when the run succeeds. `get` merges what was put into the rows.",
         .defaultValue = "lookup",
         .choices = {"lookup", "put", "get", "delete"},
         .choiceLabels = {"Keep a Lookup's answers", "Put", "Get", "Delete"}},
        {.key = "store",
         .label = "Store",
         .help = "The name under which the values are kept. Flows share a store by its name.",
         .required = true},
        onlyIn({"put", "get", "delete"},
               {.key = "key",
                .kind = SettingKind::Expression,
                .label = "Key",
                .help = "An expression over the row. Dates, bools and whole numbers go by value.",
                .required = true}),
        onlyIn({"put", "get"},
               fieldsSetting("store", "The columns to store or to get. By default, all of them.")),
        onlyIn({"get"}, mergePolicySetting({"spread", "preserveRow", "refuse"}, "As in Lookup.")),
        onlyIn({"lookup", "put", "get"}, {.key = "ttlMs",
                                          .kind = SettingKind::Integer,
                                          .label = "Time to live (ms)",
                                          .help = "How long a value holds: by default for ever, and a day in "
                                                  "the mode `lookup`. For `get`, the oldest value to accept.",
                                          .minimum = 0,
                                          .maximum = longestTtlMs}),
        onlyIn({"lookup"},
               {.key = "negativeTtlMs",
                .kind = SettingKind::Integer,
                .label = "For a miss (ms)",
                .help = "How long a miss holds: by default an hour, or `ttlMs` if that is shorter.",
                .advanced = true,
                .minimum = 0,
                .maximum = longestTtlMs}),
        {.key = "path",
         .kind = SettingKind::OutputFile,
         .label = "File",
         .help = "The SQLite file of the store. By default `cache.db` in the state folder.",
         .advanced = true}};
}

}

NodeType cacheNode() {
    const Setting::Condition withRows = inModes({"put", "get", "delete"});
    return {
        .type = "cache",
        .title = "Cache",
        .category = "Enrich",
        .summary = "Keeps values across runs: a Lookup's answers, or columns under a key.",
        .inputs = {{.name = "in", .help = "The rows.", .onlyWhen = withRows}},
        .outputs = {{.name = "out",
                     .help = "The rows; for `get`, those that were found, with their fields.",
                     .onlyWhen = withRows},
                    {.name = "miss", .help = "The rows that were not found.", .onlyWhen = inModes({"get"})},
                    {.name = "store",
                     .help = "Wire it to a Lookup's `cache`.",
                     .kind = PortKind::Service,
                     .onlyWhen = inModes({"lookup"})}},
        .settings = cacheSettings(),
        .bind = bindCache,
        .traits =
            traitsOf(NotDistributable{"a cache store is a file of one machine, which tasks cannot share"}),
        .keywords = {"remember", "memoize", "key value store"}};
}

}
