#include "expressions/expression_setting.h"
#include "expressions/functions/regex.h"
#include "expressions/functions/trimming.h"
#include "nodes/shape/expansion.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

struct SplitPlan {
    /// Gives the column as text.
    ExpressionPtr text;
    /// Its position, if it is of the type json.
    std::optional<size_t> jsonColumn;
    std::string separator;
    /// In place of a separator.
    std::unique_ptr<Regex> pattern;
    bool trims = true;
    /// 0 where it makes rows.
    size_t partColumns = 0;
    ColumnType partType;
    ExpandedColumns columns;
};

/// Their brackets and quotes would end up in the parts.
void refuseArrays(const Column& json, RowErrors& errors) {
    for (size_t row = 0; row < json.size(); ++row) {
        if (const std::string_view cell = json.texts()[row]; cell.starts_with('['))
            errors.add(row, fmt::format("{} is a JSON array, and not text. Use Unnest to get its items.",
                                        inQuotes(cell)));
    }
}

class Split : public Operator {
public:
    Split(std::shared_ptr<const SplitPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run),
          regex_(plan_->pattern ? &plan_->pattern->with(RegexFlags("")) : nullptr) {}

    void process(size_t, const Batch& input, Output& output) override {
        RowErrors errors;
        if (plan_->jsonColumn)
            refuseArrays(*input.columns[*plan_->jsonColumn], errors);
        output.fail(input, errors);
        const Batch batch = without(input, errors.rows());
        const ColumnPtr cells = plan_->text->evaluate(batch, errors);
        if (plan_->partColumns > 0)
            makeColumns(batch, *cells, output);
        else
            makeRows(batch, *cells, output);
    }

private:
    /// Calls `visit` for at least one part and at most `most`, the last of which has the rest.
    template <class Visit>
    void forEachPart(std::string_view text, size_t most, Visit visit) const {
        const bool trims = plan_->trims;
        const auto give = [&](std::string_view part) { visit(trims ? withoutWhiteSpace(part) : part); };
        if (regex_) {
            const char* start = text.data();
            for (RegexMatches matches(*regex_, text, 0, 0); most > 1 && !text.empty() && matches.next();) {
                const std::string_view gap = matches.group(0);
                // As in PostgreSQL, an empty match divides only where it has characters on both sides.
                if (gap.empty() && (gap.data() == start || gap.data() == text.end()))
                    continue;
                give({start, gap.data()});
                start = gap.end();
                --most;
            }
            return give({start, text.end()});
        }
        const std::string_view separator = plan_->separator;
        for (size_t at = 0; most > 1 && (at = findIn(text, separator)) != std::string_view::npos; --most) {
            give({text.data(), at});
            text.remove_prefix(at + separator.size());
        }
        give(text);
    }

    /// An empty part is NULL, like an empty cell of a file.
    static void setPart(Column& parts, size_t row, std::string_view part) {
        parts.texts()[row] = part;
        parts.nulls()[row] = part.empty();
    }

    std::shared_ptr<Column> makeParts(const Column& cells, size_t rows) const {
        std::shared_ptr<Column> parts = makeColumn(plan_->partType, rows);
        parts->holdTextOf(cells);
        return parts;
    }

    void makeColumns(const Batch& batch, const Column& cells, Output& output) const {
        std::vector<std::shared_ptr<Column>> parts(plan_->partColumns);
        std::ranges::generate(parts, [&] { return makeParts(cells, batch.rows); });
        for (size_t row = 0; row < batch.rows; ++row) {
            size_t count = 0;
            forEachPart(cells.texts()[row], parts.size(),
                        [&](std::string_view part) { setPart(*parts[count++], row, part); });
            for (; count < parts.size(); ++count)
                setPart(*parts[count], row, {});
        }
        const std::vector<ColumnPtr> made(parts.begin(), parts.end());
        output.send(0, plan_->columns.completed(plan_->columns.repeatedOf(batch), made));
    }

    void makeRows(const Batch& batch, const Column& cells, Output& output) const {
        ExpandedRows<std::string_view> expanded(plan_->columns, batch, run_, output,
                                                [&](const RowList&, std::span<const std::string_view> texts) {
                                                    const std::shared_ptr<Column> parts =
                                                        makeParts(cells, texts.size());
                                                    for (size_t row = 0; row < texts.size(); ++row)
                                                        setPart(*parts, row, texts[row]);
                                                    return std::vector<ColumnPtr>{parts};
                                                });
        for (uint32_t row = 0; row < batch.rows; ++row)
            forEachPart(cells.texts()[row], SIZE_MAX,
                        [&](std::string_view part) { expanded.add(row, part); });
        expanded.flush();
    }

    std::shared_ptr<const SplitPlan> plan_;
    const RunContext& run_;
    const CompiledRegex* regex_;
};

std::unique_ptr<Regex> compilePattern(const std::string& pattern) {
    try {
        return std::make_unique<Regex>(pattern);
    } catch (const Error& error) {
        throw SettingError("pattern", error.message());
    }
}

BoundNode bindSplit(BindContext& node) {
    const Schema& input = node.input();
    const size_t column = inSetting("column", [&] { return requireColumn(input, node["column"].text()); });
    const auto plan = std::make_shared<SplitPlan>();
    plan->text = compileSetting(node, "column", quoteName(input[column].name), input, Type::Text);
    if (input[column].type.type == Type::Json)
        plan->jsonColumn = column;
    plan->separator = node["separator"].text();
    if (plan->separator.empty() == node["pattern"].text().empty())
        throw SettingError("separator", Message::of("give either a {}, such as a comma, or a {}.",
                                                    SettingKey{"separator"}, SettingKey{"pattern"}));
    if (plan->separator.empty())
        plan->pattern = compilePattern(node["pattern"].text());
    plan->trims = node["trim"].isTrue();
    // The parts may be numbers or times though no whole cell looks like one.
    plan->partType = {.spelling = plan->text->type().spelling, .sample = {.looksOrdered = true}};
    plan->partType.spelling.textCells = TextCells::None;

    ExpandedColumns& columns = plan->columns;
    columns.repeat(input, 0, column);
    for (const Json& name : node["into"].items()) {
        if (name.text().empty())
            throw SettingError(fmt::format("into[{}]", plan->partColumns), "it needs a name.");
        columns.add({name.text(), plan->partType}, plan->partColumns++);
    }
    if (plan->partColumns == 0)
        columns.add({input[column].name, plan->partType}, 0);
    columns.repeat(input, column + 1, input.size());
    inSetting("into", [&] { node.setOutput("out", columns.schema()); });

    BoundNode bound =
        columns.bound([plan](RunContext& run) { return std::make_unique<Split>(plan, run); }, {column});
    bound.properties.raisesRowErrors = plan->jsonColumn.has_value();
    return bound;
}

}

NodeType splitNode() {
    return {
        .type = "split",
        .title = "Split",
        .category = "Shape",
        .summary = "Cuts a column's text at a separator, into several columns or into a row for each part.",
        .inputs = {{"in", "The rows."}},
        .outputs = {{"out", "The rows, with the parts in the column's place."}},
        .settings =
            {{.key = "column",
              .kind = SettingKind::Column,
              .label = "Column",
              .help = "The column to cut, with cells such as `red; green`.",
              .required = true},
             {.key = "separator", .label = "Separator", .help = "The text between the parts, such as `;`."},
             {.key = "pattern",
              .label = "Or pattern",
              .help = "A regular expression in place of `separator`, such as `[,;]` or `\\s+`."},
             {.key = "into",
              .kind = SettingKind::List,
              .label = "Into columns",
              .help = "A name for each part. The last takes the rest. With none, each part gets a row.",
              .parts = {{.kind = SettingKind::Text}}},
             {.key = "trim",
              .kind = SettingKind::Bool,
              .label = "Trim the parts",
              .help = "Removes the white space around each.",
              .defaultValue = true}},
        .bind = bindSplit,
        .keywords = {"text to columns", "split to rows", "delimiter", "tokenize"}};
}

}
