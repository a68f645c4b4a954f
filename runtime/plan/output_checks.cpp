#include "runtime/plan/output_checks.h"

#include "runtime/plan/flow_resources.h"
#include "runtime/plan/graph.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {

std::vector<Problem> misdirectedOutputs(const Plan& plan) {
    std::vector<Problem> problems;
    std::map<std::string, const PlannedNode*> databaseWriters;
    for (const PlannedNode& node : plan.nodes) {
        for (const std::string& resource : node.writes)
            databaseWriters.emplace(resource, &node);
    }
    for (const PlannedNode& node : plan.nodes) {
        for (const std::string& claim : node.claims) {
            if (const auto writer = databaseWriters.find(claim);
                writer != databaseWriters.end() && writer->second != &node)
                problems.push_back({node.id, node.title(),
                                    fmt::format("{} is the database that {} writes. Give each its own file.",
                                                plan.references->redact(claim), writer->second->title())});
        }
    }
    try {
        // A connection that no node has asked for yet may be the one that a node with a problem uses.
        if (plan.problems.empty())
            plan.resources->connections.checkReplacements(!databaseWriters.empty());
    } catch (const FlowError& error) {
        problems.push_back({.message = error.what()});
    }
    return problems;
}

std::vector<Problem> unorderedReads(const Plan& plan) {
    std::vector<Problem> problems;
    for (size_t index = 0; index < plan.nodes.size(); ++index) {
        const PlannedNode& writer = plan.nodes[index];
        if (writer.tablesWritten.empty())
            continue;
        const std::vector<bool> precedes = precedersOf(plan, {index});
        const std::vector<bool> follows = followersOf(plan, {index});
        for (size_t other = 0; other < plan.nodes.size(); ++other) {
            const PlannedNode& reader = plan.nodes[other];
            const auto table =
                std::ranges::find_first_of(reader.tablesRead, writer.tablesWritten, &TableUse::mayBe);
            if (table == reader.tablesRead.end() || precedes[other] || follows[other] ||
                reader.phase != writer.phase)
                continue;
            problems.push_back(
                {reader.id, reader.title(),
                 fmt::format(
                     "{} changes table {}, and nothing says which comes first. For the new rows, put {} "
                     "into this node's \"after\". For the old ones, put {} into that node's.",
                     writer.title(), inQuotes(plan.references->redact(table->name)), inQuotes(writer.id),
                     inQuotes(reader.id))});
        }
    }
    return problems;
}

void checkNoLostUpdate(const Plan& plan, const std::string& path) {
    for (const NamedFile& file : plan.references->files()) {
        std::error_code absent;
        if (!file.isOutput && std::filesystem::equivalent(file.path, path, absent) &&
            FileStamp::of(path) != file.stamp)
            throw RunError("{} has changed since this run read it, and replacing it would lose that change. "
                           "Run the flow again.",
                           path);
    }
}

}
