#include "nodes/write/row_requests.h"

#include "connections/formats/json/json_format.h"
#include "runtime/columns/convert.h"
#include "runtime/run/spool.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <QCryptographicHash>
#include <QString>

#include <condition_variable>
#include <deque>
#include <list>

namespace rowflow {
namespace {

/// A request that is not full waits for this many later rows, which bounds those in memory.
constexpr uint64_t rowsOfWindow = 10'000;

/// The parts of the requests for some rows.
struct RequestCells {
    std::vector<ColumnPtr> path;
    ColumnPtr bodies;
    ColumnPtr keys;

    RequestCells(const RequestPlan& plan, const Batch& rows, RowErrors& errors)
        : path(plan.path.evaluate(rows, errors)) {
        if (plan.hasBody)
            bodies = plan.body ? bodiesOf(plan.body->evaluate(rows, errors), errors)
                               : objectsOf(rows, plan.columns);
        if (plan.idempotencyKey)
            keys = asText(plan.idempotencyKey->evaluate(rows, errors));
        const auto isPrintable = [](char c) { return c >= ' ' && c <= '~'; };
        for (size_t row = 0; row < rows.rows; ++row) {
            if (!errors.has(row) && !plan.sender->canSend(addressOf(row)))
                errors.add(row, fmt::format("{} would change the shape of the path. Filter such rows out.",
                                            describeRow(path, row)));
            if (bodies && bodies->isNull(row))
                errors.add(row, "\"body\" is NULL. Use COALESCE there, or filter such rows out.");
            if (keys && (keys->texts()[row].empty() || !std::ranges::all_of(keys->texts()[row], isPrintable)))
                errors.add(row, fmt::format("the idempotency key {} is empty, or has a character that no "
                                            "header can. Use MD5 on it.",
                                            describeRow({&keys, 1}, row)));
        }
    }

    std::vector<std::string> addressOf(size_t row) const {
        std::vector<std::string> values;
        values.reserve(path.size());
        for (const ColumnPtr& column : path)
            values.emplace_back(column->texts()[row]);
        return values;
    }

    static ColumnPtr bodiesOf(const ColumnPtr& values, RowErrors& errors) {
        return convert(values, Type::Json, errors, "body");
    }

    static ColumnPtr objectsOf(const Batch& rows, const Schema& columns) {
        const auto objects = makeColumn({Type::Json}, rows.rows);
        const OutputBuffer lines = JsonFormat(namesOf(columns), true).format(rows);
        std::string_view rest = lines.text();
        for (size_t row = 0; row < rows.rows; ++row) {
            const size_t end = rest.find('\n');
            objects->setText(row, rest.substr(0, end));
            rest.remove_prefix(end + 1);
        }
        return objects;
    }
};

/// A batch whose requests are under way.
struct OpenBatch {
    Batch rows;
    size_t origin = 0;
    uint64_t firstRow = 0;
    RowErrors errors;
    std::shared_ptr<Column> statuses;
    std::shared_ptr<Column> replies;
    size_t unanswered = 0;
};

struct Request {
    std::vector<std::string> address;
    std::string body;
    std::string key;
    std::vector<std::pair<OpenBatch*, uint32_t>> rows;

    uint64_t firstRow() const { return rows.front().first->firstRow + rows.front().second; }
};

using RequestPtr = std::shared_ptr<Request>;

/// Shared with the client's thread, which may outlive the operator.
struct Inbox {
    std::mutex mutex;
    std::condition_variable filled;
    std::vector<std::pair<RequestPtr, Delivery>> answers;
};

/// Such as "1-250, 252".
std::string rangesOf(const std::vector<bool>& marks) {
    constexpr size_t mostRanges = 100;
    std::vector<std::string> ranges;
    for (auto first = std::find(marks.begin(), marks.end(), true);
         first != marks.end() && ranges.size() <= mostRanges;) {
        const auto end = std::find(first, marks.end(), false);
        const ptrdiff_t from = first - marks.begin() + 1;
        ranges.push_back(ranges.size() == mostRanges ? "and more"
                         : end - first == 1          ? std::to_string(from)
                                                     : fmt::format("{}-{}", from, end - marks.begin()));
        first = std::find(end, marks.end(), true);
    }
    return fmt::to_string(fmt::join(ranges, ", "));
}

class RowRequests : public Operator {
public:
    RowRequests(std::shared_ptr<const RequestPlan> plan, RunContext& run)
        : plan_(std::move(plan)), run_(run), onStream_(run.onStream),
          spool_(typesOf(plan_->columns), {}, &run.memory) {}
    ~RowRequests() override { unwanted_.request_stop(); }

    void process(size_t, const Batch& batch, Output& output) override {
        if (onStream_) {
            open(batch, output.origin());
            closeRequestsBefore(UINT64_MAX);
            return finishFirstBatch()(output);
        }
        // A row that would fail the run does so before anything is sent.
        if (RowErrors errors; plan_->allowedErrors == 0) {
            const RequestCells checked(*plan_, batch, errors);
            output.fail(batch, errors);
        }
        spool_.append(spool_.pack(batch, output.origin()));
    }

    void inputEnded(size_t) override {
        for (const RunContext::Pending& pending :
             plan_->verifiesChanges && !onStream_ ? run_.pending : std::vector<RunContext::Pending>())
            pending.change->verify();
    }

    Task next() override {
        while (nextBatch_ < spool_.batches() && !hasFailed() &&
               (batches_.empty() ||
                openedRows_ < batches_.front().firstRow + batches_.front().rows.rows + rowsOfWindow)) {
            open(spool_.read(nextBatch_), spool_.originOf(nextBatch_));
            ++nextBatch_;
        }
        if (nextBatch_ == spool_.batches())
            closeRequestsBefore(UINT64_MAX);
        return batches_.empty() ? Task() : finishFirstBatch();
    }

    std::optional<double> progress() const override {
        return static_cast<double>(sentRows_) / static_cast<double>(std::max<uint64_t>(spool_.rows(), 1));
    }

    void report(OperatorReport& report) const override {
        report.details = Json::object({{"requests", requests_}, {"sent", sentRows_}});
        if (sentRows_ > 0)
            report.irreversible = fmt::format("{} had been sent and taken{}.", countOf(sentRows_, "row"),
                                              onStream_ ? "" : ": rows " + rangesOf(isSent_));
        if (failures_ > 0)
            report.irreversible +=
                fmt::format("{}The requests for {} failed, and the service may have taken some of those too.",
                            report.irreversible.empty() ? "" : " ", countOf(failures_, "row"));
        if (underWay_ > 0)
            report.irreversible += fmt::format("{}{} had no answer yet, and may have arrived.",
                                               sentRows_ > 0 ? " " : "", countOf(underWay_, "request"));
    }

private:
    bool hasFailed() const { return failures_ > plan_->allowedErrors; }

    void open(const Batch& rows, size_t origin) {
        OpenBatch& batch = batches_.emplace_back(OpenBatch{rows,
                                                           origin,
                                                           openedRows_,
                                                           {},
                                                           makeNullColumn({Type::Int}, rows.rows),
                                                           makeNullColumn({Type::Json}, rows.rows)});
        const RequestCells cells(*plan_, rows, batch.errors);
        for (uint32_t row = 0; row < rows.rows; ++row, ++openedRows_) {
            if (openedRows_ >= rowsOfWindow)
                closeRequestsBefore(openedRows_ - rowsOfWindow + 1);
            if (batch.errors.has(row))
                ++failures_;
            else
                add(batch, row, cells);
        }
        isSent_.resize(onStream_ ? 0 : openedRows_);
    }

    void add(OpenBatch& batch, uint32_t row, const RequestCells& cells) {
        const std::vector<std::string> address = cells.addressOf(row);
        RequestPtr& request = filling_[address];
        if (!request) {
            request = std::make_shared<Request>(Request{address});
            fillingInOrder_.push_back(request);
        }
        const char* before = plan_->batchSize == 0 ? "" : request->rows.empty() ? "[" : ",";
        if (cells.bodies)
            request->body.append(before).append(cells.bodies->texts()[row]);
        if (cells.keys)
            request->key.append(request->rows.empty() ? "" : "\n").append(cells.keys->texts()[row]);
        request->rows.emplace_back(&batch, row);
        ++batch.unanswered;
        if (request->rows.size() >= plan_->batchSize)
            close(request);
    }

    void closeRequestsBefore(uint64_t row) {
        for (; !fillingInOrder_.empty(); fillingInOrder_.pop_front()) {
            const RequestPtr request = fillingInOrder_.front().lock();
            const auto open = request ? filling_.find(request->address) : filling_.end();
            if (open == filling_.end() || open->second != request)
                continue;
            if (request->firstRow() >= row)
                return;
            close(request);
        }
    }

    void close(RequestPtr request) {
        filling_.erase(request->address);
        request->body += plan_->batchSize == 0 ? "" : "]";
        if (request->rows.size() > 1 && !request->key.empty())
            request->key = QCryptographicHash::hash(QByteArrayView(request->key), QCryptographicHash::Sha256)
                               .toHex()
                               .toStdString();
        if (plan_->keepsOrder) {
            const auto [line, isFirst] = waiting_.try_emplace(request->address);
            if (!isFirst)
                return line->second.push_back(std::move(request));
        }
        const uint64_t first = request->firstRow();
        ready_.emplace(first, std::move(request));
    }

    void startWhatIsReady() {
        for (; underWay_ < plan_->sender->concurrency() && !ready_.empty() && !hasFailed();
             ++underWay_, ++requests_) {
            const RequestPtr request = std::move(ready_.extract(ready_.begin()).mapped());
            plan_->sender->send(request->address, std::move(request->body), request->key,
                                unwanted_.get_token(), [inbox = inbox_, request](Delivery delivery) {
                                    const std::lock_guard lock(inbox->mutex);
                                    inbox->answers.emplace_back(request, std::move(delivery));
                                    inbox->filled.notify_one();
                                });
        }
    }

    void take(const Request& request, const Delivery& delivery) {
        --underWay_;
        const std::string reply = replyJson(delivery.body);
        std::pair<const OpenBatch*, std::string_view> kept;
        for (const auto& [batch, row] : request.rows) {
            --batch->unanswered;
            if (!delivery.failure.empty()) {
                batch->errors.add(row, delivery.failure, ErrorCode::Backend);
                ++failures_;
                continue;
            }
            if (kept.first != batch)
                kept = {batch, batch->replies->keepText(reply)};
            batch->statuses->values<int64_t>()[row] = delivery.status;
            batch->statuses->nulls()[row] = false;
            batch->replies->texts()[row] = kept.second;
            batch->replies->nulls()[row] = reply.empty();
            ++sentRows_;
            if (!onStream_)
                isSent_[batch->firstRow + row] = true;
        }
        const auto line = waiting_.find(request.address);
        if (line == waiting_.end())
            return;
        if (line->second.empty()) {
            waiting_.erase(line);
        } else {
            ready_.emplace(line->second.front()->firstRow(), line->second.front());
            line->second.pop_front();
        }
    }

    /// A reply that is no JSON becomes a string.
    std::string replyJson(const std::string& body) const {
        if (body.empty())
            return {};
        const std::string text = plan_->references.redact(
            firstInvalidUtf8(body) ? QString::fromStdString(body).toStdString() : body);
        try {
            return Json::parse(text).compact();
        } catch (const JsonSyntaxError&) {
            return Json(text).compact();
        }
    }

    /// Once the run is sure to fail, that is when no request is under way.
    Task finishFirstBatch() {
        for (startWhatIsReady(); hasFailed() ? underWay_ > 0 : batches_.front().unanswered > 0;
             startWhatIsReady()) {
            std::unique_lock lock(inbox_->mutex);
            inbox_->filled.wait_for(lock, std::chrono::milliseconds(20),
                                    [this] { return !inbox_->answers.empty(); });
            const auto answers = std::exchange(inbox_->answers, {});
            lock.unlock();
            for (const auto& [request, delivery] : answers)
                take(*request, delivery);
            run_.throwIfStopping();
        }
        const auto batch = std::make_shared<OpenBatch>(std::move(batches_.front()));
        batches_.pop_front();
        return [batch](Output& output) {
            output.resume(batch->origin);
            output.fail(batch->rows, batch->errors);
            RowList sent = allRows(batch->rows.rows);
            std::erase_if(sent, [&](uint32_t row) { return batch->statuses->isNull(row); });
            Batch out = batch->rows;
            out.columns.insert(out.columns.end(), {batch->statuses, batch->replies});
            output.send(0, out, sent);
        };
    }

    std::shared_ptr<const RequestPlan> plan_;
    const RunContext& run_;
    const bool onStream_;
    Spool spool_;
    size_t nextBatch_ = 0;
    uint64_t openedRows_ = 0;
    std::deque<OpenBatch> batches_;

    /// The requests that have room for more rows, by address and by their first rows.
    std::map<std::vector<std::string>, RequestPtr> filling_;
    std::deque<std::weak_ptr<Request>> fillingInOrder_;
    /// By each address that has a request ready or under way, those that must follow it.
    std::map<std::vector<std::string>, std::list<RequestPtr>> waiting_;
    /// By their first rows.
    std::map<uint64_t, RequestPtr> ready_;
    size_t underWay_ = 0;
    std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
    std::stop_source unwanted_;

    uint64_t requests_ = 0;
    uint64_t sentRows_ = 0;
    uint64_t failures_ = 0;
    std::vector<bool> isSent_;
};

}

std::unique_ptr<Operator> startRowRequests(std::shared_ptr<const RequestPlan> plan, RunContext& run) {
    return std::make_unique<RowRequests>(std::move(plan), run);
}

}
