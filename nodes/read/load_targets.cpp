#include "nodes/read/load_targets.h"

#include "nodes/cache/cache_file.h"
#include "runtime/plan/flow_resources.h"

#include <QByteArray>

namespace rowflow {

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

std::vector<LoadTarget> loadTargetsOf(const Plan& plan, size_t source) {
    std::vector<LoadTarget> targets;
    std::vector<bool> getsRows(plan.nodes.size());
    getsRows[source] = true;
    for (size_t index = source + 1; index < plan.nodes.size(); ++index) {
        const PlannedNode& node = plan.nodes[index];
        getsRows[index] = std::ranges::any_of(node.inputWires, [&](size_t input) {
            const Wire& wire = plan.wires[input];
            return getsRows[wire.from] &&
                   plan.nodes[wire.from].type->outputs[wire.fromPort].kind == PortKind::Rows;
        });
        const Json& settings = node.settings;
        if (!getsRows[index] || node.writes.empty() || settings["table"].text().empty())
            continue;
        LoadTarget target{.connection =
                              plan.resources->connections.resolve(settings["connectionId"].text()).connection,
                          .table = {settings["schema"].text(), settings["table"].text()},
                          .upserts = settings["mode"].text() == "upsert",
                          .writer = node.title()};
        const Account login = target.connection->login(target.table.schema, target.table.table);
        const std::string hash =
            CacheFile::scopeOf(Json::array({target.connection->resource(), login.database, login.schema}));
        target.database = QByteArray::fromStdString(hash).left(6).toHex().toStdString();
        targets.push_back(std::move(target));
    }
    return targets;
}

}
