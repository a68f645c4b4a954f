#include "analysis/key_suggestions.h"

#include "analysis/key_fix.h"
#include "analysis/request_meter.h"
#include "analysis/stand_in.h"
#include "runtime/plan/table_from_input.h"
#include "runtime/tables/table_scan.h"
#include "runtime/text/ascii.h"

#include <algorithm>
#include <array>

namespace rowflow {
namespace {

constexpr size_t mostColumns = 200;
constexpr size_t mostSuggestions = 4;
/// How much of the other side is read: about a second's worth.
constexpr uint64_t mostLocalCells = 20'000'000;
constexpr uint64_t mostRemoteRows = 200'000;

/// A column's values as they are, and with white space and case set aside.
enum Reading : uint8_t { AsItIs, Loosened };

std::string expressionFor(const Field& field, bool loosened) {
    return wrapped(quoteName(field.name), loosened ? FixSteps{"TRIM({})", "LOWER({})"} : FixSteps());
}

/// Gives each column's values as keys of its own type, so that 2.50 and 2.5 are one.
class ColumnKeys {
public:
    ColumnKeys(Schema schema, const ExpressionContext& context) : schema(std::move(schema)) {
        for (size_t column = 0; column < this->schema.size() && columns.size() < mostColumns; ++column) {
            const Field& field = this->schema[column];
            if (field.type.type == Type::Bool || field.type.type == Type::Bytes)
                continue;
            columns.push_back(column);
            std::vector<KeyMatcher>& own = matchers_.emplace_back();
            for (const bool loosened : {false, true}) {
                const ExpressionPtr value =
                    compileExpression(expressionFor(field, loosened), this->schema, context);
                if (!loosened || field.type.type == Type::Text)
                    own.emplace_back(std::vector<KeyPart>{{value, value}});
            }
        }
    }

    /// By `Reading`, for the column at this place in `columns`.
    std::array<std::vector<KeyPrint>, 2> of(size_t place, const Batch& rows) const {
        RowErrors errors;
        const std::vector<KeyMatcher>& own = matchers_[place];
        const std::vector<KeyPrint> plain = printsOf(own.front().probeKeys(rows, errors));
        return {plain, own.size() == 1 ? plain : printsOf(own.back().probeKeys(rows, errors))};
    }

    static bool differ(const std::array<std::vector<KeyPrint>, 2>& keys) {
        return !std::ranges::equal(keys[AsItIs], keys[Loosened], {}, &KeyPrint::hash, &KeyPrint::hash);
    }

    const Schema schema;
    std::vector<size_t> columns;

private:
    std::vector<std::vector<KeyMatcher>> matchers_;
};

std::string bareName(std::string_view name) {
    std::string bare = lowerAscii(name);
    std::erase_if(bare, [](char c) { return c == '_' || c == ' ' || c == '-'; });
    return bare;
}

/// As with "email" on both sides, or "customer_id" and the "id" of "customers". Each table has its own "id".
bool namesAgree(const std::string& left, const std::string& right, const std::string& rightTitle) {
    const std::string one = bareName(left);
    const std::string other = bareName(right);
    if (one == other)
        return one != "id";
    const std::string stem = one.substr(0, one.size() - (one.ends_with(other) ? other.size() : 0));
    return stem.size() > 2 && bareName(rightTitle).find(stem.substr(0, stem.size() - 1)) != std::string::npos;
}

/// Counts how often each value of a sample of the incoming rows occurs in each column of the other side.
class Overlaps {
public:
    Overlaps(ColumnKeys left, const std::vector<Batch>& sample, ColumnKeys right)
        : left_(std::move(left)), right_(std::move(right)), leftValues_(left_.columns.size()),
          leftIsLoose_(left_.columns.size()), rightIsLoose_(right_.columns.size()) {
        for (const Batch& rows : sample) {
            for (size_t place = 0; place < left_.columns.size(); ++place) {
                const auto keys = left_.of(place, rows);
                leftIsLoose_[place] = leftIsLoose_[place] || ColumnKeys::differ(keys);
                for (const Reading reading : {AsItIs, Loosened}) {
                    for (const uint32_t value : values_.add(keys[reading])) {
                        if (value != noRow)
                            ++leftValues_[place][reading][value];
                    }
                }
            }
        }
        seen_.assign(right_.columns.size(),
                     {std::vector<uint8_t>(values_.size()), std::vector<uint8_t>(values_.size())});
    }

    const std::vector<size_t>& rightColumns() const { return right_.columns; }

    /// From any thread; what it gives from one at a time.
    Completion add(const Batch& rows) {
        std::vector<std::array<RowList, 2>> found(right_.columns.size());
        std::vector<bool> isLoose(found.size());
        for (size_t place = 0; place < found.size(); ++place) {
            const auto keys = right_.of(place, rows);
            isLoose[place] = ColumnKeys::differ(keys);
            for (const Reading reading : {AsItIs, Loosened}) {
                found[place][reading] =
                    reading == AsItIs || isLoose[place] ? values_.find(keys[reading]) : found[place][AsItIs];
                std::erase(found[place][reading], noRow);
            }
        }
        return [this, found = std::move(found), isLoose = std::move(isLoose)] {
            for (size_t place = 0; place < found.size(); ++place) {
                rightIsLoose_[place] = rightIsLoose_[place] || isLoose[place];
                for (const Reading reading : {AsItIs, Loosened}) {
                    for (const uint32_t value : found[place][reading])
                        seen_[place][reading][value] = seen_[place][reading][value] == 0 ? 1 : 2;
                }
            }
        };
    }

    std::vector<KeySuggestion> best(const MatchesKeys& matching, const std::string& rightTitle) const {
        std::vector<std::pair<double, KeySuggestion>> ranked;
        for (size_t left = 0; left < left_.columns.size(); ++left) {
            for (size_t right = 0; right < right_.columns.size(); ++right) {
                const Share plain = shareOf(left, right, AsItIs);
                const Share loose = shareOf(left, right, Loosened);
                const bool loosens = loose.overlap > plain.overlap;
                const Share& share = loosens ? loose : plain;
                if (share.overlap < 0.02)
                    continue;
                const Field& one = left_.schema[left_.columns[left]];
                const Field& other = right_.schema[right_.columns[right]];
                const std::string probe = expressionFor(one, loosens && leftIsLoose_[left]);
                const std::string target = expressionFor(other, loosens && rightIsLoose_[right]);
                // Numbers and dates overlap by chance, and so do a few values that many rows have.
                const double byChance = one.type.type == Type::Text ? 1 : 0.4;
                const double score = share.overlap * (0.3 + 0.7 * share.uniqueness) * share.values /
                                     (share.values + 1) *
                                     (namesAgree(one.name, other.name, rightTitle) ? 1.1 : byChance);
                ranked.push_back({score,
                                  {keyItem(matching, Json(), probe, target),
                                   fmt::format("{} = {}", probe, target), share.overlap, share.uniqueness}});
            }
        }
        std::stable_sort(ranked.begin(), ranked.end(),
                         [](const auto& a, const auto& b) { return a.first > b.first; });
        std::vector<KeySuggestion> suggestions;
        for (size_t place = 0; place < std::min(mostSuggestions, ranked.size()); ++place)
            suggestions.push_back(ranked[place].second);
        return suggestions;
    }

private:
    struct Share {
        double overlap = 0;
        double uniqueness = 0;
        /// The distinct ones that both sides have.
        double values = 0;
    };

    Share shareOf(size_t left, size_t right, Reading reading) const {
        Share share;
        double rows = 0;
        for (const auto& [value, count] : leftValues_[left][reading]) {
            const uint8_t seen = seen_[right][reading][value];
            rows += count;
            share.overlap += seen > 0 ? count : 0;
            share.values += seen > 0 ? 1 : 0;
            share.uniqueness += seen == 1 ? 1 : 0;
        }
        return share.values == 0 ? Share()
                                 : Share{share.overlap / rows, share.uniqueness / share.values, share.values};
    }

    ColumnKeys left_;
    ColumnKeys right_;
    KeyIndex values_;
    /// For each column and reading: the rows that have each value, and whether the other side has it never,
    /// once or more often.
    std::vector<std::array<std::map<uint32_t, uint32_t>, 2>> leftValues_;
    std::vector<std::array<std::vector<uint8_t>, 2>> seen_;
    /// Whether loosening changes any value of the column.
    std::vector<bool> leftIsLoose_;
    std::vector<bool> rightIsLoose_;
};

/// Reads a table, or else its first input.
class OverlapCounter : public Operator {
public:
    OverlapCounter(Overlaps& overlaps, TablePtr table, uint64_t mostRows, const RunContext& run)
        : overlaps_(overlaps), table_(std::move(table)), mostRows_(mostRows), run_(run) {}

    void process(size_t input, const Batch& rows, Output& output) override {
        if (input == 0 && !table_)
            output.inOrder(0, overlaps_.add(rows));
    }

    void finish() override {
        if (table_)
            scanTable(
                *table_, overlaps_.rightColumns(), run_,
                [this](const Batch& rows) { return overlaps_.add(rows); }, mostRows_);
    }

private:
    Overlaps& overlaps_;
    TablePtr table_;
    uint64_t mostRows_;
    const RunContext& run_;
};

/// The node with keys that always bind, and no incoming rows. An other side that is wired comes in on the
/// first input, where a run may leave it early.
FlowDocument withOtherSideOnly(FlowDocument flow, const std::string& id, const MatchesKeys& matching,
                               const std::string& probeInput, const std::string& targetInput) {
    NodeEntry& node = *flow.findNode(id);
    node.config.set("keys", Json::array({keyItem(matching, Json(), "0", "0")}));
    std::erase_if(flow.edges,
                  [&](const Edge& edge) { return edge.to.node == id && edge.to.port != targetInput; });
    for (Edge& edge : flow.edges)
        edge.to.port = edge.to.node == id ? probeInput : edge.to.port;
    const std::string nothing = id + "\nnothing";
    flow.nodes.push_back(
        {.id = nothing, .type = "rows", .config = Json::object({{"columns", Json::array({nothing})}})});
    flow.edges.push_back({{nothing, "out"}, {id, targetInput.empty() ? probeInput : targetInput}});
    return flow;
}

}

FlowDocument whatSuggestionsRestOn(const FlowDocument& flow, const std::string& node,
                                   const Registry& registry) {
    FlowDocument part = flowUpTo(flow, node);
    NodeEntry& entry = *part.findNode(node);
    const std::vector<std::string>& ofTable = matchesKeys(entry, registry)->tableSettings;
    std::erase_if(entry.config.members(),
                  [&](const Json::Member& setting) { return std::ranges::count(ofTable, setting.key) == 0; });
    return part;
}

std::vector<KeySuggestion> suggestKeys(const FlowDocument& flow, const std::string& node,
                                       const Registry& registry, const Environment& environment,
                                       RunOptions sample, const ExecutePlan& execute) {
    const NodeType& nodeType = registry.nodeType(flow.findNode(node)->type);
    const MatchesKeys& matching = *nodeType.traits.find<MatchesKeys>();
    const auto* table = nodeType.traits.find<TableFromInput>();
    const bool hasWiredTable =
        table && std::ranges::count(flow.edges, PortName{node, table->input}, &Edge::to) > 0;
    const std::string& targetInput = hasWiredTable ? table->input : matching.targetInput;
    const bool isWired = !targetInput.empty();
    const std::string& probeInput = nodeType.inputs.front().name;
    const auto incoming = std::ranges::find(flow.edges, PortName{node, probeInput}, &Edge::to);
    if (incoming == flow.edges.end())
        return {};
    const FlowDocument otherSide = withOtherSideOnly(whatSuggestionsRestOn(flow, node, registry), node,
                                                     matching, probeInput, targetInput);
    if (apiReaderBefore(otherSide, node, registry))
        return {};
    StandIn other(otherSide, node, registry, std::make_shared<RequestMeter>(0)->metered(environment));
    if (!other.plan().problems.empty() || (!isWired && !other.lookup()->table))
        return {};
    const std::shared_ptr<const LookupTable> lookup = isWired ? nullptr : other.lookup()->table;

    const Plan before = bindFlow(flowUpTo(flow, incoming->from.node), registry, environment);
    const std::optional<size_t> feeder = before.findNode(incoming->from.node);
    if (!feeder || !before.problems.empty())
        return {};
    const std::optional<size_t> port = findPort(before.nodes[*feeder].type->outputs, incoming->from.port);
    const std::optional<Schema> columns = port ? before.nodes[*feeder].outputs[*port].schema : std::nullopt;
    if (!columns)
        return {};
    sample.taps = {incoming->from};
    sample.dryRun = true;
    RunReport rows = execute(before, sample);
    if (rows.status != RunStatus::Succeeded)
        return {};

    Overlaps overlaps({*columns, other.context()}, rows.tapped[incoming->from],
                      {lookup ? lookup->columns : other.node().scopes.at(probeInput), other.context()});
    const bool isLocal =
        lookup ? lookup->isLocal
               : std::ranges::all_of(flow.connections.members(), [&](const Json::Member& one) {
                     const ConnectionType* type = registry.findConnectionType(one.value["type"].text());
                     return type && type->isLocal;
                 });
    const uint64_t mostRows =
        isLocal ? mostLocalCells / (overlaps.rightColumns().size() + 1) : mostRemoteRows;
    const RunReport report = other.run(
        [&](RunContext& run) {
            return std::make_unique<OverlapCounter>(overlaps, lookup ? lookup->table : nullptr, mostRows,
                                                    run);
        },
        {isWired ? overlaps.rightColumns() : std::vector<size_t>(), {}},
        {.tuning = RunOptions::defaultTuning(), .sampleRows = mostRows}, execute);
    if (report.status != RunStatus::Succeeded)
        return {};
    std::string title = lookup ? std::filesystem::path(lookup->table->title()).filename().string() : "";
    for (const PlannedNode& source : other.plan().nodes) {
        if (isWired && source.inputWires.empty() && !source.id.starts_with(node + '\n'))
            title += source.name + std::filesystem::path(source.settings["path"].text()).stem().string() +
                     source.settings["table"].text();
    }
    return overlaps.best(matching, title);
}

}
