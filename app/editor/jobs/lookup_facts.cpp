#include "app/editor/jobs/lookup_facts.h"

#include "app/editor/model/wording.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/plan/flow_resources.h"

namespace rowflow {

NodeFacts learnAboutLookup(const LookupQuestion& question) {
    NodeFacts facts;
    const Json& config = question.flow.lookups[question.name];
    try {
        FlowResources resources(question.flow, *question.registry, question.environment);
        const auto expanded = [&](const char* key) {
            return resources.references.expand(config[key].text());
        };
        const Connection& connection = *resources.connections.resolve(expanded("connectionId")).connection;
        facts.tables = connection.tables();
        const TableRequest request{expanded("schema"), expanded("table"), config["query"].text(),
                                   config["parameters"].items()};
        if (connection.hasCatalogue())
            facts.scopes["table"].schema = connection.open(request)->schema();
    } catch (const Error&) {
        // Loading it reports the same fault.
    }
    return facts;
}

ShownRowsPtr entriesOfLookup(const LookupQuestion& question, const LatestJob::Ticket& ticket) {
    FlowDocument flow = question.flow;
    const std::string connection =
        freeName("lookups", "", [&](const std::string& id) { return flow.connections.has(id); });
    flow.connections.set(connection, Json::object({{"type", "lookups"}}));
    const std::string table = literalSetting(question.name);
    flow.nodes = {
        {"entries", "readSql", {}, {}, Json::object({{"connectionId", connection}, {"table", table}})}};
    flow.edges.clear();
    const Plan plan = bindFlow(flow, *question.registry, question.environment);
    try {
        const NamedLookup lookup = plan.lookups->get(question.name);
        const PortName tap{"entries", "out"};
        const auto rows = std::make_shared<ShownRows>(*rowsAt(plan, tap, ticket));
        rows->caption = counted(lookup.map->entries().rows, "key") + " from " + toQt(lookup.origin);
        return rows;
    } catch (const Error& error) {
        return noRows(capitalised(toQt(error.what())));
    }
}

std::vector<std::string> lookupNamesOf(const LookupQuestion& question) {
    const FlowResources resources(question.flow, *question.registry, question.environment);
    try {
        return resources.lookups.names();
    } catch (const Error& error) {
        throw Error("{}", resources.references.redact(error.what()));
    }
}

}
