#include "connections/json/json_table.h"

#include "connections/json/json_rows.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// A block of narrow rows stays in a core's own cache. One of wide rows is larger, to spread the cost
/// of each column, and has a bounded number of cells however sparse its keys are.
JsonBlockSize blockSizeFor(size_t batchRows, size_t columns) {
    constexpr size_t mostCells = 256 << 10;
    return {std::clamp<size_t>(batchRows * 64, 64, 256 << 10) * std::clamp<size_t>(columns / 64, 1, 8),
            std::max<size_t>(std::min(batchRows, mostCells / (columns + 1)), 1)};
}

class JsonTable : public Table {
public:
    JsonTable(const Json& settings, bool sampleOnly)
        : file_(settings["path"].text(), settings["encoding"].text()),
          recordPath_(settings["recordPath"].text()),
          layout_(recordPath_.empty() ? findJsonLayout(file_) : JsonLayout::Array),
          rows_(surveyJson(file_, layout_, recordPath_, sampleOnly), settings["types"], file_.name()) {}

    const Schema& schema() const override { return rows_.schema(); }
    std::string title() const override { return file_.name(); }

    std::optional<uint64_t> estimatedRows() const override {
        const JsonSurvey& survey = rows_.survey();
        if (!survey.sampledBytes)
            return survey.records;
        const std::optional<uint64_t> size = file_.size();
        return size ? std::optional(*size * survey.records / *survey.sampledBytes) : std::nullopt;
    }

    std::vector<std::string> decisions() const override {
        std::vector<std::string> lines{describeLayout()};
        for (size_t column = 0; column < schema().size(); ++column) {
            const auto& [name, type] = schema()[column];
            if (type.type == Type::Json &&
                std::popcount(rows_.survey().keys[column].kinds & ~unsigned{JsonNull}) > 1)
                lines.push_back(inQuotes(name) + " has values of several kinds, so it is json");
            if (type.type == Type::Float && type.form == Form::Spelled)
                lines.push_back(inQuotes(name) + " has a number that a decimal cannot hold, so it is float");
        }
        return lines;
    }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return std::make_unique<JsonScan>(*this, columns, run);
    }

    std::optional<std::string> wrappingKey() const {
        return isOneObject() ? rows_.survey().wrappingKey : std::nullopt;
    }

private:
    class JsonScan : public Scan {
    public:
        JsonScan(const JsonTable& table, std::vector<size_t> columns, const RunContext& run)
            : rows_(table.rows_), columns_(std::move(columns)), quick_(run.tuning.rewrites),
              blocks_(table.file_.read(run), table.file_.name(), table.layout_, table.recordPath_,
                      blockSizeFor(run.tuning.batchRows, columns_.size()), quick_) {}

        Task next() override {
            std::optional<JsonBlock> block = blocks_.next();
            if (!block)
                return {};
            return [this, block = std::move(*block)] { return rows_.read(block, columns_, quick_); };
        }

        std::optional<double> progress() const override { return blocks_.progress(); }

    private:
        const JsonRows& rows_;
        std::vector<size_t> columns_;
        bool quick_;
        JsonBlockReader blocks_;
    };

    bool isOneObject() const {
        return layout_ != JsonLayout::Array && rows_.survey().records == 1 && rows_.survey().badRecords == 0;
    }

    std::string describeLayout() const {
        if (const std::optional<std::string> key = wrappingKey())
            return fmt::format(
                "one object, read as one row; for a row from each item of {}, set \"recordPath\" to it",
                inQuotes(*key));
        if (isOneObject())
            return "one object, read as one row";
        if (layout_ == JsonLayout::Array)
            return recordPath_.empty() ? "an array of records"
                                       : "the records are at " + inQuotes(recordPath_);
        return layout_ == JsonLayout::Lines ? "JSON Lines" : "objects one after another";
    }

    InputFile file_;
    std::string recordPath_;
    JsonLayout layout_;
    JsonRows rows_;
};

}

Setting recordPathSetting() {
    return {.key = "recordPath",
            .label = "Path to the records",
            .help = "Where the array of records lies within a JSON document, such as `data.items`. A number "
                    "picks an item of an array."};
}

OpenedJson openJson(const Json& settings, const Environment& environment) {
    const auto table = std::make_shared<JsonTable>(settings, environment.sampleOnly);
    return {table, table->wrappingKey()};
}

}
