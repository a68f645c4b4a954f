#pragma once

// A seeded random flow over messy tables, built together with SQLite's answer for each of its ports.

#include "tests/nodes/random_flow_tables.h"

#include <map>

namespace rowflow::test::random_flow {

/// An output of a node, with the rows that the model expects there.
struct Stream : Relation {
    size_t node = 0;
    std::string port;
};

struct FlowNode {
    std::string id;
    std::string type;
    Json config;
    /// Further settings that must not change the result. Each run takes one.
    std::vector<Json> variants;
    /// By the name of the input.
    std::vector<std::pair<std::string, Stream>> inputs;
    std::map<std::string, size_t> rowsByPort;
    /// The model has a row error here that the node's wires and `maxErrors` do not allow.
    bool fails = false;
    /// It is a Limit that gets all the rows that it wants.
    bool stopsInput = false;
};

class RandomFlow {
public:
    enum class Shape : uint8_t {
        Any,
        /// Joins and Lookups and then a Filter, with no rows taken off on the way.
        FilteredMatches,
    };

    explicit RandomFlow(unsigned seed, Shape shape = Shape::Any);

    const std::vector<FlowNode>& nodes() const { return nodes_; }
    FlowDocument document(size_t variant) const;
    size_t mostRows() const { return mostRows_; }
    /// The flow has few branches and ends in a Limit, so that errors can lie past the rows that count.
    bool endsEarly() const { return endsEarly_; }

    // The rest is for the makers of nodes, each of which takes inputs, adds its node, and states its outputs.

    /// Mostly the newest output.
    Stream input();
    /// A new reader, or an earlier output for a branch.
    Stream otherInput();
    MessyTable newTable(bool mayBeRagged);
    std::string newName() { return fmt::format("c{}", ++names_); }

    /// The reference holds until the next node is added.
    FlowNode& add(const std::string& type, Json config, std::vector<std::pair<std::string, Stream>> inputs);
    /// Gives the newest node an output with the rows of a query.
    Stream output(const std::string& port, const Fields& fields, const std::string& query);
    /// The same for `error`, which it may wire. The query gives the fields and the error's code. This comes
    /// after the other outputs, since it can add nodes.
    void errors(Fields fields, const std::string& query);
    /// For a node whose only errors are the `bad_value` rows of its input for which the SQL `fails` holds.
    void errors(const Stream& input, const std::string& fails);

    Dice dice;
    FlowFolder folder;
    SqliteModel model;
    Json connections = Json::object();
    /// Off where the flow holds something that the model cannot state.
    bool isModelled = true;
    /// A table has text that is not UTF-8, which fails only the runs that read that column.
    bool hasDamagedCell = false;

private:
    Stream newestOutput() const;
    bool isRead(const Stream& stream) const;
    void write(const Stream& stream);

    bool endsEarly_;
    std::vector<FlowNode> nodes_;
    std::vector<Stream> streams_;
    TableOrder tableOrder_{};
    size_t tables_ = 0;
    size_t names_ = 0;
    size_t mostRows_ = 0;
};

}
