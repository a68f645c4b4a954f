#include "connections/http/http_settings.h"
#include "expressions/expression_setting.h"
#include "nodes/table_settings.h"
#include "nodes/traits/sources.h"
#include "nodes/write/row_requests.h"
#include "runtime/plan/graph.h"
#include "runtime/text/count_of.h"
#include "runtime/text/names.h"

namespace rowflow {
namespace {

ExpressionPtr optionalExpression(const BindContext& node, const std::string& key) {
    return node[key].text().empty() ? nullptr : compileSetting(node, key, node[key].text(), node.input());
}

/// The nodes after it are not bound yet, so any sink among them may write to a database.
bool isFollowedBySink(const BindContext& node) {
    return std::ranges::any_of(markedIn(followersOf(node.plan(), {node.position()})), [&](size_t index) {
        const PlannedNode& later = node.plan().nodes[index];
        return index != node.position() && later.phase == node.planned().phase && later.type &&
               later.type->role == Role::Sink &&
               std::ranges::count(later.type->settings, SettingKind::Connection, &Setting::kind) > 0;
    });
}

Schema withOutcome(BindContext& node) {
    std::vector<std::string> names = namesOf(node.input());
    names.insert(names.end(), {"status", "reply"});
    makeNamesUnique(names);
    Schema columns = node.input();
    columns.insert(columns.end(), {{names[names.size() - 2], {Type::Int}}, {names.back(), {Type::Json}}});
    if (names[names.size() - 2] != "status" || names.back() != "reply")
        node.remark(fmt::format("adds {} and {}, since the rows have such columns already",
                                names[names.size() - 2], names.back()));
    return columns;
}

BoundNode bindWriteHttp(BindContext& node) {
    const TextTemplate path(node, "path");
    const ExpressionPtr key = optionalExpression(node, "idempotencyKey");
    const std::string& method = node["method"].text();
    const bool mayRepeat = method == "PUT" || method == "DELETE" || key || node["safeToRepeat"].isTrue();
    const auto plan = std::make_shared<RequestPlan>(RequestPlan{
        .sender = resolveHttpApi(node, "connectionId")->openSender(method, path.literals(), mayRepeat),
        .path = path,
        .columns = node.input(),
        .body = optionalExpression(node, "body"),
        .hasBody = method != "DELETE" || !node["body"].text().empty() || !node["batchSize"].isNull(),
        .idempotencyKey = key,
        .batchSize = static_cast<size_t>(node["batchSize"].toInt()),
        .keepsOrder = node["keepOrder"].isTrue(),
        .allowedErrors = node.planned().allowedErrors().value_or(UINT64_MAX),
        .verifiesChanges = !isFollowedBySink(node),
        .references = node.references()});
    if (key && key->columnsUsed().empty())
        throw SettingError("idempotencyKey", "it is the same for every row, so the service would take only "
                                             "the first. Make it from the row's key.");
    node.setOutput("out", withOutcome(node));
    node.explain(
        fmt::format("sends a {} for {}, and {}", method,
                    plan->batchSize > 1 ? countOf(plan->batchSize, "row") : "each row",
                    mayRepeat ? "repeats one that fails" : "repeats only one that cannot have arrived"));
    if (plan->keepsOrder && path.literals().size() == 1)
        node.explain("sends one request at a time, since all have one address; \"keepOrder\": false sends "
                     "them side by side");

    Lineage lineage = sameColumns(node.input().size());
    lineage.resize(lineage.size() + 2);
    const auto unsent = [](Batch rows, Output& output) {
        rows.columns.insert(rows.columns.end(), {makeNullColumn({Type::Int}, rows.rows),
                                                 makeNullColumn({Type::Json}, rows.rows)});
        output.send(0, rows);
    };
    return {.start = [plan](RunContext& run) { return startRowRequests(plan, run); },
            .sequential = true,
            .streams = true,
            .properties = {.lineage = lineage},
            .startPreview = batchWise(unsent).start,
            .runsLast = true};
}

}

NodeType writeHttpNode() {
    return {
        .type = "writeHttp",
        .title = "Write HTTP",
        .category = "Write",
        .summary = "Sends each row to an API, once the rest of the run has checked out. A failed run cannot "
                   "take it back.",
        .role = Role::Sink,
        .inputs = {{"in", "The rows to send."}},
        .outputs = {{"out", "The rows that were taken, with `status` and `reply`."}},
        .settings = {connectionSetting("connectionId", "The `http` connection to send to."),
                     {.key = "method",
                      .kind = SettingKind::Choice,
                      .label = "Method",
                      .help = "That of each request.",
                      .defaultValue = "POST",
                      .choices = {"POST", "PUT", "PATCH", "DELETE"}},
                     {.key = "path",
                      .label = "Path",
                      .help = "Added to the base URL, such as `/customers/{{id}}`. The value of each "
                              "`{{expression}}` is percent-encoded."},
                     {.key = "body",
                      .kind = SettingKind::Expression,
                      .label = "Body",
                      .help = "JSON, such as `JSON_OBJECT('tier', tier)`. By default the whole row, and "
                              "nothing for a `DELETE`."},
                     {.key = "batchSize",
                      .kind = SettingKind::Integer,
                      .label = "Rows in a request",
                      .help = "Sends an array of up to this many bodies that have one address.",
                      .minimum = 1,
                      .maximum = 10'000},
                     {.key = "idempotencyKey",
                      .kind = SettingKind::Expression,
                      .label = "Idempotency key",
                      .help = "Sent as the header `Idempotency-Key`, so that a request may be repeated.",
                      .advanced = true},
                     safeToRepeatSetting(),
                     {.key = "keepOrder",
                      .kind = SettingKind::Bool,
                      .label = "Keep the order",
                      .help = "A request waits for the answer to the one before it with the same address.",
                      .defaultValue = true,
                      .advanced = true}},
        .bind = bindWriteHttp,
        .summaryOf =
            [](const Json& details) {
                return details.has("requests") ? countOf(details["requests"].toInt(), "request") : "";
            },
        .traits = traitsOf(SendsRows{}),
        .keywords = {"api", "rest", "post", "put", "patch", "write back", "rest client"}};
}

}
