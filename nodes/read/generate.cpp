#include "expressions/expression_setting.h"
#include "nodes/read/series.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"
#include "runtime/values/intervals.h"
#include "runtime/values/looks.h"
#include "runtime/values/time_text.h"

#include <algorithm>

namespace rowflow {
namespace {

class Generate : public Operator {
public:
    Generate(Series series, const RunContext& run)
        : series_(std::move(series)), batchRows_(run.tuning.batchRows) {}

    Task next() override {
        const size_t rows = std::min<uint64_t>(batchRows_, series_.count - given_);
        if (rows == 0)
            return {};
        given_ += rows;
        return [this, rows, first = given_ - rows](Output& output) {
            const std::shared_ptr<Column> values = makeColumn({series_.type}, rows);
            series_.fill(*values, first);
            output.send(0, {{values}, rows, {first}});
        };
    }

    std::optional<double> progress() const override {
        return series_.count == 0 ? 1 : static_cast<double>(given_) / static_cast<double>(series_.count);
    }
    std::optional<uint64_t> expectedRows() const override { return series_.count; }
    std::string placeOf(uint64_t rowNumber) const override {
        return fmt::format("generated row {}", rowNumber + 1);
    }

private:
    Series series_;
    size_t batchRows_;
    uint64_t given_ = 0;
};

/// Such as 2026-01-31, which as an expression would be the number 1994, or `1 month`.
bool isBareTime(std::string_view text) {
    if (text.empty() || !(isDigit(text.front()) || text.front() == '-'))
        return false;
    // A bare month, or a day that does not exist, is refused and not computed.
    if (text.size() >= 7 && text.find('-') == 4 &&
        text.find_first_not_of("0123456789-") == std::string_view::npos)
        return true;
    const bool hasUnit = std::ranges::any_of(text, isAsciiLetter) && text.find(' ') != std::string_view::npos;
    const Look::Kind look = lookOf(text, {}).kind;
    return look == Look::Time || look == Look::Clock || isAmbiguousDate(text) ||
           (hasUnit && parseInterval(text));
}

/// Text, such as a parameter's, is taken for the first of these that it spells.
ColumnPtr valueOfText(const ColumnPtr& text) {
    if (isAmbiguousDate(text->texts()[0]))
        throw FlowError("{} could be more than one date. Write it like 2026-01-31.",
                        inQuotes(text->texts()[0]));
    // Midnight is a time of day, and does not make a date.
    const bool hasClock = text->texts()[0].find(':') != std::string_view::npos;
    for (const Type type : {Type::Decimal, hasClock ? Type::Timestamp : Type::Date, Type::Timestamp,
                            Type::Instant, Type::Time, Type::Interval}) {
        RowErrors errors = RowErrors::withoutMessages();
        if (ColumnPtr value = convert(text, type, errors); errors.empty())
            return value;
    }
    throw FlowError("{} is not a number or a time. Write one like 10, 2026-01-31 or INTERVAL '1 month'.",
                    inQuotes(text->texts()[0]));
}

/// One cell, or null where the setting is absent.
ColumnPtr evaluateSetting(const BindContext& node, const std::string& key) {
    const std::string_view text = trimAscii(node[key].text());
    if (text.empty() && key == "step")
        return nullptr;
    return inSetting(key, [&] {
        RowErrors errors;
        const ColumnPtr cell =
            isBareTime(text) ? textCell(text)
                             : compileSetting(node, key, node[key].text(), {})->evaluate({{}, 1}, errors);
        if (!errors.empty())
            throw FlowError("{}", errors.inRowOrder().front().message);
        const bool isText = isStoredAsView(cell->type().type);
        const ColumnPtr value = isText ? asText(cell) : cell;
        if (value->isNull(0))
            throw FlowError("it is NULL. Give it a value, as with COALESCE.");
        return isText ? valueOfText(value) : value;
    });
}

BoundNode bindGenerate(BindContext& node) {
    if (node["column"].text().empty())
        throw SettingError("column", "it needs a name.");
    const ColumnPtr first = evaluateSetting(node, "first");
    const ColumnPtr last = evaluateSetting(node, "last");
    const Series series = makeSeries(first, last, evaluateSetting(node, "step"));
    const Schema columns{{node["column"].text(), {series.type}}};
    node.setOutput("out", columns);
    node.setErrorColumns(columns);
    node.explain(fmt::format("gives {}{} from {} towards {}", series.count == INT64_MAX ? "at least " : "",
                             countOf(series.count, "row"), spell(*first, 0), spell(*last, 0)));
    if (series.count == 0)
        node.warn(
            fmt::format("It gives no rows, since its step leads from {} away from {}. To count the other "
                        "way, change the sign of \"step\".",
                        spell(*first, 0), spell(*last, 0)));
    return {.start = [series](RunContext& run) { return std::make_unique<Generate>(series, run); },
            .properties = {.raisesRowErrors = false}};
}

}

NodeType generateNode() {
    return {
        .type = "generate",
        .title = "Generate",
        .category = "Read",
        .summary = "Gives a row for each number or time in a range, such as every day of a year.",
        .role = Role::Source,
        .outputs = {{"out", "One column with the values."}},
        .settings =
            {{.key = "column", .label = "Column", .help = "The name of the column.", .defaultValue = "value"},
             {.key = "first",
              .kind = SettingKind::Expression,
              .label = "First",
              .help = "A number or a time, such as `1` or `DATE '2026-01-31'`.",
              .required = true},
             {.key = "last",
              .kind = SettingKind::Expression,
              .label = "Last",
              .help = "No value goes past this one, such as `100` or `CURRENT_DATE`.",
              .required = true},
             {.key = "step",
              .kind = SettingKind::Expression,
              .label = "Step",
              .help = "Such as `0.5`, `-1` or `INTERVAL '1 month'`. By default 1, or a day for dates."}},
        .bind = bindGenerate,
        .keywords = {"sequence", "series", "range", "calendar", "counter"}};
}

}
