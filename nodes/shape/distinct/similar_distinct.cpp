#include "nodes/shape/distinct/similar_distinct.h"

#include "algorithms/hashing/tallied_rows.h"
#include "algorithms/matching/group_keys.h"
#include "algorithms/similarity/name_groups.h"
#include "algorithms/similarity/similar_key.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Higher than a Lookup's, since a wrong group drops a row.
constexpr double defaultMinConfidence = 0.85;

struct SimilarDistinctPlan {
    /// A column that gets the commonest spelling of one of the keys.
    struct Spelling {
        size_t key;
        size_t column;
    };

    std::shared_ptr<const DistinctPlan> distinct;
    std::vector<ExpressionPtr> keys;
    std::vector<Spelling> spellings;
    size_t outputWidth;
    double minConfidence;
    bool keepsAll;
};

/// A row's key has these parts, and then the text of each similar key.
enum KeyLayout : uint8_t { EqualKeys, NumberSpellingsOfThose, FirstSimilarKey };

class SimilarDistinct : public Operator {
public:
    SimilarDistinct(std::shared_ptr<const SimilarDistinctPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), distinct_(*plan_->distinct), run_(run) {
        std::vector<ColumnType> types = distinct_.types;
        types.push_back({Type::Bytes});
        ColumnSet kept = run.needed.inputs.front();
        kept.push_back(!distinct_.order.empty());
        rows_ = std::make_unique<TalliedRows>(types, kept, run);
    }

    void process(size_t, const Batch& input, Output& output) override {
        RowErrors errors;
        const Keys equal = groupKeys(distinct_.evaluateKeys(input, errors), input.rows);
        const ColumnPtr blank = repeat(*textCell(""), input.rows);
        std::vector<ColumnPtr> parts{distinct_.keys.empty() ? blank : equal.bytes,
                                     equal.spellings ? equal.spellings : blank};
        for (const ExpressionPtr& key : plan_->keys)
            parts.push_back(key->evaluate(input, errors));
        Batch ranked = input;
        ranked.columns.push_back(distinct_.order.empty() ? nullptr
                                                         : distinct_.order.keys(input, errors, mixtures_));
        output.fail(input, errors);
        rows_->add(ranked, hashedKeys(joinedParts(parts, input.rows, errors)), errors, output);
        checkNameCount(rows_->keys(), "its input");
    }

    void inputEnded(size_t) override {
        distinct_.order.check(mixtures_);
        const Workers workers(run_, run_.tuning.threads);
        keys_ = rows_->takeKeys();
        checkNumberSpellings();
        MemoryShare memory(run_.memory);
        fitsMemory_ = memory.add(keys_.size() * 2 * bytesToScoreKey);
        std::vector<CountedText> texts(keys_.size());
        workers.forEach(keys_.size(), [&](uint32_t key) {
            texts[key] = {hashKey(partOf(key, EqualKeys)), keys_[key].rows, keys_[key].key};
        });
        const auto partsOf = [this](uint32_t key, std::vector<std::string_view>& parts) {
            for (size_t part = 0; part < plan_->keys.size(); ++part)
                parts.push_back(partOf(key, FirstSimilarKey + part));
        };
        groups_ = NameGroups(NameList(keys_.size(), partsOf, workers), texts, workers)
                      .commonestTexts(static_cast<float>(plan_->minConfidence));
        for (uint32_t key = 0; key < groups_.size(); ++key)
            keysMerged_ += groups_[key] != key ? 1 : 0;
        if (!plan_->keepsAll)
            chooseRows(workers);
    }

    Task next() override {
        if (nextBatch_ == rows_->batches())
            return {};
        return [this, index = nextBatch_++](Output& output) {
            auto [rows, keys] = rows_->read(index);
            rows.columns.back() = nullptr;
            rows.columns.resize(plan_->outputWidth);
            for (const auto [key, column] : plan_->spellings)
                rows.columns[column] = commonestSpellings(keys, key);
            std::array<RowList, 2> byPort;
            for (uint32_t row = 0; row < rows.rows; ++row) {
                const bool stays =
                    plan_->keepsAll || chosen_[groups_[keys[row]]].place == placeOf(index, row);
                byPort[stays ? Kept : Duplicates].push_back(row);
            }
            output.resume(rows_->originOf(index));
            output.send(Kept, rows, byPort[Kept]);
            output.send(Duplicates, rows, byPort[Duplicates]);
        };
    }

    void finish() override {
        rows_.reset();
        keys_ = decltype(keys_)();
        chosen_ = decltype(chosen_)();
    }

    void report(OperatorReport& report) const override {
        report.details.set("keysMerged", keysMerged_);
        if (!fitsMemory_)
            report.warnings.emplace_back(pastMemoryLimit);
    }

private:
    struct RankedRow {
        std::string rank;
        uint64_t place = UINT64_MAX;

        void lowerTo(std::string_view otherRank, uint64_t otherPlace) {
            if (place == UINT64_MAX ||
                std::pair(otherRank, otherPlace) < std::pair<std::string_view, uint64_t>(rank, place))
                *this = {std::string(otherRank), otherPlace};
        }
    };

    static uint64_t placeOf(size_t batch, uint32_t row) { return batch << 32 | row; }

    std::string_view partOf(size_t key, size_t part) const {
        return keyPart(keys_[key].key, part, FirstSimilarKey + plan_->keys.size());
    }

    void checkNumberSpellings() const {
        std::map<std::string_view, std::set<std::string_view>> ofEqualKeys;
        for (size_t key = 0; key < keys_.size() && !distinct_.keys.empty(); ++key) {
            if (const std::string_view spellings = partOf(key, NumberSpellingsOfThose); !spellings.empty())
                ofEqualKeys[partOf(key, EqualKeys)].insert(spellings);
        }
        for (size_t key = 0; key < keys_.size() && !ofEqualKeys.empty(); ++key) {
            if (const auto found = ofEqualKeys.find(partOf(key, EqualKeys)); found != ofEqualKeys.end())
                found->second.insert(partOf(key, NumberSpellingsOfThose));
        }
        NumberSpellings all;
        for (const auto& [equal, spellings] : ofEqualKeys) {
            for (const std::string_view other : spellings)
                all.compare(*spellings.begin(), other);
        }
        if (const std::optional<SpellingClash>& clash = all.clash())
            throw RunError("{}", clash->message(distinct_.names[clash->part]));
    }

    void chooseRows(const Workers& workers) {
        chosen_.resize(keys_.size());
        std::array<std::mutex, 256> locks;
        workers.forEachTask(rows_->batches(), [&](size_t index) {
            const auto [rows, keys] = rows_->read(index);
            const ColumnPtr& ranks = rows.columns.back();
            boost::unordered_flat_map<uint32_t, RankedRow> own;
            for (uint32_t row = 0; row < rows.rows; ++row)
                own[groups_[keys[row]]].lowerTo(ranks ? ranks->texts()[row] : "", placeOf(index, row));
            for (const auto& [group, best] : own) {
                const std::lock_guard lock(locks[group % locks.size()]);
                chosen_[group].lowerTo(best.rank, best.place);
            }
        });
    }

    ColumnPtr commonestSpellings(const RowList& keys, size_t similarKey) const {
        auto cells = makeColumn({Type::Text}, keys.size());
        for (size_t row = 0; row < keys.size(); ++row) {
            if (const std::string_view text = partOf(groups_[keys[row]], FirstSimilarKey + similarKey);
                text.empty())
                cells->setNull(row);
            else
                cells->setText(row, text);
        }
        return cells;
    }

    std::shared_ptr<const SimilarDistinctPlan> plan_;
    const DistinctPlan& distinct_;
    const RunContext& run_;
    RowOrder::Mixtures mixtures_ = distinct_.order.startMixtures();
    std::unique_ptr<TalliedRows> rows_;
    std::vector<KeyTally::Entry> keys_;
    /// For each key, the commonest one of its group, which stands for the group.
    RowList groups_;
    /// By group.
    std::vector<RankedRow> chosen_;
    size_t nextBatch_ = 0;
    uint64_t keysMerged_ = 0;
    bool fitsMemory_ = true;
};

}

Settings similarDistinctSettings() {
    return {
        {.key = "similarKeys",
         .kind = SettingKind::List,
         .label = "Similar keys",
         .help = "Names that make two rows the same if they are [only similar](similar.md#near-duplicates). "
                 "Such rows must also agree in any `keys`.",
         .parts = {{.kind = SettingKind::Record,
                    .shorthand = "expression",
                    .parts = {{.key = "expression",
                               .kind = SettingKind::Expression,
                               .label = "Name",
                               .help = "A column or an expression.",
                               .required = true},
                              {.key = "as",
                               .label = "Commonest spelling",
                               .help = "A column, new or not, for the commonest spelling in the row's "
                                       "group."}}}}},
        minConfidenceSetting("For `similarKeys`: the least chance of meaning the same that joins a group.",
                             defaultMinConfidence),
        {.key = "keepAll",
         .kind = SettingKind::Bool,
         .label = "Keep all rows",
         .help = "For `similarKeys`: sends every row to `out`, so that only the spellings are tidied.",
         .defaultValue = false,
         .advanced = true}};
}

BoundNode bindSimilarDistinct(BindContext& node, std::shared_ptr<const DistinctPlan> distinct,
                              std::vector<size_t> used) {
    const std::vector<Json>& items = node["similarKeys"].items();
    checkSimilarKeyCount("similarKeys", items.size());
    auto plan = std::make_shared<SimilarDistinctPlan>(
        SimilarDistinctPlan{.distinct = std::move(distinct),
                            .minConfidence = minConfidenceIn(node.settings(), defaultMinConfidence),
                            .keepsAll = node["keepAll"].isTrue()});
    Schema columns = node.input();
    Lineage lineage = sameColumns(columns.size());
    for (size_t key = 0; key < items.size(); ++key) {
        const std::string place = fmt::format("similarKeys[{}]", key);
        const std::string& text = items[key]["expression"].text();
        const ExpressionPtr expression = compileSetting(node, place + ".expression", text, node.input());
        requireColumnIn(*expression, place + ".expression", text);
        std::ranges::copy(expression->columnsUsed(), std::back_inserter(used));
        plan->keys.push_back(asSimilarKey(expression, text));
        const std::string& name = items[key]["as"].text();
        if (name.empty())
            continue;
        const auto column =
            static_cast<size_t>(std::ranges::find(columns, name, &Field::name) - columns.begin());
        if (std::ranges::count(plan->spellings, column, &SimilarDistinctPlan::Spelling::column) > 0)
            throw SettingError(
                place + ".as",
                fmt::format("another key already fills {}. Choose another name.", inQuotes(name)));
        columns.resize(std::max(columns.size(), column + 1));
        lineage.resize(columns.size());
        columns[column] = {name};
        lineage[column].reset();
        plan->spellings.push_back({key, column});
    }
    if (plan->keepsAll && plan->spellings.empty())
        throw SettingError("keepAll", "with it the node would change nothing. Give a similar key a column in "
                                      "\"as\", or turn it off.");
    plan->outputWidth = columns.size();
    node.setOutput("out", columns);
    node.setOutput("duplicates", columns);
    node.explain(
        fmt::format("reads all rows, and groups similar names from a confidence of {}", plan->minConfidence));
    return {.start = [plan](RunContext& run) { return std::make_unique<SimilarDistinct>(plan, run); },
            .needs = passesThrough(used),
            .properties = {.needsAllInput = true, .lineage = lineage}};
}

}
