// The examples of docs/plugins.md that use what built-in nodes use.

#include <rowflow/plugin.h>

#include <cstdlib>
#include <sstream>
#include <utility>

using namespace rowflow;

namespace {

BoundNode bindRequire(BindContext& node) {
    const ExpressionPtr condition = expressionOf(node, "condition", Type::Bool);
    node.setOutput("out", node.input());
    const auto check = [condition](const Batch& rows, Output& output) {
        RowErrors errors;
        const ColumnPtr holds = condition->evaluate(rows, errors);
        for (size_t row = 0; row < rows.rows; ++row) {
            if (holds->isNull(row) || !holds->values<bool>()[row])
                errors.add(row, "the condition does not hold.");
        }
        output.fail(rows, errors);
        output.send(0, without(rows, errors.rows()));
    };
    return batchWise(check, passesThrough(condition->columnsUsed()));
}

BoundNode bindHasColumn(BindContext& node) {
    const TablePtr table = connectionOf(node, "connectionId")->open({.table = node["table"].text()});
    const auto isThere = [columns = table->schema()](Text name) {
        return findColumn(columns, name).has_value();
    };
    return rowWise(node, {{"found", {"name"}, rowBody(isThere)}});
}

/// Lets no row through until all have come.
class Barrier : public Operator {
public:
    Barrier(const Schema& columns, RunContext& run) : spool_(typesOf(columns), {}, &run.memory) {}

    void process(size_t, const Batch& rows, Output& output) override {
        spool_.append(spool_.pack(rows, output.origin()));
    }

    Task next() override {
        if (sent_ == spool_.batches())
            return {};
        return [this, index = sent_++](Output& output) {
            output.resume(spool_.originOf(index));
            output.send(0, spool_.read(index));
        };
    }

private:
    Spool spool_;
    size_t sent_ = 0;
};

BoundNode bindBarrier(BindContext& node) {
    node.setOutput("out", node.input());
    return {.start = [columns =
                          node.input()](RunContext& run) { return std::make_unique<Barrier>(columns, run); },
            .sequential = true,
            .properties = {.needsAllInput = true}};
}

BoundNode bindPrefix(BindContext& node) {
    Schema columns = node.input();
    for (Field& column : columns)
        column.name.insert(0, node["prefix"].text());
    node.setOutput("out", columns);
    BoundNode bound = batchWise([](const Batch& rows, Output& output) { output.send(0, rows); });
    bound.properties.raisesRowErrors = false;
    bound.properties.lineage = sameColumns(columns.size());
    return bound;
}

struct BitOr {
    using State = std::optional<int64_t>;

    static size_t add(State& bits, const AggregateRow& row) { return merge(bits, row.value<int64_t>()); }
    static size_t merge(State& bits, State other) {
        if (other)
            bits = bits.value_or(0) | *other;
        return 0;
    }
    static std::string result(State bits, Column& column, size_t row) {
        column.values<int64_t>()[row] = bits.value_or(0);
        column.nulls()[row] = !bits;
        return {};
    }
};

class OneBatchScan : public Scan {
public:
    explicit OneBatchScan(Batch rows) : rows_(std::move(rows)) {}

    Task next() override {
        if (std::exchange(isDone_, true))
            return {};
        return [this] { return ScanResult{rows_}; };
    }

private:
    Batch rows_;
    bool isDone_ = false;
};

/// A row for each word of the files.
class WordTable : public Table {
public:
    explicit WordTable(const FileRequest& request) {
        std::vector<std::string> words;
        for (const std::string& path : request.paths) {
            std::istringstream text(readFileText(path));
            for (std::string word; text >> word;) {
                if (std::ssize(word) >= request.settings["shortestWord"].toInt())
                    words.push_back(word);
            }
        }
        const auto column = makeColumn({Type::Text}, words.size());
        for (size_t row = 0; row < words.size(); ++row)
            column->setText(row, words[row]);
        rows_ = {{column}, words.size()};
    }

    const Schema& schema() const override { return schema_; }
    std::string title() const override { return "the words"; }
    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext&) const override {
        return std::make_unique<OneBatchScan>(withColumns(rows_, columns));
    }

private:
    Schema schema_{{"word", {Type::Text}}};
    Batch rows_;
};

/// Gives the format the fault that a variable names.
void spoil(FormatType& format) {
    const std::string fault = std::getenv("FORMAT_FAULT") ? std::getenv("FORMAT_FAULT") : "";
    if (fault == "name")
        format.type = "csv";
    if (fault == "ending")
        format.fileExtensions = {"JSON"};
    if (fault == "setting")
        format.settings.front().key = "encoding";
    format.settings.front().required = fault == "required";
    format.isSplittable = fault == "split";
}

}

void rowflow::registerPlugin(Plugin& plugin) {
    const auto addTransform = [&](const char* type, Settings settings, BoundNode (*bind)(BindContext&)) {
        plugin.add({.type = type,
                    .inputs = {{"in"}},
                    .outputs = {{"out"}},
                    .settings = std::move(settings),
                    .bind = bind});
    };
    addTransform("require", {{"condition", SettingKind::Expression}}, bindRequire);
    addTransform("hasColumn",
                 {{"connectionId", SettingKind::Connection},
                  {.key = "table", .kind = SettingKind::Table, .scope = "connectionId"},
                  {"name", SettingKind::Column}},
                 bindHasColumn);
    addTransform("barrier", {}, bindBarrier);
    addTransform("prefix", {{"prefix"}}, bindPrefix);

    plugin.functions.addAggregate(
        {"BIT_OR(n)", "The bits that any value has.", "BIT_OR(n)", "3"},
        {[](const ColumnType*) { return aggregatorOf(BitOr(), {Type::Int}, {Type::Int}); }});

    const Setting shortest{.key = "shortestWord", .kind = SettingKind::Integer, .defaultValue = 1};
    plugin.add(
        FormatType{.type = "words",
                   .fileExtensions = {"words"},
                   .settings = {shortest},
                   .open = [](const FileRequest& request) { return std::make_shared<WordTable>(request); }});
    plugin.add({.type = "readWords",
                .outputs = {{"out"}},
                .settings = {{.key = "path", .kind = SettingKind::InputFile, .required = true}, shortest},
                .bind = [](BindContext& node) { return readFiles(node, "words"); }});
    spoil(plugin.formats.front());
}
