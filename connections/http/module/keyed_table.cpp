#include "connections/http/module/keyed_table.h"

#include "connections/http/module/absent_fields.h"
#include "connections/http/module/async_table.h"
#include "connections/http/module/paged_fetch.h"
#include "connections/http/module/request_template.h"
#include "runtime/columns/convert.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

constexpr size_t usualBatchSize = 100;

/// Nothing tells ahead whether a field holds numbers or times.
const ColumnType fieldType{.sample = {.looksOrdered = true}};

/// Where the cells of one column come from.
struct Source {
    std::string path;
    /// In place of the path: this part of the key that was asked for.
    std::optional<size_t> echoedPart;
    bool isKey = false;
    /// The field is to be read as JSON, so a string keeps its quotes.
    bool keepsQuotes = false;
};

Batch rowsOf(const Page& page, const std::vector<Source>& sources, const KeyTexts& asked,
             const std::string& origin, AbsentFields& absent) {
    std::vector<JsonToken> records = page.records;
    std::erase_if(records, [](const JsonToken& record) { return record.kind == JsonNull; });
    absent.see(records);
    Batch rows{{}, records.size()};
    for (const Source& source : sources) {
        if (source.echoedPart) {
            rows.columns.push_back(repeat(*textCell(asked[*source.echoedPart]), rows.rows));
            continue;
        }
        const auto hasPath = [&](const JsonToken& record) { return jsonAt(record, source.path).has_value(); };
        if (source.isKey && !records.empty() && std::ranges::none_of(records, hasPath)) {
            throw BackendError(
                "no record from {} has the key's {}. Check \"recordPath\" and the key's \"column\".", origin,
                inQuotes(source.path));
        }
        rows.columns.push_back(
            relabel(*jsonCells(records, source.path, source.keepsQuotes ? Type::Json : Type::Text),
                    source.isKey ? ColumnType() : fieldType));
    }
    return rows;
}

/// A 404 for many keys may be about any one of them, so its halves are asked for in turn.
PagedFetch::Walk walkFor(const std::shared_ptr<const RequestTemplate>& form,
                         const std::shared_ptr<const ReplyLayout>& layout, std::span<const KeyTexts> keys) {
    HttpRequest request = form->request(keys);
    request.acceptsNotFound = true;
    PagedFetch::Walk walk{Pager(std::move(request), layout)};
    if (keys.size() > 1) {
        walk.split = [form, layout, all = std::vector(keys.begin(), keys.end())] {
            return std::vector{walkFor(form, layout, std::span(all).first(all.size() / 2)),
                               walkFor(form, layout, std::span(all).subspan(all.size() / 2))};
        };
    }
    return walk;
}

class KeyedTable : public AsyncTable {
public:
    KeyedTable(const Service& service, const QUrl& baseUrl, const TableRequest& request)
        : AsyncTable(service), settings_(request.settings), keyParts_(request.keyParts),
          template_(
              std::make_shared<RequestTemplate>(baseUrl, settings_, "key", keyParts_, Repetition::Unknown)) {
        if (std::ranges::none_of(allRows(keyParts_), [this](size_t part) { return template_->sends(part); }))
            throw SettingError("path",
                               "neither it nor \"body\" sends the key. Add {{key}}, as in /users/{{key}}.");
        std::vector<std::string> names = request.paths;
        makeNamesUnique(names);
        for (size_t column = 0; column < names.size(); ++column) {
            schema_.push_back({names[column], column < keyParts_ ? ColumnType() : fieldType});
            const std::string& path = request.paths[column];
            sources_.push_back(column < keyParts_ ? keySource(column, path) : fieldSource(path));
        }
        if (!template_->takesMany() && settings_["batchSize"].toInt() > 1)
            throw SettingError("batchSize", "many keys in a request need {{keys}} in \"path\" or \"body\".");
        layout_ = layoutOfReplies();
        absent_ = std::make_shared<AbsentFields>(
            std::vector(request.paths.begin() + static_cast<ptrdiff_t>(keyParts_), request.paths.end()));
    }

    const Schema& schema() const override { return schema_; }
    std::string title() const override { return "the API at " + service().origin(); }
    bool canScan() const override { return false; }
    bool canFetchBy(size_t column) const override { return column < keyParts_; }

    std::vector<std::string> warnings() const override {
        std::vector<std::string> all = absent_->warnings(title());
        std::ranges::move(layout_->doubts.sentences(), std::back_inserter(all));
        return all;
    }

    size_t mostKeysPerFetch(size_t) const override {
        const Json& given = settings_["batchSize"];
        return !template_->takesMany() ? 1 : given.isNull() ? usualBatchSize : given.toInt();
    }

    bool fetchMayHaveEffect() const override { return template_->repetition() != Repetition::Harmless; }

    std::unique_ptr<Scan> scan(const std::vector<size_t>&, const RunContext&) const override {
        throw RunError("{} can only be asked by key. To load it whole, use Read HTTP and a Join.", title());
    }

    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        if (const std::string& method = settings_["method"].text();
            service().isPreview() && (method == "PUT" || method == "DELETE"))
            throw RunError("a preview sends no {}, since that would change something. Run the flow.", method);
        const std::vector<KeyTexts> asked = sendable(keyColumns, keys);
        PagedFetch fetch;
        if (!asked.empty())
            fetch.walks.push_back(walkFor(template_, layout_, asked));
        std::vector<Source> sources;
        sources.reserve(columns.size());
        for (const size_t column : columns)
            sources.push_back(sources_[column]);
        fetch.rowsOf = [sources = std::move(sources), key = asked.empty() ? KeyTexts() : asked.front(),
                        origin = service().origin(), absent = absent_](const Page& page) {
            return rowsOf(page, sources, key, origin, *absent);
        };
        return fetchPages(service(), std::move(fetch), std::move(unwanted));
    }

private:
    std::shared_ptr<const ReplyLayout> layoutOfReplies() const {
        auto layout = std::make_shared<ReplyLayout>(settings_["paging"], settings_["recordPath"].text(),
                                                    service().errorsAreData());
        for (const Source& source : sources_) {
            if (!source.echoedPart)
                layout->fields.push_back(source.path);
            if (source.isKey && template_->takesMany())
                layout->keyFields.push_back(source.path);
        }
        // A lost record would pass for a miss, and a Cache would keep that.
        layout->onShift = ReplyLayout::OnShift::Fail;
        layout->firstIsEnough = settings_["onMultiple"].text() == "first" &&
                                settings_["orderBy"].text().empty() &&
                                std::ranges::none_of(sources_, &Source::isKey);
        return layout;
    }

    Source keySource(size_t part, const std::string& path) const {
        if (!template_->takesMany() && template_->sends(part))
            return {.echoedPart = part};
        if (!path.empty())
            return {.path = path, .isKey = true};
        if (template_->takesMany())
            throw SettingError(fmt::format("keys[{}].column", part),
                               "with {{keys}} it must say where a record has its key, such as \"id\".");
        throw SettingError(
            "path",
            fmt::format("neither it nor \"body\" sends part {0} of the key. Add {{{{key.{0}}}}}.", part));
    }

    Source fieldSource(const std::string& path) const {
        std::set<std::string> types;
        for (const Json& field : settings_["fields"].items()) {
            if (field["column"].text() == path)
                types.insert(field["type"].text());
        }
        return {.path = path, .keepsQuotes = types == std::set<std::string>{"json"}};
    }

    std::vector<KeyTexts> sendable(const std::vector<size_t>& keyColumns, const Batch& keys) const {
        std::vector<KeyTexts> asked;
        for (size_t row = 0; row < keys.rows; ++row) {
            KeyTexts key(keyParts_);
            for (size_t part = 0; part < keyColumns.size(); ++part)
                key.at(keyColumns[part]) = keys.columns[part]->texts()[row];
            if (template_->canSend(key))
                asked.push_back(std::move(key));
        }
        return asked;
    }

    Json settings_;
    size_t keyParts_;
    std::shared_ptr<const RequestTemplate> template_;
    std::shared_ptr<const ReplyLayout> layout_;
    std::shared_ptr<AbsentFields> absent_;
    Schema schema_;
    std::vector<Source> sources_;
};

}

TablePtr openKeyedTable(const Service& service, const QUrl& baseUrl, const TableRequest& request) {
    return std::make_shared<KeyedTable>(service, baseUrl, request);
}

}
