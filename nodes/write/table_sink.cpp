#include "nodes/write/table_sink.h"

#include "algorithms/matching/group_keys.h"
#include "algorithms/matching/number_spellings.h"
#include "algorithms/matching/sameness.h"
#include "connections/sql/database_writer.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Keeps a table's columns of numbers from changing or merging what may be codes, by the rule of sameness.h.
class CodeGuard {
public:
    CodeGuard(WriteRequest request, std::vector<NumberStorage> storage)
        : request_(std::move(request)), storage_(std::move(storage)) {}

    /// Throws RunError for two keys that only the table would take for one.
    void check(const Batch& batch, RowErrors& errors) {
        for (size_t column = 0; column < storage_.size(); ++column) {
            const Column& cells = *batch.columns[column];
            const std::string& name = request_.columns[column].name;
            const bool isKey = std::ranges::count(request_.keys, column) > 0;
            if (isKey)
                refuseCutIds(cells, name, errors);
            if (!losesSpelling(cells, column))
                continue;
            if (isKey || storage_[column] == NumberStorage::Integers ||
                (storage_[column] == NumberStorage::Numbers &&
                 (cells.type().sample.isWhole || cells.type().type == Type::Text)))
                refuseExponents(cells, name, storage_[column] == NumberStorage::Integers, errors);
        }
        compareKeys(batch, errors);
    }

private:
    bool losesSpelling(const Column& cells, size_t column) const {
        return storage_[column] != NumberStorage::None &&
               (cells.type().type == Type::Text || mayHoldCodes(cells.type()));
    }

    static void refuseExponents(const Column& cells, std::string_view name, bool isInteger,
                                RowErrors& errors) {
        for (size_t row = 0; row < cells.size(); ++row) {
            const std::string_view cell = trimAscii(cells.texts()[row]);
            const bool isCut = isInteger && isCutId(cell);
            if (cells.isNull(row) || !(isCut || hasBareExponent(cell)))
                continue;
            errors.add(row, fmt::format("{} in column {} {}. If that column holds numbers, make it "
                                        "\"decimal\" with \"types\" on its reader or connection.",
                                        inQuotes(cell), inQuotes(name),
                                        isCut ? "looks like an id whose last digits a spreadsheet has cut "
                                                "off. Export it again as text"
                                              : "may be a code, which a column of numbers would change. To "
                                                "keep it, read and store it as text"));
        }
    }

    /// With exponents refused, only keys with a fraction have two spellings, so no others are remembered.
    void compareKeys(const Batch& batch, const RowErrors& errors) {
        std::vector<ColumnPtr> parts;
        std::vector<bool> hasFraction(batch.rows);
        for (const size_t key : request_.keys) {
            const ColumnPtr& cells = parts.emplace_back(batch.columns[key]);
            if (!losesSpelling(*cells, key))
                continue;
            for (size_t row = 0; row < batch.rows; ++row) {
                if (!cells->isNull(row) && cells->texts()[row].find('.') != std::string_view::npos)
                    hasFraction[row] = true;
            }
            if (cells->type().type == Type::Text)
                parts.back() = relabel(*cells, guessedType(Type::Decimal));
        }
        if (std::ranges::count(hasFraction, true) == 0)
            return;
        for (size_t part = 0; part < parts.size(); ++part) {
            if (storage_[request_.keys[part]] == NumberStorage::None && mayHoldCodes(parts[part]->type()))
                parts[part] = relabel(*parts[part], {Type::Text});
        }
        const Keys keys = groupKeys(parts, batch.rows);
        for (size_t row = 0; row < batch.rows; ++row) {
            if (!hasFraction[row] || errors.has(row))
                continue;
            const std::string_view own = keys.spellings ? keys.spellings->texts()[row] : std::string_view();
            const auto first = spellings_.try_emplace(std::string(keys.bytes->texts()[row]), own).first;
            if (const std::vector<SpellingClash> clashes = clashesBetween(first->second, own);
                !clashes.empty())
                throw RunError(
                    "{} To keep them apart, the table's column must be text too.",
                    clashes.front().message(request_.columns[request_.keys[clashes.front().part]].name));
        }
    }

    WriteRequest request_;
    std::vector<NumberStorage> storage_;
    /// By key, as it first came.
    boost::unordered_flat_map<std::string, std::string> spellings_;
};

class TableSink : public Operator {
public:
    TableSink(std::unique_ptr<TableWriter> writer, WriteRequest request,
              const std::vector<std::string>& sources)
        : writer_(std::move(writer)), database_(dynamic_cast<DatabaseWriter*>(writer_.get())),
          request_(std::move(request)) {
        if (database_ && !sources.empty())
            database_->lockBeforeReading(sources);
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        if (database_) {
            if (batch.rows == 0)
                return;
            if (request_.columns.empty())
                throw RunError("the rows have no columns to write. Check the settings of their reader.");
            if (!codes_)
                codes_.emplace(request_, database_->numberStorage());
            codes_->check(batch, errors);
        }
        writer_->write(batch, errors);
        output.fail(batch, errors);
    }

    void finish() override { writer_->finish(); }
    void report(OperatorReport& report) const override {
        std::ranges::move(writer_->warnings(), std::back_inserter(report.warnings));
    }

private:
    std::unique_ptr<TableWriter> writer_;
    /// The same writer, or null.
    DatabaseWriter* database_;
    WriteRequest request_;
    std::optional<CodeGuard> codes_;
};

}

BoundNode bindTableSink(const ConnectionPtr& connection, const WriteRequest& request,
                        const std::vector<std::string>& sources) {
    return {.start =
                [connection, request, sources](RunContext& run) {
                    return std::make_unique<TableSink>(connection->startWriting(request, run), request,
                                                       sources);
                },
            .sequential = true};
}

}
