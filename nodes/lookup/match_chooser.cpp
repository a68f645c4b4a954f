#include "nodes/lookup/match_chooser.h"

#include "nodes/lookup/answer.h"
#include "runtime/columns/convert.h"

namespace rowflow {
namespace {

MatchChooser::Rule ruleNamed(const std::string& name, bool hasOrder) {
    using Rule = MatchChooser::Rule;
    if (name.empty())
        return hasOrder ? Rule::First : Rule::MustAgree;
    return name == "first"   ? Rule::First
           : name == "error" ? Rule::Error
           : name == "all"   ? Rule::All
                             : Rule::List;
}

std::string answerOf(AnswerKind kind, std::string_view content) {
    return static_cast<char>(kind) + std::string(content);
}

}

MatchChooser::MatchChooser(const BindContext& node, const Table& table, const FetchedFields& fields)
    : order_(node, table.schema()), rule_(ruleNamed(node["onMultiple"].text(), !order_.empty())),
      tiesGoByValue_(!table.hasOwnOrder()), tableWidth_(table.schema().size()),
      fieldCount_(fields.columns().size()), storedColumns_(fields.columns()) {
    for (const size_t column : order_.columnsUsed()) {
        if (std::ranges::count(storedColumns_, column) == 0)
            storedColumns_.push_back(column);
    }
    for (const size_t column : storedColumns_)
        storedTypes_.push_back(table.schema()[column].type);
}

std::string MatchChooser::choose(StoredRow last) const {
    std::vector<const char*> cursors;
    bool allSame = true;
    last.forEachWithKey([&](StoredRow row) {
        cursors.push_back(row.cells().data() + 1);
        allSame = allSame && row.cells() == last.cells();
    });
    if (allSame && (rule_ == Rule::MustAgree || rule_ == Rule::First))
        return std::string(last.cells());

    const size_t count = cursors.size();
    std::vector<ColumnPtr> fields = unpackRows(storedTypes_, cursors, nullptr);
    Batch rows{std::vector<ColumnPtr>(tableWidth_), count};
    for (size_t index = 0; index < storedColumns_.size(); ++index)
        rows.columns[storedColumns_[index]] = fields[index];
    fields.resize(fieldCount_);

    RowErrors errors;
    const RowList order = order_.sorted(rows, tiesGoByValue_ ? fields : std::span<const ColumnPtr>(), errors);
    if (!errors.empty()) {
        const std::vector<RowError> all = errors.inRowOrder();
        return answerOf(AnswerKind::Failure, "has matches that \"orderBy\" cannot order: " +
                                                 std::ranges::min(all, {}, &RowError::message).message);
    }
    const PackedRows packed = packRows(fields, count);
    if (rule_ == Rule::First)
        return answerOf(AnswerKind::One, packed.row(order.front()));
    if (rule_ == Rule::All || rule_ == Rule::List) {
        auto matches = makeColumn({Type::Bytes}, count);
        for (size_t index = 0; index < count; ++index)
            matches->texts()[index] = packed.row(order[index]);
        const PackedRows all = packRows(std::vector<ColumnPtr>{matches}, count);
        return answerOf(AnswerKind::Many, {all.bytes.get(), all.offsets.back()});
    }
    const auto different = std::ranges::find_if(
        order, [&](uint32_t row) { return packed.row(row) != packed.row(order.front()); });
    return answerOf(
        AnswerKind::Conflict,
        fmt::format(
            "has {} matches, among them ({}) and ({}). Set \"orderBy\" to choose one, or \"onMultiple\" to "
            "\"first\", \"all\" or \"list\".",
            count, describeRow(fields, order.front()),
            describeRow(fields, different == order.end() ? order[1] : *different)));
}

}
