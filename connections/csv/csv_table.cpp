#include "connections/csv/csv_table.h"

#include "connections/csv/csv_rows.h"
#include "runtime/text/utf8.h"

#include <numeric>
#include <utility>

namespace rowflow {
namespace {

/// With its columns and its output, a block of the default size stays in a core's own cache.
size_t blockBytesFor(size_t batchRows) {
    return std::clamp<size_t>(batchRows * 64, 64, 256 << 10);
}

class CsvTable : public Table {
public:
    explicit CsvTable(const Json& settings)
        : file_(settings["path"].text(), settings["encoding"].text()),
          layout_(findCsvLayout(file_, settings)),
          types_(layout_.names, readSample(), settings, layout_.syntax.separator == ';', file_.name()) {}

    const Schema& schema() const override { return types_.schema(); }
    std::string title() const override { return file_.name(); }
    std::optional<uint64_t> estimatedRows() const override { return estimatedRows_; }

    std::string placeOf(uint64_t rowNumber) const override { return fmt::format("line {}", rowNumber); }

    std::vector<std::string> omissions() const override {
        if (layout_.title.empty())
            return {};
        return {fmt::format("takes line {} as the header and skips {} above it, unless \"skipRows\" is set",
                            layout_.skippedLines + 1, inQuotes(layout_.title))};
    }

    std::vector<std::string> decisions() const override {
        std::vector<std::string> lines{fmt::format("separator {}{}", inQuotes({&layout_.syntax.separator, 1}),
                                                   layout_.syntax.padded ? ", with spaces after it" : "")};
        for (const auto& [name, type] : schema()) {
            if (type.spelling.decimalMark == ',')
                lines.push_back(inQuotes(name) + " has decimal commas");
            if (type.spelling.dateOrder != DateOrder::Unknown)
                lines.push_back(inQuotes(name) + (type.spelling.dateOrder == DateOrder::DayFirst
                                                      ? " has the day first"
                                                      : " has the month first"));
            if (type.hasStrays)
                lines.push_back(fmt::format("{} has cells that are not of its type, {}", inQuotes(name),
                                            typeName(type.type)));
        }
        return lines;
    }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return std::make_unique<CsvScan>(*this, columns, run);
    }

private:
    class CsvScan : public Scan {
    public:
        CsvScan(const CsvTable& table, std::vector<size_t> columns, const RunContext& run)
            : table_(table), columns_(std::move(columns)), linesAbove_(table.layout_.skippedLines),
              blocks_(table.file_.read(run), table.file_.name(), table.layout_.syntax, table.layout_.data,
                      blockBytesFor(run.tuning.batchRows), run.tuning.rewrites) {}

        Task next() override {
            std::shared_ptr<const CsvBlock> block = blocks_.next();
            if (!block && linesAbove_ == 0)
                return {};
            return [this, block = std::move(block), linesAbove = std::exchange(linesAbove_, 0)] {
                ScanResult result =
                    block ? readCsvRows(*block, table_.layout_, &table_.types_, columns_, table_.file_.name())
                          : ScanResult();
                result.skipped += linesAbove;
                return result;
            };
        }

        std::optional<double> progress() const override { return blocks_.progress(); }

    private:
        const CsvTable& table_;
        std::vector<size_t> columns_;
        uint64_t linesAbove_;
        CsvBlockReader blocks_;
    };

    /// The first rows as text. Also estimates the number of rows.
    std::vector<Batch> readSample() {
        constexpr uint64_t mostBytes = 64 << 20;
        std::vector<size_t> columns(layout_.names.size());
        std::iota(columns.begin(), columns.end(), 0);
        CsvBlockReader blocks(file_.preview(), file_.name(), layout_.syntax, layout_.data, 128 << 10, true);
        std::vector<Batch> sample;
        uint64_t rows = 0;
        uint64_t bytes = 0;
        try {
            for (std::shared_ptr<const CsvBlock> block;
                 rows < sampleRows && bytes < mostBytes && (block = blocks.next());) {
                const Batch batch = readCsvRows(*block, layout_, nullptr, columns, file_.name()).rows;
                if (batch.rows > 0)
                    sample.push_back(slice(batch, 0, sampleRows - rows));
                rows += batch.rows;
                bytes += block->index.size();
            }
        } catch (const RunError&) {
            // The run meets the same fault, after any error in an earlier row.
        }
        if (const auto size = file_.size(); size && bytes > 0)
            estimatedRows_ = static_cast<uint64_t>(static_cast<double>(*size) / static_cast<double>(bytes) *
                                                   static_cast<double>(rows));
        return sample;
    }

    InputFile file_;
    CsvLayout layout_;
    std::optional<uint64_t> estimatedRows_;
    CellTypes types_;
};

}

Settings csvSettings() {
    return Settings{{.key = "separator",
                     .label = "Separator",
                     .help = "One character, or `tab`. By default the file shows which of comma, semicolon, "
                             "tab and bar it is."},
                    {.key = "header",
                     .kind = SettingKind::Bool,
                     .label = "Has a header",
                     .help = "Without one, the columns are `column1`, `column2` and so on.",
                     .defaultValue = true},
                    {.key = "skipRows",
                     .kind = SettingKind::Integer,
                     .label = "Lines above the header",
                     .help = "By default a title or export details are recognised and skipped. 0 skips none.",
                     .advanced = true,
                     .minimum = 0},
                    encodingSetting()} +
           cellSettings();
}

TablePtr openCsv(const Json& settings) {
    return std::make_shared<CsvTable>(settings);
}

}
