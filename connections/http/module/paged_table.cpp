#include "connections/http/module/paged_table.h"

#include "connections/formats/json/json_rows.h"
#include "connections/formats/json/json_search.h"
#include "connections/sparse_table.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

JsonBlock blockOf(const Page& page, std::span<const JsonToken> records, uint64_t line) {
    const std::string_view text(records.front().text.begin(), records.back().text.end());
    return {{page.text.memory, text, line}, JsonLayout::Array, records.size(), false};
}

JsonSurvey surveyOf(const Page& page, const std::string& title) {
    return page.records.empty() ? JsonSurvey() : surveyJson(blockOf(page, page.records, 1), title);
}

/// Makes the columns wide enough for what later pages usually bring.
JsonSurvey asSample(JsonSurvey survey) {
    survey.isSample = true;
    for (JsonSurvey::Key& key : survey.keys) {
        if (key.kinds == JsonNull)
            key.kinds |= JsonNested;
        else if ((key.kinds & JsonInt) != 0)
            key.kinds |= JsonDecimal;
    }
    return survey;
}

Page firstRecords(const Service& service, Pager& pager) {
    Page page;
    while (page.records.empty() && !pager.isDone())
        page = pager.readNext(service, nullptr);
    return page;
}

class PagedTable : public Table, public SparseTable {
public:
    PagedTable(Service service, Pager pager, const Json& settings)
        : service_(std::move(service)), title_("the API at " + service_.origin()), pager_(std::move(pager)),
          first_(firstRecords(service_, pager_)), types_(settings["types"]),
          rows_(pager_.isDone() ? surveyOf(first_, title_) : asSample(surveyOf(first_, title_)), types_,
                title_, settings) {}

    const Schema& schema() const override { return rows_.schema(); }
    std::string title() const override { return title_; }

    std::vector<std::string> decisions() const override {
        std::vector<std::string> lines;
        if (const std::optional<std::string>& key = rows_.survey().wrappingKey;
            key && first_.records.size() == 1)
            lines.push_back(fmt::format(
                "one record; for a row from each item of {}, add it to \"recordPath\"", inQuotes(*key)));
        return lines;
    }

    bool isSometimesAbsent(size_t column) const override { return rows_.isSometimesAbsent(column); }

    std::string refusalOf(size_t column) const override { return rows_.refusalOf(column); }
    std::vector<std::string> warnings() const override { return pager_.warnings(); }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return std::make_unique<PageScan>(*this, columns, run);
    }

private:
    class PageScan : public Scan {
    public:
        PageScan(const PagedTable& table, std::vector<size_t> columns, const RunContext& run)
            : table_(table), columns_(std::move(columns)), run_(run), pager_(table.pager_),
              page_(table.first_) {}

        Task next() override {
            while (taken_ == page_.records.size()) {
                if (pager_.isDone())
                    return {};
                page_ = pager_.readNext(table_.service_, &run_);
                table_.checkFit(page_, pager_.pagesRead());
                taken_ = 0;
            }
            const auto records =
                std::span(page_.records)
                    .subspan(taken_, std::min(run_.tuning.batchRows, page_.records.size() - taken_));
            const char* counted = taken_ == 0 ? page_.text.text.data() : counted_;
            counted_ = records.front().text.data();
            line_ = (taken_ == 0 ? 1 : line_) + countLineFeeds({counted, counted_});
            JsonBlock block = blockOf(page_, records, line_);
            block.offset = std::exchange(rowNumber_, rowNumber_ + records.size());
            taken_ += records.size();
            return [this, block] { return table_.rows_.read(block, columns_, run_.tuning.rewrites); };
        }

    private:
        const PagedTable& table_;
        std::vector<size_t> columns_;
        const RunContext& run_;
        Pager pager_;
        Page page_;
        size_t taken_ = 0;
        uint64_t rowNumber_ = 0;
        /// The line of the reply at `counted_`.
        uint64_t line_ = 1;
        const char* counted_ = nullptr;
    };

    /// Throws RunError for a value that the columns would lose or change.
    void checkFit(const Page& page, int64_t number) const {
        const JsonSurvey& known = rows_.survey();
        for (const JsonSurvey::Key& key : surveyOf(page, title_).keys) {
            if (key.kinds == JsonNull)
                continue;
            const auto found = known.positions.find(key.name);
            if (found == known.positions.end()) {
                throw RunError("page {} of {} has the key {}, which the first page lacks, so it is not a "
                               "column. Name it "
                               "in \"types\".",
                               number, title_, inQuotes(key.name));
            }
            const Field& field = schema()[found->second];
            const int numbers = isNumber(field.type.type) ? JsonInt | JsonDecimal | JsonFloat : 0;
            const auto isDeclared = [&](const Json::Member& member) {
                return findColumn(schema(), member.key) == found->second;
            };
            if ((key.kinds & ~(known.keys[found->second].kinds | numbers | JsonNull)) != 0 &&
                field.type.type != Type::Json && std::ranges::none_of(types_.members(), isDeclared)) {
                throw RunError("page {} of {} has another kind of value under {} than the first page, where "
                               "it is {}. Make "
                               "it \"json\" or \"text\" in \"types\".",
                               number, title_, inQuotes(key.name), typeName(field.type.type));
            }
        }
    }

    Service service_;
    std::string title_;
    /// Just past `first_`.
    Pager pager_;
    Page first_;
    Json types_;
    JsonRows rows_;
};

}

TablePtr openPagedTable(const Service& service, Pager pager, const Json& settings) {
    return std::make_shared<PagedTable>(service, std::move(pager), settings);
}

}
