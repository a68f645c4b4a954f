#include "runtime/plan/bind_context.h"

#include "runtime/diagnostics/check.h"
#include "runtime/plan/binding_pause.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/plan.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <set>

namespace rowflow {

BindContext::BindContext(Plan& plan, PlannedNode& node, FlowResources& resources)
    : resources(resources), registry(resources.registry), connections(resources.connections),
      now(resources.now), plan_(plan), node_(node) {}

const Json& BindContext::settings() const {
    return node_.settings;
}

const References& BindContext::references() const {
    return node_.references ? *node_.references : resources.references;
}

const Schema& BindContext::input(const std::string& port) const {
    return node_.scopes.at(port);
}

void BindContext::offerColumns(const std::string& scope, Schema schema) {
    node_.scopes[scope] = std::move(schema);
}

void BindContext::explain(std::string line) {
    node_.explanation.push_back(std::move(line));
}

void BindContext::remark(std::string phrase) {
    node_.remarks.push_back(std::move(phrase));
}

void BindContext::warn(std::string sentence) {
    node_.warnings.push_back(std::move(sentence));
}

void BindContext::overwrites(std::string column) {
    node_.overwritten.push_back(std::move(column));
}

void BindContext::reads(std::string resource) {
    node_.reads.push_back(std::move(resource));
}

void BindContext::writes(std::string resource) {
    node_.writes.push_back(std::move(resource));
}

void BindContext::readsTable(TableUse table) {
    node_.tablesRead.push_back(std::move(table));
}

void BindContext::changesTable(TableUse table) {
    node_.tablesWritten.push_back(std::move(table));
}

void BindContext::awaitWriters(const std::vector<size_t>& writers) {
    std::ranges::copy_if(writers, std::back_inserter(node_.awaitedWriters),
                         [this](size_t writer) { return !plan_.nodes[writer].hasFinished; });
    node_.awaitsStage = !node_.awaitedWriters.empty();
    if (node_.awaitsStage)
        throw BindingPause();
}

void BindContext::awaitsRun() {
    node_.awaitsRun = !plan_.run;
}

void BindContext::skip(std::string phrase) {
    node_.remarks.push_back(std::move(phrase));
    node_.isSkipped = true;
    throw BindingPause();
}

size_t BindContext::position() const {
    return &node_ - plan_.nodes.data();
}

bool BindContext::onStream() const {
    return node_.onStream;
}

void BindContext::setParameter(const std::string& name, std::string value) {
    node_.parameters[{node_.scope, name}] = std::move(value);
}

PlannedPort& BindContext::outputNamed(std::string_view port) const {
    const std::optional<size_t> index = findPort(node_.type->outputs, port);
    if (!index)
        throw std::logic_error(fmt::format("the node type declares no output \"{}\"", port));
    return node_.outputs[*index];
}

const Json& BindContext::operator[](std::string_view key) const {
    const bool settingIsDeclared = std::ranges::count(node_.type->settings, key, &Setting::key) > 0;
    ROWFLOW_CHECK(settingIsDeclared || isForeign_);
    return node_.settings[key];
}

std::vector<Schema> BindContext::inputs(std::string_view port) const {
    std::vector<Schema> schemas;
    for (const size_t index : node_.inputWires) {
        const Wire& wire = plan_.wires[index];
        if (node_.type->inputs[wire.toPort].name == port)
            schemas.push_back(plan_.nodes[wire.from].outputs[wire.fromPort].schema.value_or(Schema()));
    }
    return schemas;
}

std::any BindContext::service(std::string_view port) const {
    for (const size_t index : node_.inputWires) {
        const Wire& wire = plan_.wires[index];
        if (node_.type->inputs[wire.toPort].name == port)
            return plan_.nodes[wire.from].outputs[wire.fromPort].service;
    }
    return {};
}

bool BindContext::isWired(std::string_view outputPort) const {
    const bool wired = !outputNamed(outputPort).wires.empty();
    dependencies_.facts.push_back(Json::array({outputPort, wired}));
    return wired;
}

void BindContext::setOutput(std::string_view port, Schema schema) {
    std::set<std::string_view> names;
    for (const Field& field : schema) {
        if (!names.insert(field.name).second)
            throw FlowError("two columns would be named {}. Rename one.", inQuotes(field.name));
    }
    outputNamed(port).schema = std::move(schema);
}

void BindContext::lend(std::string_view port, std::any service) {
    outputNamed(port).service = std::move(service);
}

void BindContext::setErrorColumns(const Schema& schema) {
    // In rows that already came from an error port, it is the older three columns that get a number.
    std::vector<std::string> names{"error_node", "error_code", "error_message"};
    const size_t added = names.size();
    for (const Field& field : schema)
        names.push_back(field.name);
    makeNamesUnique(names);
    Schema columns;
    for (size_t i = 0; i < schema.size(); ++i)
        columns.push_back({names[added + i], schema[i].type});
    for (size_t i = 0; i < added; ++i)
        columns.push_back({names[i], {Type::Text}});
    outputNamed("error").schema = std::move(columns);
}

void BindContext::claim(const std::string& resource, std::string_view shownAs) {
    for (const PlannedNode& other : plan_.nodes) {
        if (std::ranges::count(other.claims, resource) > 0)
            throw FlowError("{} is already used by {}. Give each node its own.", shownAs, other.title());
    }
    node_.claims.push_back(resource);
}

void BindContext::givesStream() {
    if (plan_.run)
        throw FlowError(
            "a stream must be known before the run starts, so it cannot wait for parameters or run for "
            "each row. Give it a flow of its own.");
    if (const std::optional<size_t> other = plan_.streamSource())
        throw FlowError("a flow can have only one stream, and {} is one. Give each its own flow.",
                        plan_.nodes[*other].title());
    node_.onStream = true;
    node_.explanation.emplace_back("is a stream, which runs until it is stopped");
}

const Json* BindContext::learnsFromRows() {
    ROWFLOW_CHECK(!node_.inputWires.empty());
    needsEnd("it must see them all before the nodes after it are known. Take the stream out of its input.");
    if (node_.phase > 0)
        throw FlowError(
            "it cannot follow a \"notify\" port, since the nodes after it must be known before the "
            "run commits. Move it to a flow of its own.");
    node_.endsStage = !node_.learned;
    return node_.learned ? &*node_.learned : nullptr;
}

void BindContext::readsFiles(const std::optional<Fingerprint>& stamps) {
    dependencies_.hasFileStamps = stamps.has_value();
    if (stamps)
        dependencies_.facts.push_back(asJson(*stamps));
}

void BindContext::isForeign() {
    isUnrepeatable();
    node_.reach = Reach::Server;
    isForeign_ = true;
}

void BindContext::needsEnd(std::string_view reason) const {
    if (node_.onStream)
        throw FlowError("its rows are a stream, which has no end, and {}", reason);
}

}
