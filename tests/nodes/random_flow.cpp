#include "tests/nodes/random_flow.h"

#include "tests/nodes/random_flow_nodes.h"

#include <algorithm>

namespace rowflow::test::random_flow {

RandomFlow::RandomFlow(unsigned seed, Shape shape) : dice(seed), endsEarly_(dice.oneIn(4)) {
    tableOrder_.mostRows = dice.oneIn(25) ? 6000 : dice.pick<size_t>({30, 100, 300});
    tableOrder_.keys = dice.pick<size_t>({4, 20, tableOrder_.mostRows});
    if (shape == Shape::FilteredMatches) {
        addReader(*this);
        if (dice.oneIn(2))
            dice.pick({addJoin, addLookup})(*this);
        addLastFilter(*this);
        write(newestOutput());
        return;
    }
    const size_t size = dice.between(1, endsEarly_ ? 4 : 12);
    addReader(*this);
    while (nodes_.size() < size)
        addRandomNode(*this);
    if (dice.oneIn(3))
        addLastFilter(*this);
    else if (endsEarly_ && dice.oneIn(2))
        dice.pick({addJoin, addLookup})(*this);
    if (endsEarly_)
        addLimit(*this);
    for (const Stream& stream : streams_) {
        const bool isLoose = !isRead(stream);
        if ((isLoose && stream.port == "out") || (!endsEarly_ && dice.oneIn(isLoose ? 3 : 12)))
            write(stream);
    }
}

FlowDocument RandomFlow::document(size_t variant) const {
    FlowDocument flow;
    flow.connections = connections;
    for (const FlowNode& node : nodes_) {
        NodeEntry entry{.id = node.id, .type = node.type, .config = node.config};
        if (!node.variants.empty()) {
            for (const auto& [key, value] : node.variants[variant % node.variants.size()].members())
                entry.config.set(key, value);
        }
        flow.nodes.push_back(entry);
        for (const auto& [input, from] : node.inputs)
            flow.edges.push_back({{nodes_[from.node].id, from.port}, {node.id, input}});
    }
    return flow;
}

Stream RandomFlow::input() {
    if (!endsEarly_ && dice.oneIn(5))
        return dice.pick(streams_);
    return newestOutput();
}

Stream RandomFlow::newestOutput() const {
    return *std::find_if(streams_.rbegin(), streams_.rend(),
                         [](const Stream& stream) { return stream.port == "out"; });
}

Stream RandomFlow::otherInput() {
    return dice.oneIn(3) ? dice.pick(streams_) : addReader(*this);
}

MessyTable RandomFlow::newTable(bool mayBeRagged) {
    tableOrder_.raggedEvery = !mayBeRagged ? 0 : endsEarly_ && tables_ == 0 ? 1 : 5;
    MessyTable table = makeMessyTable(++tables_, tableOrder_, dice, folder, model);
    if (table.inDatabase)
        connections.set("ref", Json::object({{"type", "sqlite"}, {"path", "ref.db"}}));
    isModelled = isModelled && !table.mayHoldCodes;
    return table;
}

FlowNode& RandomFlow::add(const std::string& type, Json config,
                          std::vector<std::pair<std::string, Stream>> inputs) {
    nodes_.push_back({.id = fmt::format("{}{}", type, nodes_.size()),
                      .type = type,
                      .config = std::move(config),
                      .inputs = std::move(inputs)});
    return nodes_.back();
}

Stream RandomFlow::output(const std::string& port, const Fields& fields, const std::string& query) {
    streams_.push_back({model.store(fields, query), nodes_.size() - 1, port});
    nodes_.back().rowsByPort[port] = streams_.back().rows;
    mostRows_ = std::max(mostRows_, streams_.back().rows);
    return streams_.back();
}

void RandomFlow::errors(Fields fields, const std::string& query) {
    FlowNode& node = nodes_.back();
    fields.insert(fields.end(),
                  {{"error_node", Kind::Text}, {"error_code", Kind::Text}, {"error_message", Kind::Carried}});
    Fields given(fields.begin(), fields.end() - 3);
    const Stream rows =
        output("error", fields,
               fmt::format("WITH failed ({0}, code) AS ({1}) SELECT {0}, '{2}', code, {3} FROM failed",
                           namesOf(given), query, node.id, unknownCell));
    streams_.pop_back();

    const bool wired = rows.rows > 0 ? !dice.oneIn(endsEarly_ ? 2 : 7) : dice.oneIn(5);
    size_t allowed = wired ? rows.rows : 0;
    if (wired && dice.oneIn(5)) {
        allowed =
            dice.pick<size_t>({rows.rows, rows.rows, rows.rows - (rows.rows > 0 ? 1 : 0), rows.rows / 2});
        node.config.set("maxErrors", allowed);
    }
    node.fails = rows.rows > allowed;
    if (wired && rows.rows > 0 && dice.oneIn(6)) {
        // They go on without the error's columns, whose names a second error would change.
        add("select", Json::parse(R"({"drop": ["error_node", "error_code", "error_message"]})"),
            {{"in", rows}});
        output("out", given, fmt::format("SELECT {} FROM {}", namesOf(given), rows.table));
        std::rotate(streams_.begin(), streams_.end() - 1, streams_.end());
    } else if (wired) {
        write(rows);
    }
}

void RandomFlow::errors(const Stream& input, const std::string& fails) {
    errors(input.fields, fmt::format("SELECT *, 'bad_value' FROM {} WHERE {}", input.table, fails));
}

bool RandomFlow::isRead(const Stream& stream) const {
    return std::ranges::any_of(nodes_, [&](const FlowNode& node) {
        return std::ranges::any_of(node.inputs,
                                   [&](const auto& input) { return input.second.table == stream.table; });
    });
}

void RandomFlow::write(const Stream& stream) {
    add("writeCsv", Json::object({{"path", fmt::format("out{}.csv", nodes_.size())}}), {{"in", stream}});
}

}
