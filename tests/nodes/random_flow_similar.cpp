// SQLite cannot say what is similar, so these flows are held only against their own plain run. The rows that
// the model is given serve to size the nodes that follow.

#include "tests/nodes/random_flow_expressions.h"
#include "tests/nodes/random_flow_nodes.h"

namespace rowflow::test::random_flow {
namespace {

/// The tables' texts are short, so words around them make names that are near each other.
std::string nameFrom(const Term& term, const char* words) {
    return fmt::format("'{} ' || ({})", words, term.text);
}

void addSimilarLookup(RandomFlow& flow) {
    const Stream in = flow.input();
    const MessyTable table = flow.newTable(false);
    const Fields& columns = table.sound.fields;
    Terms row(in.fields, flow.dice);
    Json keys = Json::array(
        {Json::object({{"expression", nameFrom(row.key(Kind::Text),
                                               flow.dice.pick({"Harbour Supply", "Harbuor Supply Ltd"}))},
                       {"column", nameFrom({columns[3].name}, "Harbour Supply")},
                       {"operator", "similar"}})});
    if (flow.dice.oneIn(2))
        keys.items().push_back(Json::object({{"expression", row.key(Kind::Number).text},
                                             {"column", "k"},
                                             {"operator", flow.dice.pick({"=", "=", "<=", "similar"})}}));
    const Field confidence{flow.newName(), Kind::Carried};
    Json config = Json::object({{"keys", keys},
                                {"fields", Json::array({columns[0].name})},
                                {"confidenceColumn", confidence.name},
                                {"minConfidence", flow.dice.pick({0.1, 0.55, 0.9})},
                                {"oneToOne", flow.dice.oneIn(3)},
                                {"onMultiple", "first"},
                                {"onFailure", flow.dice.pick({"emit", "drop"})}});
    std::vector<std::pair<std::string, Stream>> inputs{{"in", in}};
    useAsReference(flow, table, config, inputs);
    flow.add("lookup", config, inputs).variants = {Json::object({{"strategy", "auto"}}),
                                                   Json::object({{"strategy", "perKey"}})};
    Fields fields = in.fields;
    fields.insert(fields.end(), {columns[0], confidence});
    flow.output("out", fields, "SELECT *, NULL, NULL FROM " + in.table);
    flow.output("unmatched", in.fields, "SELECT * FROM " + in.table);
    flow.output("review",
                {{"key", Kind::Text},
                 {"candidate", Kind::Text},
                 {"confidence", Kind::Carried},
                 {"reason", Kind::Text},
                 {"rows", Kind::Carried},
                 columns[0]},
                "SELECT NULL, NULL, NULL, NULL, NULL, NULL FROM " + in.table);
    flow.errors(in, "1");
}

void addSimilarDistinct(RandomFlow& flow) {
    const Stream in = flow.input();
    Terms terms(in.fields, flow.dice);
    const Term name = terms.key(Kind::Text);
    if (name.isConstant)
        return;
    Fields fields = in.fields;
    fields.push_back({flow.newName(), Kind::Text});
    Json config = Json::object(
        {{"similarKeys", Json::array({Json::object({{"expression", nameFrom(name, "Harbour Supply")},
                                                    {"as", fields.back().name}})})},
         {"keepAll", flow.dice.oneIn(4)}});
    if (const Term key = terms.key(Kind::Number); !key.isConstant && flow.dice.oneIn(2))
        config.set("keys", Json::array({key.text}));
    if (const std::optional<Term> order = terms.ordering(); order && flow.dice.oneIn(2))
        config.set("orderBy", order->text);
    flow.add("distinct", config, {{"in", in}});
    for (const char* port : {"out", "duplicates"})
        flow.output(port, fields, "SELECT *, NULL FROM " + in.table);
    flow.errors(in, "1");
}

}

void addSimilarKeys(RandomFlow& flow) {
    flow.isModelled = false;
    flow.dice.pick({addSimilarLookup, addSimilarLookup, addSimilarDistinct})(flow);
}

}
