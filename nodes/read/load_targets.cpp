#include "nodes/read/load_targets.h"

#include "nodes/column_origin.h"
#include "nodes/enrich/cache/cache_file.h"
#include "nodes/traits/find_trait.h"
#include "nodes/traits/sources.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/text/ascii.h"

#include <QByteArray>

namespace rowflow {

namespace {

std::string bareName(const std::string& table) {
    return table.substr(table.rfind('.') + 1);
}

/// For each node, whether it gets the source's rows, and not just errors or events.
std::vector<bool> receiversOf(const Plan& plan, size_t source) {
    std::vector<bool> getsRows(plan.nodes.size());
    getsRows[source] = true;
    for (size_t index = source + 1; index < plan.nodes.size(); ++index) {
        getsRows[index] = std::ranges::any_of(plan.nodes[index].inputWires, [&](size_t input) {
            const Wire& wire = plan.wires[input];
            return getsRows[wire.from] &&
                   plan.nodes[wire.from].type->outputs[wire.fromPort].kind == PortKind::Rows;
        });
    }
    return getsRows;
}

/// For a node that binds later. A setting that waits for a parameter stays as it is written.
Json settingsSoFar(const PlannedNode& node) {
    Json settings = Json::object();
    for (const char* key : {"connectionId", "schema", "table", "mode"}) {
        try {
            settings.set(key, node.resources->references.expand(node.config[key].text()));
        } catch (const FlowError&) {
            settings.set(key, node.config[key]);
        }
    }
    return settings;
}

std::vector<size_t> keysFrom(const Plan& plan, size_t source, size_t writer) {
    std::vector<size_t> columns;
    const PlannedNode& node = plan.nodes[writer];
    // The columns of a node that binds later are not known, so their names must do.
    for (const Json& name : node.awaitsStage ? node.config["keys"].items() : std::vector<Json>()) {
        if (const std::optional<size_t> column =
                findColumn(plan.nodes[source].outputs.front().schema.value_or(Schema()), name.text()))
            columns.push_back(*column);
    }
    const auto* keys = findTrait<UpsertKeys>(node);
    for (const size_t key : keys ? keys->columns : std::vector<size_t>()) {
        if (const auto origin = originOfInput(plan, writer, key); origin && origin->node == source)
            columns.push_back(origin->column);
    }
    return columns;
}

}

bool LoadTarget::isMissing() const {
    if (std::error_code error; !file.empty() && !std::filesystem::exists(file, error) && !error)
        return true;
    try {
        connection->open(table);
        return false;
    } catch (const FlowError&) {
        // So is a table refused that the user may only write.
        const std::string name = bareName(table.table);
        const std::string schema = connection->login(table.schema, table.table).schema;
        return std::ranges::none_of(connection->tables(), [&](const std::string& listed) {
            return equalIgnoringAsciiCase(listed, fmt::format("{}.{}", schema, name)) ||
                   (table.schema.empty() && equalIgnoringAsciiCase(listed, table.table)) ||
                   (equalIgnoringAsciiCase(listed, name) && connection->login("", name).schema == schema);
        });
    } catch (const RunError&) {
        return false;
    }
}

bool LoadTarget::mayBeRenamed(const std::string& earlierId, const RunContext& run) const {
    const size_t nameStart = id.find('/') + 1;
    if (!earlierId.starts_with(id.substr(0, nameStart)))
        return false;
    LoadTarget earlier = *this;
    earlier.table.table =
        table.table.substr(0, table.table.rfind('.') + 1) +
        QByteArray::fromPercentEncoding(QByteArray::fromStdString(earlierId.substr(nameStart))).toStdString();
    return holdsRows(run) && earlier.isMissing();
}

bool LoadTarget::holdsRows(const RunContext& run) const {
    try {
        const TablePtr opened = connection->open(table);
        const std::unique_ptr<Scan> scan = opened->scan({}, run);
        const Scan::Task first = scan->next();
        return first && first().rows.rows > 0;
    } catch (const Error&) {
        return false;
    }
}

bool onlyUpserts(const Plan& plan, size_t source, const std::vector<LoadTarget>& targets) {
    const std::vector<bool> getsRows = receiversOf(plan, source);
    ptrdiff_t sinks = 0;
    for (size_t index = 0; index < getsRows.size(); ++index) {
        const PlannedNode& node = plan.nodes[index];
        if (getsRows[index] && node.bound && node.bound->properties.givesTotals)
            return false;
        sinks += getsRows[index] && node.type->role == Role::Sink ? 1 : 0;
    }
    return sinks > 0 && sinks == std::ranges::count(targets, true, &LoadTarget::upserts);
}

std::vector<LoadTarget> loadTargetsOf(const Plan& plan, size_t source) {
    std::vector<LoadTarget> targets;
    const std::vector<bool> getsRows = receiversOf(plan, source);
    for (size_t index = source + 1; index < plan.nodes.size(); ++index) {
        const PlannedNode& node = plan.nodes[index];
        const bool isLateSink =
            node.awaitsStage && node.type->role == Role::Sink && node.config.has("connectionId");
        const Json settings = isLateSink && getsRows[index] ? settingsSoFar(node) : node.settings;
        if (!getsRows[index] || (node.writes.empty() && !isLateSink) || settings["table"].text().empty())
            continue;
        const ResolvedConnection& resolved =
            node.resources->connections.resolve(settings["connectionId"].text());
        LoadTarget target{
            .connection = resolved.connection,
            .table = {settings["schema"].text(), settings["table"].text()},
            .upserts = settings["mode"].text() == "upsert" || settings["mode"].text() == "update",
            .writer = node.title(),
            .file = resolved.settings["path"].text().empty() ? "" : resolved.connection->resource(),
            .sourceKeys = keysFrom(plan, source, index)};
        const Account login = target.connection->login(target.table.schema, target.table.table);
        const std::string hash =
            CacheFile::scopeOf(Json::array({target.connection->resource(), login.database, login.schema}));
        const std::string name = lowerAscii(bareName(plan.references->redact(target.table.table)));
        target.id = (QByteArray::fromStdString(hash).left(6).toHex() + '/' +
                     QByteArray::fromStdString(name).toPercentEncoding())
                        .toStdString();
        targets.push_back(std::move(target));
    }
    return targets;
}

}
