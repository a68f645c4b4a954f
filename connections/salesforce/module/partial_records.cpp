#include "connections/salesforce/module/partial_records.h"

#include "connections/http/module/urls.h"
#include "runtime/columns/convert.h"

namespace rowflow {
namespace {

void completeChildren(Json& result, const Service& service, const RunContext& run);

void completeSubquery(Json& result, const std::string& name, const Service& service, const RunContext& run) {
    std::set<std::string> visited;
    Json records = result["records"];
    for (Json page = result; page["done"] == Json(false);) {
        const std::string next = page["nextRecordsUrl"].text();
        if (next.empty() || !visited.insert(next).second)
            throw BackendError("a record has more {} than Salesforce gives in a subquery. Read them with a "
                               "query of their own.",
                               name);
        page = Json::parse(JsonReply(service.ask({.url = urlFromEncoded(next)}, run)).root().text);
        if (!page["records"].isArray())
            throw BackendError("Salesforce gave no records for the rest of {}. Try again later.", name);
        std::ranges::copy(page["records"].items(), std::back_inserter(records.items()));
    }
    result.set("records", std::move(records));
    result.set("done", true);
    result.remove("nextRecordsUrl");
    completeChildren(result, service, run);
}

void completeChildren(Json& result, const Service& service, const RunContext& run) {
    const auto records = std::ranges::find(result.members(), "records", &Json::Member::key);
    if (records == result.members().end())
        return;
    for (Json& record : records->value.items()) {
        for (Json::Member& field : record.members()) {
            if (field.value.has("done") && field.value["records"].isArray())
                completeSubquery(field.value, field.key, service, run);
        }
    }
}

/// Sets its result once the last request has let go of it.
struct BlobFetch {
    std::vector<Batch> rows;
    PagedFetch::Result result;
    std::exception_ptr failure;

    BlobFetch(std::vector<Batch> rows, PagedFetch::Result result)
        : rows(std::move(rows)), result(std::move(result)) {}

    ~BlobFetch() {
        if (failure)
            result.set_exception(failure);
        else
            result.set_value(std::move(rows));
    }
};

}

HttpReply withWholeSubqueries(HttpReply reply, const Service& service, const RunContext& run) {
    Json result = Json::parse(JsonReply(reply).root().text);
    completeChildren(result, service, run);
    reply.body = result.compact();
    return reply;
}

void fetchBlobs(HttpClient& client, std::vector<Batch> rows, const std::vector<size_t>& blobs,
                const std::stop_token& unwanted, PagedFetch::Result result) {
    const auto fetch = std::make_shared<BlobFetch>(std::move(rows), std::move(result));
    for (Batch& batch : fetch->rows) {
        for (const size_t blob : blobs) {
            const ColumnPtr addresses = batch.columns[blob];
            const std::shared_ptr<Column> contents = makeNullColumn(addresses->type(), batch.rows);
            batch.columns[blob] = contents;
            for (size_t row = 0; row < batch.rows; ++row) {
                if (addresses->isNull(row))
                    continue;
                const auto keep = [fetch, contents, row](std::future<HttpReply> reply) {
                    try {
                        contents->setText(
                            row, QByteArray::fromStdString(reply.get().body).toBase64().toStdString());
                        contents->nulls()[row] = false;
                    } catch (...) {
                        fetch->failure = std::current_exception();
                    }
                };
                client.send({.url = urlFromEncoded(addresses->texts()[row]), .headers = {{"Accept", "*/*"}}},
                            unwanted, keep);
            }
        }
    }
}

}
