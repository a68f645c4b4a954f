#include "nodes/enrich/lookup/lookup_table.h"

#include "algorithms/similarity/similar_key.h"
#include "nodes/enrich/lookup/similar/bind_similar.h"
#include "nodes/table_settings.h"

#include <algorithm>

namespace rowflow {
namespace {

bool isNullTest(const Json& key) {
    return key["operator"].text().starts_with("IS ");
}

ExpressionPtr compileProbe(const LookupSetup& setup, size_t index, const char* member) {
    const std::string place = fmt::format("keys[{}].{}", index, member);
    const std::string& text = setup.settings["keys"].items()[index][member].text();
    if (text.empty())
        throw SettingError(place, "it needs a value: a column of the row, or an expression over it.");
    return compileSetting(setup.expressions, place, text, setup.input);
}

/// Leaves out those of `keys` that are not set, so that the answers in a store outlast the coming of a
/// setting.
Json withoutUnset(Json settings, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        if (settings[key].isNull() || settings[key] == Json(false))
            settings.remove(key);
    }
    return settings;
}

class TableBinder {
public:
    TableBinder(const LookupSetup& setup, const LookupTarget& target)
        : setup_(setup), settings_(setup.settings), keys_(settings_["keys"].items()), target_(target),
          connection_(*target.connection.connection), request_(tableRequestOf(settings_)) {
        request_.schema = target.schema;
        request_.table = target.table;
    }

    std::shared_ptr<const LookupTable> bind(const OnTableOpened& onOpened) {
        if (connection_.hasCatalogue())
            openInCatalogue();
        else
            openByPaths();
        if (onOpened)
            onOpened(*table_, own_);
        const KeyMatcher matcher(bindKeys());
        auto bound = std::make_shared<LookupTable>(LookupTable{
            .table = table_,
            .columns = own_,
            .matcher = matcher,
            .equalMatcher = matcher.withEqualPartsOnly(),
            .nullTests = nullTests_,
            .chooser = MatchChooser(setup_.expressions, settings_, all_, fieldColumns(),
                                    table_->hasOwnOrder(), matcher.equalParts() < matcher.parts().size()),
            .similarParts = static_cast<size_t>(std::ranges::count_if(keys_, isSimilarKey)),
            .isLocal = target_.isLocal,
            .explanation = table_->decisions()});
        chooseFetching(*bound);
        choosePreloading(*bound);
        collectColumns(*bound);
        identify(*bound);
        std::ranges::copy(bound->comparisons(), std::back_inserter(bound->explanation));
        return bound;
    }

private:
    void openInCatalogue() {
        std::vector<size_t> onServer;
        for (size_t index = 0; index < keys_.size(); ++index) {
            if (keys_[index]["column"].text().empty())
                throw SettingError(fmt::format("keys[{}].column", index),
                                   "it needs a value: a column of the table, or an expression over it.");
            if (keys_[index]["evaluateOnServer"].isTrue()) {
                onServer.push_back(index);
                request_.computed.push_back(keys_[index]["column"].text());
            }
        }
        table_ = openTable(connection_, request_);
        all_ = table_->schema();
        own_.assign(all_.begin(), all_.end() - std::ssize(onServer));
        for (size_t extra = 0; extra < onServer.size(); ++extra)
            giveKeyItsColumn(onServer[extra], own_.size() + extra);
    }

    void openByPaths() {
        if (!target_.fields || target_.fields->empty())
            throw SettingError(
                "fields",
                "an API has no list of columns. Name the paths to fetch, such as \"profile.name\".");
        for (size_t index = 0; index < keys_.size(); ++index) {
            if (isSimilarKey(keys_[index]))
                throw SettingError(fmt::format("keys[{}].operator", index),
                                   "similar keys need all names, and an API cannot list them. Read them with "
                                   "Read HTTP, and wire that to \"reference\".");
            if (keys_[index]["operator"].text() != "=")
                throw SettingError(
                    fmt::format("keys[{}].operator", index),
                    "an API can be asked only for equal keys. Use \"=\", and filter afterwards.");
            request_.paths.push_back(keys_[index]["column"].text());
        }
        request_.keyParts = keys_.size();
        request_.settings = settings_;
        for (const std::string& path : *target_.fields) {
            if (std::ranges::count(own_, path, &Field::name) == 0) {
                own_.push_back({path});
                request_.paths.push_back(path);
            }
        }
        table_ = connection_.open(request_);
        for (size_t field = 0; field < own_.size(); ++field)
            own_[field].type = table_->schema()[keys_.size() + field].type;
        all_ = Schema(keys_.size());
        all_.insert(all_.end(), own_.begin(), own_.end());
        for (size_t index = 0; index < keys_.size(); ++index)
            giveKeyItsColumn(index, index);
    }

    /// For a column that only one key means, and no name of the user's can reach.
    void giveKeyItsColumn(size_t key, size_t column) {
        all_[column].name = fmt::format("\nkey {}", key);
        keyColumnNames_[key] = all_[column].name;
    }

    std::vector<size_t> fieldColumns() const {
        const size_t first = connection_.hasCatalogue() ? 0 : keys_.size();
        std::vector<size_t> columns;
        for (size_t index = 0; index < (target_.fields ? target_.fields->size() : own_.size()); ++index) {
            columns.push_back(!target_.fields
                                  ? index
                                  : first + inSetting(fmt::format("fields[{}].column", index), [&] {
                                        return requireColumn(own_, (*target_.fields)[index], table_->title());
                                    }));
        }
        return columns;
    }

    std::vector<KeyPart> bindKeys() {
        std::vector<KeyPart> parts;
        std::vector<KeyPart> similar;
        for (size_t index = 0; index < keys_.size(); ++index) {
            const Json& key = keys_[index];
            const std::string& op = key["operator"].text();
            const std::string place = fmt::format("keys[{}].column", index);
            const auto special = keyColumnNames_.find(index);
            const ExpressionPtr column =
                special == keyColumnNames_.end()
                    ? compileSetting(setup_.expressions, place, key["column"].text(), own_)
                    : compileSetting(setup_.expressions, place, quoteName(special->second), all_);
            const auto addPart = [&](const char* member, std::string_view name) {
                const std::string shown =
                    key["column"].text().empty() ? "the request's key" : key["column"].text();
                parts.push_back({compileProbe(setup_, index, member), column, key[member].text(), shown,
                                 static_cast<KeyOperator>(std::ranges::find(keyOperatorNames, name) -
                                                          std::begin(keyOperatorNames))});
                checkZones(parts.back(), place);
            };
            if (isNullTest(key))
                nullTests_.push_back({column, op == "IS NULL"});
            else if (isSimilarKey(key))
                similar.push_back(asSimilarPart({compileProbe(setup_, index, "expression"), column,
                                                 key["expression"].text(), key["column"].text()}));
            else
                addPart("expression", op == "BETWEEN" ? ">=" : op);
            if (op == "BETWEEN")
                addPart("upper", "<=");
        }
        const auto conditions = std::stable_partition(
            parts.begin(), parts.end(), [](const KeyPart& part) { return part.op == KeyOperator::Equal; });
        parts.insert(conditions, similar.begin(), similar.end());
        return parts;
    }

    static void checkZones(const KeyPart& part, const std::string& place) {
        const Type probe = part.probe->type().type;
        const Type target = part.target->type().type;
        if (part.op != KeyOperator::Like && isTime(probe) && isTime(target) &&
            (probe == Type::Instant) != (target == Type::Instant)) {
            throw SettingError(
                place,
                fmt::format("{} is of type {} and {} of type {}, and only one of them has a time zone. "
                            "Convert one with AT TIME ZONE.",
                            part.targetText, typeName(target), part.probeText, typeName(probe)));
        }
    }

    void chooseFetching(LookupTable& bound) const {
        const std::string title = table_->title();
        const std::string& strategy = settings_["strategy"].text();
        if (!table_->canScan() && (strategy == "preload" || settings_["bloomFilter"].isTrue()))
            throw SettingError(strategy == "preload" ? "strategy" : "bloomFilter",
                               "it needs all keys, and an API cannot list them. Remove it.");
        std::string obstacle = bound.similarParts > 0 ? "similar keys are sought among all its rows"
                               : bound.equalMatcher.parts().empty() ? "no key is an equal one"
                                                                    : "";
        for (const KeyPart& part : bound.equalMatcher.parts()) {
            const std::optional<size_t> column = part.target->plainColumn();
            if (column && table_->canFetchBy(*column))
                bound.keyColumns.push_back(*column);
            else if (obstacle.empty())
                obstacle = fmt::format("it cannot be asked for {} by key", part.targetText);
        }
        if (!obstacle.empty()) {
            bound.keyColumns.clear();
            bound.explanation.push_back(fmt::format("scans {} once into memory, since {}", title, obstacle));
        } else if (strategy == "preload" && settings_["preloadFilter"].text().empty()) {
            bound.explanation.push_back(fmt::format("loads {} into memory", title));
        } else {
            const bool oneByOne =
                strategy == "perKey" || table_->mostKeysPerFetch(bound.keyColumns.size()) == 1;
            bound.explanation.push_back(fmt::format(
                "asks {} for {}{}", title, oneByOne ? "one key at a time" : "batches of keys",
                strategy == "auto" && table_->canScan() ? ", and loads it once that is cheaper" : ""));
            if (table_->concurrency() == 0 && !table_->isIndexedBy(bound.keyColumns))
                bound.explanation.emplace_back(
                    "no index starts with a key column, so each request searches the whole table");
        }
    }

    void choosePreloading(LookupTable& bound) const {
        TableRequest filtered = request_;
        filtered.filter = settings_["preloadFilter"].text();
        if (filtered.filter.empty())
            return;
        if (bound.keyColumns.empty() || bound.hasRanges() || !table_->canScan() ||
            !settings_["cacheWithinRun"].isTrue()) {
            bound.explanation.emplace_back("\"preloadFilter\" has no effect: it needs equal keys that can be "
                                           "asked for, and \"cacheWithinRun\"");
            return;
        }
        std::ranges::copy(settings_["preloadParameters"].items(), std::back_inserter(filtered.parameters));
        try {
            bound.preloaded = connection_.open(filtered);
        } catch (const FlowError& error) {
            throw SettingError("preloadFilter", error.message());
        }
        bound.explanation.push_back("first fetches the keys of the rows where " + filtered.filter);
    }

    static void collectColumns(LookupTable& bound) {
        std::set<size_t> columns(bound.chooser.storedColumns().begin(), bound.chooser.storedColumns().end());
        for (const KeyPart& part : bound.matcher.parts())
            std::ranges::copy(part.target->columnsUsed(), std::inserter(columns, columns.end()));
        for (const LookupTable::NullTest& test : bound.nullTests)
            std::ranges::copy(test.column->columnsUsed(), std::inserter(columns, columns.end()));
        bound.columnsRead.assign(columns.begin(), columns.end());
    }

    /// By everything that shapes an answer. What happens to it afterwards, and how it is fetched, does not.
    void identify(LookupTable& bound) const {
        Json connection =
            withoutUnset(target_.connection.settings, {"errorsAreData", "clientCertificate", "clientKey"});
        // A relative path means another file from another folder.
        if (connection.has("path"))
            connection.set("path", connection_.resource());
        Json shape = Json::array({connection, target_.schema, target_.table});
        for (const char* key : {"query", "parameters", "onMultiple", "orderBy", "path", "method", "body",
                                "encodeKey", "keysAsNumbers", "recordPath"})
            shape.items().push_back(settings_[key]);
        shape.items().push_back(withoutUnset(settings_["paging"], {"ignoreTotal"}));
        // An API gives a string with its quotes where it is to be read as JSON.
        for (const Json& field : settings_["fields"].items()) {
            if (!connection_.hasCatalogue() && field["type"].text() == "json")
                shape.items().push_back(field["column"]);
        }
        for (const Json& key : keys_)
            shape.items().push_back(Json::array({key["column"], key["operator"], key["evaluateOnServer"]}));
        bool usesContext =
            bound.chooser.usesContext() || target_.connection.kind == ConnectionKind::NamedLookups;
        for (size_t index = 0; index < bound.matcher.parts().size(); ++index) {
            shape.items().emplace_back(bound.matcher.comparison(index));
            usesContext = usesContext || bound.matcher.parts()[index].target->usesContext();
        }
        for (const LookupTable::NullTest& test : nullTests_)
            usesContext = usesContext || test.column->usesContext();
        // An answer that may rest on the clock, a parameter or a named lookup holds only for this plan.
        if (usesContext)
            shape.items().emplace_back(setup_.expressions.now.micros);

        StoredLayout layout{{}, bound.matcher.parts().size()};
        for (const size_t column : fieldColumns())
            layout.columns.push_back(all_[column]);
        bound.identity = {setup_.store.value_or(AnswerStore()), shape, layout, !connection_.hasCatalogue()};
    }

    const LookupSetup& setup_;
    const Json& settings_;
    const std::vector<Json>& keys_;
    const LookupTarget& target_;
    const Connection& connection_;
    TableRequest request_;
    TablePtr table_;
    /// The table's columns as expressions see them, with and without those that stand for keys.
    Schema all_;
    Schema own_;
    std::map<size_t, std::string> keyColumnNames_;
    std::vector<LookupTable::NullTest> nullTests_;
};

}

std::vector<std::string> LookupTable::comparisons() const {
    std::vector<std::string> lines = matcher.explanation();
    for (size_t part = matcher.equalParts() - similarParts; part < matcher.equalParts(); ++part)
        lines[part] = fmt::format("compares {} with {} by similarity", matcher.parts()[part].targetText,
                                  matcher.parts()[part].probeText);
    return lines;
}

KeyPart asSimilarPart(KeyPart part) {
    part.probe = asSimilarKey(part.probe, part.probeText);
    part.target = asSimilarKey(part.target, part.targetText);
    return part;
}

std::shared_ptr<const LookupTable> bindLookupTable(const LookupSetup& setup, const LookupTarget& target,
                                                   const OnTableOpened& onOpened) {
    return TableBinder(setup, target).bind(onOpened);
}

std::vector<ExpressionPtr> bindProbes(const LookupSetup& setup) {
    std::vector<ExpressionPtr> probes;
    const std::vector<Json>& keys = setup.settings["keys"].items();
    for (size_t index = 0; index < keys.size(); ++index) {
        if (!isNullTest(keys[index]))
            probes.push_back(compileProbe(setup, index, "expression"));
        if (!keys[index]["upper"].isNull())
            probes.push_back(compileProbe(setup, index, "upper"));
    }
    return probes;
}

}
