#include "app/editor/jobs/port_rows.h"

#include "app/editor/jobs/keeping_run.h"
#include "app/editor/jobs/server_cost.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/graph.h"

namespace rowflow {
namespace {

using Extent = ShownRows::Extent;
using ReportOf = std::function<const NodeReport*(size_t node)>;

constexpr const char* falseTotal = "A total or an order needs all rows, and a sample's would be false.";

class PortRows {
public:
    PortRows(const Plan& plan, const PortName& tap, const LatestJob::Ticket& ticket)
        : plan_(plan), tap_(tap), ticket_(ticket), allowance_(plan.references->environment().allowance) {}

    /// Why there are none, or null.
    ShownRowsPtr locate() {
        const std::optional<size_t> node = plan_.findNode(tap_.node);
        if (!node)
            return noRows("There are no rows here while a node that feeds this one is disabled.");
        const PlannedNode& planned = plan_.nodes[*node];
        feeds_ = upstreamOf(plan_, {*node});
        const std::optional<size_t> port =
            planned.type ? findPort(planned.type->outputs, tap_.port) : std::nullopt;
        at_ = {*node, port.value_or(0)};
        std::vector<Problem> own = plan_.problems;
        std::erase_if(own, [&](const Problem& problem) {
            const std::optional<size_t> culprit = plan_.findNode(problem.node);
            return !culprit || !feeds_[*culprit];
        });
        if (!own.empty() || (!planned.bound && !plan_.problems.empty()))
            return isRefused()
                       ? needingServers(*noRows("These rows need more from a server than a preview takes."))
                       : failure(own.empty() ? plan_.problems.front() : own.front());
        if (!port || !planned.bound)
            return noRows("There is no such port.");
        return planned.outputs[at_.port].schema ? nullptr : noRows("This port carries no rows.");
    }

    ShownRowsPtr find(const std::function<void(const ShownRowsPtr&)>& showEarly) const {
        if (const std::shared_ptr<const KeptRows> kept = keptRowsAt(plan_, at_.node, at_.port)) {
            return describe(kept->store, Extent::Whole, [&](size_t node) {
                const auto found = kept->reports.find(plan_.nodes[node].fingerprint.value_or(Fingerprint()));
                return found == kept->reports.end() ? nullptr : &found->second;
            });
        }
        KeepingRun run(plan_, {at_});
        if (!run.reachesOut() || (!allowance_ && !isOnStream()))
            return whole(run, showEarly);
        if (allowance_ && totalsManyAnswers(run))
            return needingServers(*noRows(falseTotal));
        const RunReport report = sample();
        const bool hasFalseTotals = std::ranges::any_of(report.nodes, &NodeReport::usesSample);
        // The total may be one of local rows, or of a table that is not much larger than a sample.
        ShownRowsPtr rows = isRefused() ? nullptr : hasFalseTotals ? whole(run, {}) : ofSample(report);
        if (isRefused())
            rows = noRows(hasFalseTotals ? falseTotal
                                         : "These rows need more from a server than a preview takes.");
        return isRefused() || (rows->extent == Extent::Start && !isOnStream()) ? needingServers(*rows) : rows;
    }

    ShownRowsPtr glance() const {
        const bool isQuick = std::ranges::all_of(markedIn(feeds_), [&](size_t index) {
            const PlannedNode& node = plan_.nodes[index];
            return node.bound && node.fingerprint && node.reach == Reach::Local &&
                   !node.bound->properties.needsAllInput && !node.bound->properties.givesTotals;
        });
        const RunReport report = isQuick ? sample() : RunReport{RunStatus::Failed};
        if (report.status != RunStatus::Succeeded)
            return nullptr;
        return describe(storeOf(report), Extent::Growing, [](size_t) { return nullptr; });
    }

private:
    bool isRefused() const { return allowance_ && allowance_->isExceeded(); }
    bool isOnStream() const { return plan_.nodes[at_.node].onStream; }

    /// Of an API, for more rows than a sample has. Each try would then ask for as many new keys as it may.
    bool totalsManyAnswers(const KeepingRun& run) const {
        return std::ranges::any_of(run.remoteNodes(), [&](size_t index) {
            const PlannedNode& node = plan_.nodes[index];
            if (node.reach != Reach::Api || node.inputWires.empty())
                return false;
            const Wire& input = plan_.wires[node.inputWires.back()];
            const std::shared_ptr<const NodeReport> feeder = keptReportOf(plan_, input.from);
            return feeder && feeder->counts.outputs[input.fromPort] > rowsOfSample &&
                   std::ranges::any_of(markedIn(downstreamOf(plan_, {index})), [&](size_t later) {
                       const std::optional<BoundNode>& bound = plan_.nodes[later].bound;
                       return feeds_[later] && bound && bound->properties.givesTotals;
                   });
        });
    }

    RunReport sample() const {
        const Replay replay(plan_, {at_.node});
        RunReport report = ticket_.execute(replay.plan, sampleOptions(tap_, plan_.references->environment()));
        if (report.status == RunStatus::Cancelled)
            throw Stopped();
        return report;
    }

    std::shared_ptr<const RowStore> storeOf(const RunReport& sampled) const {
        const auto store = makeStore(plan_.nodes[at_.node].outputs[at_.port].schema.value_or(Schema()));
        for (const Batch& rows : sampled.tapped.at(tap_))
            store->append(store->pack(rows));
        return store;
    }

    ShownRowsPtr ofSample(const RunReport& report) const {
        if (!report.problems.empty())
            return failure(report.problems.front());
        const NodeReport& own = report.nodes[at_.node];
        const std::shared_ptr<const RowStore> store = storeOf(report);
        const bool isWhole = !own.sampled && store->rows() == own.counts.outputs[at_.port];
        return describe(store, isWhole ? Extent::Whole : Extent::Start,
                        [&](size_t node) { return &report.nodes[node]; });
    }

    ShownRowsPtr whole(KeepingRun& run, const std::function<void(const ShownRowsPtr&)>& showEarly) const {
        const std::shared_ptr<const RowStore> store = run.storeOf(at_);
        const ReportOf reportOf = [&](size_t node) { return run.reportOf(node); };
        bool isShown = !showEarly;
        const RunReport report = run.execute(ticket_, [&] {
            if (store->isFull())
                throw RunError("there is no room for more rows.");
            if (store->rows() > 0 && !std::exchange(isShown, true))
                showEarly(describe(store, Extent::Growing, reportOf));
        });
        if (report.status == RunStatus::Cancelled)
            throw Stopped();
        if (!store->isFull())
            return report.problems.empty() ? describe(store, Extent::Whole, reportOf)
                                           : failure(report.problems.front());
        const auto rows = describe(store, Extent::Start, reportOf);
        rows->findings.push_back(
            {.message = "There are more rows than the editor has room to keep. A run takes them all.",
             .severity = Finding::Severity::Note});
        return rows;
    }

    ShownRowsPtr needingServers(ShownRows rows) const {
        rows.cost = costOfServers(KeepingRun(plan_, {at_}));
        return std::make_shared<ShownRows>(std::move(rows));
    }

    ShownRowsPtr failure(const Problem& problem) const {
        Finding finding = findingOf(problem, plan_);
        const std::optional<size_t> culprit = plan_.findNode(finding.node);
        const QString lead =
            culprit && finding.node != tap_.node
                ? "There are no rows until " + toQt(plan_.nodes[*culprit].name) + " is mended."
                : "There are no rows until this is mended.";
        return std::make_shared<ShownRows>(ShownRows{.obstacle = lead, .findings = {std::move(finding)}});
    }

    std::shared_ptr<ShownRows> describe(std::shared_ptr<const RowStore> store, Extent extent,
                                        const ReportOf& reportOf) const {
        const PlannedNode& node = plan_.nodes[at_.node];
        auto rows = std::make_shared<ShownRows>(ShownRows{std::move(store), extent});
        if (at_.port == 0)
            rows->overwritten = node.overwritten;
        if (const NodeReport* own = reportOf(at_.node)) {
            rows->details = own->extras.details;
            if (const std::optional<double> rate = own->counts.matchRate())
                rows->figures << toQt(percentText(*rate)) + " matched";
            if (node.type->summaryOf && extent == Extent::Whole)
                rows->figures << toQt(node.type->summaryOf(own->extras.details));
            rows->figures.removeAll("");
        }
        for (const std::string& line : node.explanation)
            rows->explanation << capitalised(toQt(line));
        for (size_t other = at_.node + 1; other-- > 0;) {
            const NodeReport* report = feeds_[other] ? reportOf(other) : nullptr;
            for (Finding& finding : feeds_[other] ? findingsOf(plan_, other, report ? *report : NodeReport())
                                                  : std::vector<Finding>()) {
                finding.settingLabel = other == at_.node ? "" : toQt(plan_.nodes[other].name);
                rows->findings.push_back(std::move(finding));
            }
        }
        addFindings(rows->findings, notesOf(plan_, at_.node));
        std::ranges::stable_sort(rows->findings, {}, &Finding::severity);
        return rows;
    }

    const Plan& plan_;
    const PortName& tap_;
    const LatestJob::Ticket& ticket_;
    std::shared_ptr<RemoteAllowance> allowance_;
    OutputAt at_{};
    std::vector<bool> feeds_;
};

}

RunOptions sampleOptions(const PortName& tap, const Environment& environment) {
    constexpr uint64_t mostSourceRows = 50'000;
    // On one thread the same edit reads the same rows, so what a server answered serves again.
    return {{.threads = 1, .batchRows = rowsOfSample},
            {tap},
            rowsOfSample,
            true,
            mostSourceRows,
            environment.resultCache};
}

void bindStagesUpTo(Plan& plan, const std::string& id) {
    const std::optional<size_t> node = plan.findNode(id);
    while (node && (plan.nodes[*node].awaitsStage || plan.nodes[*node].endsStage) &&
           bindStageByDryRun(plan)) {
    }
}

ShownRowsPtr rowsAt(const Plan& plan, const PortName& tap, const LatestJob::Ticket& ticket,
                    const std::function<void(const ShownRowsPtr&)>& showEarly) {
    PortRows rows(plan, tap, ticket);
    const ShownRowsPtr obstacle = rows.locate();
    return obstacle ? obstacle : rows.find(showEarly);
}

ShownRowsPtr glanceAt(const Plan& plan, const PortName& tap, const LatestJob::Ticket& ticket) {
    PortRows rows(plan, tap, ticket);
    return rows.locate() ? nullptr : rows.glance();
}

}
