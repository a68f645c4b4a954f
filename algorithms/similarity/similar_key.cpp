#include "algorithms/similarity/similar_key.h"

#include "algorithms/similarity/name_index.h"
#include "runtime/columns/convert.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

class SimilarKey : public Expression {
public:
    SimilarKey(ExpressionPtr inner, std::string shownAs)
        : inner_(std::move(inner)), shownAs_(std::move(shownAs)) {}

    const ColumnType& type() const override { return type_; }
    std::optional<size_t> plainColumn() const override { return std::nullopt; }
    std::vector<size_t> columnsUsed() const override { return inner_->columnsUsed(); }
    bool usesContext() const override { return inner_->usesContext(); }

    ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const override {
        const std::shared_ptr<Column> texts = relabel(*asText(inner_->evaluate(batch, errors)), type_);
        for (size_t row = 0; row < batch.rows; ++row) {
            std::string_view& text = texts->texts()[row];
            if (std::exchange(texts->nulls()[row], false))
                text = {};
            if (text.size() > mostNameBytes)
                errors.add(
                    row, fmt::format("{} in {} has {}, and a similar key may have {}. Shorten it with LEFT.",
                                     inQuotes(text), inQuotes(shownAs_), countOf(text.size(), "byte"),
                                     digitsOf(mostNameBytes)));
            if (errors.has(row))
                texts->setNull(row);
        }
        return texts;
    }

private:
    ExpressionPtr inner_;
    std::string shownAs_;
    ColumnType type_{Type::Text};
};

}

void checkSimilarKeyCount(const std::string& setting, size_t count) {
    constexpr size_t most = 16;
    if (count > most)
        throw SettingError(
            setting,
            fmt::format("it has {} similar keys, and may have {}. Join some with CONCAT_WS.", count, most));
}

ExpressionPtr asSimilarKey(ExpressionPtr expression, std::string shownAs) {
    return std::make_shared<SimilarKey>(std::move(expression), std::move(shownAs));
}

void checkNameCount(size_t names, std::string_view owner) {
    if (names > mostNames)
        throw RunError(
            "{} has more than {} different keys, which is the most for similar keys. Filter it, or "
            "divide it among several runs.",
            owner, digitsOf(mostNames));
}

Setting minConfidenceSetting(std::string_view help, double byDefault) {
    return {.key = "minConfidence",
            .kind = SettingKind::Number,
            .label = "Least confidence",
            .help = fmt::format("{} By default {}.", help, byDefault),
            .advanced = true,
            .minimum = 0.01,
            .maximum = 1};
}

double minConfidenceIn(const Json& settings, double byDefault) {
    return settings["minConfidence"].isNull() ? byDefault : settings["minConfidence"].toDouble();
}

}
