#include "app/serve/module/lookup_spec.h"

#include "app/serve/module/load_scheduler.h"
#include "expressions/syntax/syntax.h"
#include "nodes/named_lookups/lookup_folder.h"
#include "nodes/named_lookups/served_tier.h"
#include "nodes/named_lookups/table_lookup.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <QByteArray>
#include <QRegularExpression>

namespace rowflow {
namespace {

/// The settings with every "${" written so that it stands for itself.
Json withoutReferences(const Settings& declared, Json config) {
    for (auto& [key, value] : config.members()) {
        const auto setting = std::ranges::find(declared, key, &Setting::key);
        if (setting == declared.end() || setting->kind == SettingKind::Sql)
            continue;
        const auto escape = [](Json& text) {
            if (text.isString())
                text = literalSetting(text.text());
        };
        escape(value);
        std::ranges::for_each(value.items(), escape);
        if (value.isObject())
            value = withoutReferences(setting->parts, value);
    }
    return config;
}

/// A path that climbs out of the connection's base URL, which would still get its credentials.
bool leavesBase(const std::string& path) {
    static const QRegularExpression dots(R"((^|[/\\])\.\.($|[/\\;]))");
    const QByteArray encoded = QByteArray::fromStdString(path.substr(0, path.find('?')));
    return dots.match(QString::fromUtf8(QByteArray::fromPercentEncoding(encoded))).hasMatch();
}

/// A database's own tables, which hold its accounts, settings and files.
bool isSystemTable(const Json& settings) {
    static const QRegularExpression system(
        R"(^((pg_\w+|information_schema|performance_schema|mysql|sys)\.|pg_|sqlite_))",
        QRegularExpression::CaseInsensitiveOption | QRegularExpression::UseUnicodePropertiesOption);
    const std::string& schema = settings["schema"].text();
    return system
        .match(QString::fromStdString((schema.empty() ? "" : schema + '.') + settings["table"].text()))
        .hasMatch();
}

/// The loads of a web service share its requests, and those that stall must leave some for the others.
Environment withRequestForEachLoad(Environment environment, const Registry& registry) {
    for (auto& [id, connection] : environment.connections.members()) {
        if (registry.kindOfConnection(connection) == ConnectionKind::WebService &&
            !connection.has("concurrency"))
            connection.set("concurrency", LoadScheduler::mostLoadsOfSource);
    }
    return environment;
}

ServedEntries entriesOf(const LookupMap& map, const std::string& version) {
    constexpr size_t mostMegabytes = 1000;
    const auto json = std::make_shared<const StoredText>(map.toJson());
    if (json->text.size() > mostMegabytes << 20)
        throw RunError("its keys and values take more than {} MB. Use a Lookup node for such a table.",
                       mostMegabytes);
    return {json, map.entries().rows, map.isInjective(), millisecondsNow(), version};
}

}

StoredText::StoredText(std::string content) : text(std::move(content)), digest(contentDigest(text)) {}

LookupSpec::LookupSpec(const Json& spec, const Registry& registry)
    : registry_(registry), version_(spec["version"].text()), json_(spec.compact()) {
    constexpr size_t longestVersion = 255;
    const Json& factory = spec["lookupExtractorFactory"];
    if (version_.empty() || version_.size() > longestVersion || !factory.isObject())
        throw FlowError("it needs a \"version\" of up to {} bytes and a \"lookupExtractorFactory\", as in "
                        "{{\"version\": \"v1\", \"lookupExtractorFactory\": {{\"type\": \"map\", \"map\": "
                        "{{\"FR\": \"France\"}}}}}}.",
                        longestVersion);
    checkKeys(spec, {});
    checkKeys(factory, {});
    const std::string& type = factory["type"].text();
    if (type == "map") {
        // Druid calls it "isOneToOne" here, and ignores settings that it does not know.
        const bool injective =
            factory["injective"].text() == "true" || factory["isOneToOne"].text() == "true";
        map_ = inSetting("map", [&] { return entriesOf(*lookupMapOf(factory["map"], injective), version_); });
    } else if (type == "table") {
        const Settings& declared = registry.lookupType(type).settings;
        Json config = withoutReferences(declared, factory);
        config.remove("type");
        References none(Json::object(), {.trusted = false});
        table_ = resolveSettings(declared, config, none, {});
    } else {
        throw FlowError(
            "the type {} is not served. Use \"map\", or \"table\" with the \"connectionId\" of one "
            "of the server's connections.",
            inQuotes(type));
    }
}

void LookupSpec::checkAgainst(const ServeOptions& options) const {
    if (!isTable())
        return;
    const Json& connections = options.environment.connections;
    const std::string& id = connectionId();
    if (!connections.has(id)) {
        std::vector<std::string> known;
        for (const Json::Member& connection : connections.members())
            known.push_back(connection.key);
        throw FlowError("the server's --connections file has no connection {}. {}", inQuotes(id),
                        suggestName(id, known));
    }
    if (registry_.kindOfConnection(connections[id]) == ConnectionKind::WebService) {
        if (leavesBase(table_["table"].text()))
            throw SettingError("table", "the path must stay under the connection's base URL. Remove \"..\".");
    } else if (!options.allowsSql && !table_["query"].text().empty()) {
        throw SettingError("query", "the server sends no posted SQL unless it is started with --allow-sql. "
                                    "Make a view, and give it as the \"table\".");
    } else if (!options.allowsSql && isSystemTable(table_)) {
        throw SettingError("table", "a database's own tables are not served without --allow-sql.");
    }
    try {
        if (!options.allowsSql && !table_["filter"].text().empty())
            parseExpression(table_["filter"].text());
    } catch (const ExpressionError& error) {
        throw SettingError("filter",
                           fmt::format("without --allow-sql it is an expression, not SQL. {}", error.what()));
    }
}

ServedEntries LookupSpec::load(const ServeOptions& options) const {
    if (!isTable())
        return map_;
    // The server may have been started again since, with other options.
    checkAgainst(options);
    // Made afresh, so that a file which was replaced, or a secret which was changed, is read again.
    FlowResources resources({}, registry_, withRequestForEachLoad(options.environment, registry_));
    try {
        const int64_t startMs = millisecondsNow();
        const NamedLookup lookup =
            loadTableLookup(table_, resources, options.allowsSql ? SqlUse::Allowed : SqlUse::Refused);
        ServedEntries entries = entriesOf(*lookup.map, version_);
        entries.tookMs = entries.loadedMs - startMs;
        for (const std::string& warning : lookup.warnings)
            entries.warnings.push_back(resources.references.redact(warning));
        return entries;
    } catch (const std::exception& error) {
        throw RunError("{}", resources.references.redact(error.what()));
    }
}

}
