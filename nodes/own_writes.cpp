#include "nodes/own_writes.h"

#include "connections/proxies.h"
#include "connections/sql/sql_script.h"
#include "connections/storage/file_pattern.h"
#include "connections/storage/output_file.h"
#include "nodes/flow_outputs.h"
#include "nodes/traits/find_trait.h"
#include "runtime/plan/graph.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr const char* previewRemark = "sees what the nodes before it write only in a real run";

class TableToCome : public Table {
public:
    TableToCome(Schema columns, std::string title) : columns_(std::move(columns)), title_(std::move(title)) {}

    const Schema& schema() const override { return columns_; }
    std::string title() const override { return title_; }

    std::unique_ptr<Scan> scan(const std::vector<size_t>&, const RunContext&) const override {
        struct NoRows : Scan {
            Task next() override { return {}; }
        };
        return std::make_unique<NoRows>();
    }

private:
    Schema columns_;
    std::string title_;
};

/// Gives `standIn` for a table that cannot be opened.
class ConnectionToCome : public ConnectionProxy {
public:
    ConnectionToCome(ConnectionPtr connection, TablePtr standIn)
        : ConnectionProxy(std::move(connection)), standIn_(std::move(standIn)) {}

    TablePtr open(const TableRequest& request) const override {
        try {
            return inner->open(request);
        } catch (const Error&) {
            return standIn_;
        }
    }

private:
    TablePtr standIn_;
};

/// Those of its own phase, since an earlier one has committed.
std::vector<size_t> writersBefore(const BindContext& node,
                                  const std::function<bool(const PlannedNode&)>& writes) {
    const Plan& plan = node.plan();
    std::vector<size_t> writers;
    for (size_t index = 0; index < node.position(); ++index) {
        if (plan.nodes[index].phase == node.planned().phase && writes(plan.nodes[index]))
            writers.push_back(index);
    }
    if (writers.empty())
        return writers;
    const std::vector<bool> precedes = precedersOf(plan, {node.position()});
    std::erase_if(writers, [&](size_t writer) { return !precedes[writer]; });
    return writers;
}

/// False where there is no waiting for them, since nothing is bound while a stream or a notification runs.
bool canAwait(const BindContext& node, const std::vector<size_t>& writers) {
    return node.planned().phase == 0 &&
           std::ranges::none_of(writers, [&](size_t writer) { return node.plan().nodes[writer].onStream; });
}

[[noreturn]] void refuseUnseenWrites(const PlannedNode& writer) {
    throw FlowError(
        "it reads what {} writes before it, which it cannot see on a stream or behind \"notify\". "
        "Wire it to that node's rows, or give it a flow of its own.",
        writer.title());
}

ConnectionPtr fileConnectionToRead(BindContext& node, const ResolvedConnection& resolved) {
    const OwnFile own = fileToRead(node, resolved.settings["path"].text());
    if (own.standIn)
        return std::make_shared<ConnectionToCome>(resolved.connection, own.standIn);
    if (own.path.empty())
        return resolved.connection;
    Json settings = resolved.settings;
    settings.set("shownAs", resolved.settings["path"]);
    settings.set("path", own.path);
    return node.registry.connectionType(settings["type"].text())
        .create(settings, node.references().environment());
}

}

TableUse tableUseOf(const Connection& connection, const std::string& schema, const std::string& table) {
    const size_t dot = schema.empty() ? table.rfind('.') : std::string::npos;
    return {connection.resource(), lowerAscii(dot == std::string::npos ? schema : table.substr(0, dot)),
            lowerAscii(table.substr(dot + 1))};
}

ConnectionPtr connectionToRead(BindContext& node, const ResolvedConnection& resolved,
                               const TableRequest& request) {
    const ConnectionPtr& connection = resolved.connection;
    const std::string resource = connection->resource();
    node.reads(resource);
    if (resolved.kind == ConnectionKind::File)
        return fileConnectionToRead(node, resolved);
    if (!request.table.empty())
        node.readsTable(tableUseOf(*connection, request.schema, request.table));
    for (const std::string& table : tablesNamedIn(request.query))
        node.readsTable(tableUseOf(*connection, "", table));

    const Plan& plan = node.plan();
    const std::vector<size_t> writers = writersBefore(
        node, [&](const PlannedNode& other) { return std::ranges::count(other.writes, resource) > 0; });
    const auto ofSameTable = std::ranges::find_if(writers, [&](size_t writer) {
        const std::vector<TableUse>& read = node.planned().tablesRead;
        return std::ranges::find_first_of(read, plan.nodes[writer].tablesWritten, &TableUse::mayBe) !=
               read.end();
    });
    const PlannedNode* writer = ofSameTable == writers.end() ? nullptr : &plan.nodes[*ofSameTable];
    if (canAwait(node, writers))
        node.awaitWriters(writers);
    else if (writer)
        refuseUnseenWrites(*writer);
    if (plan.run) {
        const ConnectionPtr inside = connection->within(*plan.run);
        if (!inside && writer)
            throw FlowError("it reads what {} writes before it, but not in that node's transaction. Have "
                            "both use one connection.",
                            writer->title());
        return inside ? inside : connection;
    }
    if (writer)
        node.remark(previewRemark);
    const auto* created = writer && request.query.empty() ? findTrait<CreatesTable>(*writer) : nullptr;
    if (std::ranges::any_of(
            writers,
            [&](size_t other) { return findTrait<ChangesDefinitions>(plan.nodes[other]) != nullptr; }) ||
        (writer && !created))
        node.awaitsRun();
    return created ? std::make_shared<ConnectionToCome>(
                         connection,
                         std::make_shared<TableToCome>(created->columns, "table " + inQuotes(request.table)))
                   : connection;
}

ConnectionPtr connectionToCheck(BindContext& node, const ConnectionPtr& connection) {
    const std::vector<size_t> definers =
        writersBefore(node, [resource = connection->resource()](const PlannedNode& other) {
            return std::ranges::count(other.writes, resource) > 0 && findTrait<ChangesDefinitions>(other);
        });
    if (canAwait(node, definers))
        node.awaitWriters(definers);
    if (!definers.empty())
        node.awaitsRun();
    const ConnectionPtr inside = node.plan().run ? connection->within(*node.plan().run) : nullptr;
    return inside ? inside : connection;
}

OwnFile fileToRead(BindContext& node, const std::string& path) {
    const Plan& plan = node.plan();
    if (path == "-")
        return {};
    const std::vector<FlowOutput> outputs = outputsOf(plan);
    const std::vector<size_t> writers = writersBefore(node, [&](const PlannedNode& other) {
        return !other.isSkipped && std::ranges::any_of(outputs, [&](const FlowOutput& output) {
            return output.node == &other && mayOverlap(path, output.path);
        });
    });
    const PlannedNode* writer = writers.empty() ? nullptr : &plan.nodes[writers.back()];
    const auto* created = writer ? findTrait<CreatesTable>(*writer) : nullptr;
    if (writer && (!created || realPath(writer->settings["path"].text()) != realPath(path)))
        throw SettingError(
            "path",
            fmt::format("it would read what {} writes before it, which is there only once the run has "
                        "committed. Wire it to the rows that node gets.",
                        writer->title()));
    if (writer && !canAwait(node, writers))
        refuseUnseenWrites(*writer);
    node.awaitWriters(writers);
    if (plan.run) {
        const std::shared_ptr<OutputFile> file = OutputFile::find(*plan.run, path);
        // The flow that has written it may be another, which has run for an earlier row.
        return {file && file->isWhole() ? file->contentSoFar() : ""};
    }
    if (writer)
        node.remark(previewRemark);
    return {{},
            created && !storageOf(path).exists(path) ? std::make_shared<TableToCome>(created->columns, path)
                                                     : nullptr};
}

}
