#include "connections/formats/json/json_table.h"

#include "connections/formats/file_table.h"
#include "connections/formats/json/json_rows.h"
#include "connections/sparse_table.h"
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

class JsonTable : public FileTable, public SparseTable {
public:
    JsonTable(const Json& settings, std::vector<std::string> paths, bool sampleOnly)
        : FileTable(settings, std::move(paths)), recordPath_(settings["recordPath"].text()),
          rows_(surveyJson(
                    fileCount(), [this](size_t file) { return openToSurvey(file); }, recordPath_, sampleOnly),
                settings["types"], title(), settings) {
        setColumns(rows_.schema(), settings);
        if (settings["renamedColumns"].text() != "null")
            listFileColumns();
        if (rows_.survey().records == 0 && rows_.schema().empty())
            noteOmission(0, "records", "finds no records, so it has no columns unless \"types\" names them");
    }

    bool isSometimesAbsent(size_t column) const override { return rows_.isSometimesAbsent(column); }

    std::optional<uint64_t> estimatedRows() const override {
        return extrapolate(rows_.survey().records, rows_.survey().fraction);
    }

    std::vector<std::string> decisions() const override {
        std::vector<std::string> lines{describeLayout()};
        for (size_t column = 0; column < rows_.schema().size(); ++column) {
            const auto& [name, type] = schema()[column];
            if (type.type == Type::Json &&
                std::popcount(rows_.survey().keys[column].kinds & ~unsigned{JsonNull}) > 1)
                lines.push_back(inQuotes(name) + " has values of several kinds, so it is json");
            if (type.isSpelledAsDeclared() && (rows_.survey().keys[column].kinds & JsonFloat) != 0)
                lines.push_back(
                    inQuotes(name) + " has a number that a decimal cannot hold, " +
                    (type.type == Type::Float ? "so it is float" : "which has a value only as a float"));
        }
        std::ranges::copy(rows_.decisions(), std::back_inserter(lines));
        return lines;
    }

    std::string refusalOf(size_t column) const override {
        if (std::string refusal = rows_.refusalOf(column); !refusal.empty())
            return refusal;
        return fileColumns_.size() > 1 && column < names_.size() ? whyRenamed(column, fileColumns_, names_)
                                                                 : "";
    }

    std::string onlyProblem() const { return rows_.survey().records == 0 ? rows_.survey().firstProblem : ""; }

    std::optional<std::string> wrappingKey() const {
        return isOneObject() ? rows_.survey().wrappingKey : std::nullopt;
    }

private:
    class JsonScan : public Scan {
    public:
        JsonScan(const JsonTable& table, const JsonFile& file, const FilePiece& piece,
                 std::vector<size_t> columns, const RunContext& run)
            : rows_(table.rows_), input_(file.input), columns_(std::move(columns)),
              quick_(run.tuning.rewrites),
              blocks_(piece.readIn(*input_, run), input_->name(), file.layout, table.recordPath_,
                      blockSizeFor(run.tuning.batchRows, columns_.size()), quick_,
                      {.line = piece.line, .offset = piece.from}) {}

        Task next() override {
            std::optional<JsonBlock> block = blocks_.next();
            if (!block)
                return {};
            return [this, block = std::move(*block)] {
                return rows_.read(block, columns_, quick_, input_->name());
            };
        }

        std::optional<double> progress() const override { return blocks_.progress(); }

    private:
        const JsonRows& rows_;
        std::shared_ptr<const InputFile> input_;
        std::vector<size_t> columns_;
        bool quick_;
        JsonBlockReader blocks_;
    };

    void listFileColumns() {
        names_ = namesOf(rows_.schema());
        // Of many files, most are alike.
        std::set<std::pair<std::vector<bool>, std::vector<bool>>> seen;
        for (const JsonSurvey::File& file : rows_.survey().files) {
            FileColumns own{file.name, std::vector<bool>(names_.size()), std::vector<bool>(names_.size())};
            for (size_t key = 0; key < file.recordsWith.size(); ++key) {
                own.has[key] = file.recordsWith[key] > 0;
                own.alwaysHas[key] = own.has[key] && file.recordsWith[key] == file.records;
            }
            if (seen.emplace(own.has, own.alwaysHas).second)
                fileColumns_.push_back(std::move(own));
        }
    }

    JsonFile open(size_t file) const {
        std::shared_ptr<const InputFile> input = openFile(file);
        // A survey of a sample does not come to every file.
        const JsonLayout layout = file < layouts_.size() ? layouts_[file]
                                  : recordPath_.empty()  ? findJsonLayout(*input)
                                                         : JsonLayout::Array;
        return {std::move(input), layout};
    }

    JsonFile openToSurvey(size_t file) {
        JsonFile opened = open(file);
        layouts_.push_back(opened.layout);
        return opened;
    }

    std::unique_ptr<Scan> scanPiece(const FilePiece& piece, const std::vector<size_t>& columns,
                                    const RunContext& run) const override {
        return std::make_unique<JsonScan>(*this, open(piece.file), piece, columns, run);
    }

    RowStarts rowStarts(size_t file, const InputFile& input, size_t step) const override {
        if (open(file).layout != JsonLayout::Lines)
            return {};
        return [blocks = std::make_shared<JsonBlockReader>(input.preview(), input.name(), JsonLayout::Lines,
                                                           "", JsonBlockSize{step, SIZE_MAX},
                                                           true)]() -> std::optional<RowStart> {
            const std::optional<JsonBlock> block = blocks->next();
            return block ? std::optional(RowStart{block->offset, block->line}) : std::nullopt;
        };
    }

    std::string placeInFile(size_t, uint64_t) const override { return {}; }

    /// Or one in each file.
    bool isOneObject() const {
        return layouts_.front() != JsonLayout::Array && rows_.survey().records == layouts_.size() &&
               rows_.survey().badRecords == 0;
    }

    std::string describeLayout() const {
        if (const std::optional<std::string> key = wrappingKey())
            return fmt::format(
                "one object, read as one row; for a row from each item of {}, set \"recordPath\" to it",
                inQuotes(*key));
        if (isOneObject())
            return "one object, read as one row";
        if (layouts_.front() == JsonLayout::Array)
            return recordPath_.empty() ? "an array of records"
                                       : "the records are at " + inQuotes(recordPath_);
        return layouts_.front() == JsonLayout::Lines ? "JSON Lines" : "objects one after another";
    }

    std::string recordPath_;
    std::vector<JsonLayout> layouts_;
    JsonRows rows_;
    std::vector<std::string> names_;
    std::vector<FileColumns> fileColumns_;
};

}

Setting recordPathSetting() {
    return {.key = "recordPath",
            .label = "Path to the records",
            .help = "Where the array of records lies within a JSON document, such as `data.items`. A number "
                    "picks an item of an array."};
}

FormatType jsonFormatType() {
    return {.type = "json",
            .title = "JSON",
            .fileExtensions = {"json", "jsonl", "ndjson"},
            .settings = Settings{recordPathSetting(), typesSetting(), encodingSetting()} +
                        spellingSettings() + Settings{renamedColumnsSetting()},
            .open =
                [](const FileRequest& files) {
                    return std::make_shared<JsonTable>(files.settings, files.paths, files.sampleOnly);
                },
            .recognises =
                [](std::string_view content) { return content.starts_with('[') || content.starts_with('{'); },
            .isText = true,
            .isSplittable = true,
            .samplesOnlyColumns = true};
}

JsonFindings jsonFindingsOf(const Table& table) {
    const auto& json = dynamic_cast<const JsonTable&>(table);
    return {json.wrappingKey(), json.onlyProblem()};
}

}
