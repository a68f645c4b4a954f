#include "plugins/plugin.h"

#include "connections/resolve_connection.h"
#include "connections/storage/input_file.h"
#include "nodes/own_writes.h"
#include "nodes/read/table_source.h"
#include "plugins/node_columns.h"
#include "runtime/plan/plan.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// A body is run as a call in an expression, so it gets its loops, NULLs and errors as functions do.
struct BoundBody {
    NodeArguments arguments;
    ExpressionPtr call;
};

BoundBody bindBody(const BindContext& node, const RowWiseColumn& column) {
    const Overload& body = column.body;
    const auto typeAt = [&](size_t position) -> std::optional<Type> {
        if (body.parameters.empty() || body.parameterFor(position).conversion != Conversion::Exact)
            return std::nullopt;
        return body.parameterFor(position).type;
    };
    BoundBody bound;
    for (const std::string& key : column.arguments)
        bound.arguments.addSetting(node, key, typeAt);

    const Schema schema = bound.arguments.schema();
    if (body.variadic ? schema.size() + 1 < body.parameters.size() : schema.size() != body.parameters.size())
        throw FlowError("the code for the column {} takes {} values, and its settings give {}.",
                        inQuotes(column.name), body.parameters.size(), schema.size());
    std::vector<std::string> names = namesOf(schema);
    std::ranges::transform(names, names.begin(), quoteName);
    FunctionRegistry functions;
    functions.family({}).add({"NODE(value, …)"}, {body});
    bound.call = compileExpression(fmt::format("NODE({})", fmt::join(names, ", ")), schema,
                                   {functions, node.references().parameters(), node.now});
    return bound;
}

}

BoundNode rowWise(BindContext& node, const std::vector<RowWiseColumn>& columns) {
    std::vector<BoundBody> bodies;
    Schema added;
    std::vector<size_t> used;
    for (const RowWiseColumn& column : columns) {
        const BoundBody& body = bodies.emplace_back(bindBody(node, column));
        added.push_back({column.name, body.call->type()});
        std::ranges::copy(body.arguments.columnsUsed(), std::back_inserter(used));
    }
    const ExtendedRows extended(node, node.planned().type->outputs.front().name, added, used);

    BoundNode bound = batchWise(
        [bodies, extended](const Batch& rows, Output& output) {
            RowErrors errors;
            std::vector<ColumnPtr> results;
            results.reserve(bodies.size());
            for (const BoundBody& body : bodies)
                results.push_back(body.call->evaluate(body.arguments.evaluate(rows, errors), errors));
            output.fail(rows, errors);
            output.send(0, without(extended.apply(rows, results), errors.rows()));
        },
        passesThrough(used));
    bound.properties.lineage = extended.lineage();
    return bound;
}

ExpressionPtr expressionOf(const BindContext& node, const std::string& key, std::optional<Type> wanted) {
    NodeArguments arguments;
    arguments.addSetting(node, key, [&](size_t) { return wanted; });
    if (arguments.expressions().size() != 1)
        throw FlowError("its plugin takes one value from the list {}. Correct the plugin.", inQuotes(key));
    return arguments.expressions().front();
}

ConnectionPtr connectionOf(BindContext& node, const std::string& key) {
    return connectionToRead(node, resolveConnection(node, key), {});
}

BoundNode readFiles(BindContext& node, const std::string& format) {
    return bindFileSource(node, format);
}

std::string readFileText(const std::string& path) {
    constexpr size_t step = 1 << 16;
    const InputFile file(path);
    const std::unique_ptr<ByteReader> reader = file.preview();
    std::string text;
    size_t size = 0;
    while (size == text.size()) {
        text.resize(size + step);
        size += reader->read(text.data() + size, step);
    }
    text.resize(size);
    return text;
}

}
