#include "nodes/enrich/lookup/answer_finder.h"
#include "nodes/enrich/lookup/lookup_operator.h"

namespace rowflow {
namespace {

/// Holds batches while their keys are on their way, so that the service stays busy across the edges of
/// batches and each request is full. Batches leave in the order in which they came.
class ServiceLookup : public LookupOperator {
public:
    using LookupOperator::LookupOperator;

    void process(size_t, const Batch& batch, Output& output) override {
        collectReplies();
        Held held{batch};
        const Keys all = plan->table->matcher.probeKeys(batch, held.errors);
        DistinctRows distinct = distinctRows(all);
        const Keys keys = all.taken(distinct.rows);
        held.positions = std::move(distinct.positions);
        held.answers = makeAnswers(distinct.rows.size());
        // All are registered before any is sent, or a reply could come and go between the two steps.
        std::vector<std::shared_ptr<Request>> filled;
        for (const uint32_t row : finder_.recall(keys, *held.answers, output.expectedSourceRows()))
            held.waiting.emplace_back(row, ticketFor(keys.bytes->texts()[row], filled));
        rowsHeld_ += batch.rows;
        held_.push_back(std::move(held));

        for (const std::shared_ptr<Request>& request : filled) {
            while (underWay_.size() >= mostUnderWay_) {
                awaitReplies();
                sendAnswered(output);
            }
            start(request);
        }
        sendAnswered(output);
        while (rowsHeld_ > mostRowsHeld || (outage_ && !held_.empty()))
            sendOldest(output);
    }

    void flush(Output& output) override {
        startFilling();
        while (!held_.empty())
            sendOldest(output);
    }

private:
    /// Past this, a request goes out even if it is not full, and the input waits for the oldest reply.
    static constexpr size_t mostRowsHeld = 100'000;

    struct Request {
        std::vector<std::string> keys;
        TableAnswers::Request sent;
        /// Once the reply is in.
        Answers answers;
    };

    struct Ticket {
        std::shared_ptr<Request> request;
        size_t position;
    };

    struct Held {
        Batch batch;
        RowErrors errors;
        /// For each distinct key; `positions` has each row's.
        Answers answers;
        RowList positions;
        std::deque<std::pair<uint32_t, Ticket>> waiting;
    };

    Ticket ticketFor(std::string_view key, std::vector<std::shared_ptr<Request>>& filled) {
        const auto [entry, isNew] = tickets_.try_emplace(std::string(key));
        if (!isNew)
            return entry->second;
        if (!filling_)
            filling_ = std::make_shared<Request>();
        entry->second = {filling_, filling_->keys.size()};
        filling_->keys.emplace_back(key);
        if (filling_->keys.size() == finder_.table().keysPerRequest())
            filled.push_back(std::move(filling_));
        return entry->second;
    }

    void start(const std::shared_ptr<Request>& request) {
        if (outage_) {
            request->answers = makeAnswers(request->keys.size(), AnswerKind::Backend, *outage_);
            return;
        }
        auto bytes = makeColumn({Type::Text}, request->keys.size());
        for (size_t position = 0; position < request->keys.size(); ++position)
            bytes->setText(position, request->keys[position]);
        request->sent = finder_.table().start(hashedKeys(bytes));
        underWay_.push_back(request);
    }

    void startFilling() {
        if (const std::shared_ptr<Request> request = std::move(filling_))
            start(request);
    }

    /// In whatever order they came, so that one slow request holds up no other and no answer waits to be
    /// saved.
    void collectReplies() {
        std::vector<std::shared_ptr<Request>> replied;
        size_t keyCount = 0;
        std::erase_if(underWay_, [&](const std::shared_ptr<Request>& request) {
            if (request->sent.candidates.wait_for(std::chrono::seconds(0)) == std::future_status::timeout)
                return false;
            replied.push_back(request);
            keyCount += request->keys.size();
            return true;
        });
        if (replied.empty())
            return;
        // All together, since a cache store takes a transaction for each call.
        const Answers keys = makeAnswers(keyCount);
        const Answers answers = makeAnswers(keyCount);
        size_t next = 0;
        for (const std::shared_ptr<Request>& request : replied) {
            request->answers = finder_.table().finish(request->sent);
            answers->holdTextOf(*request->answers);
            for (size_t position = 0; position < request->keys.size(); ++position, ++next) {
                keys->setText(next, request->keys[position]);
                answers->texts()[next] = request->answers->texts()[position];
                tickets_.erase(request->keys[position]);
            }
            if (const std::string_view first = request->answers->texts()[0];
                plan->policy.stopsAtOutage && isBackendError(first))
                outage_ = first.substr(1);
        }
        finder_.remember(hashedKeys(keys), *answers);
    }

    void awaitReplies() {
        run.throwIfStopping();
        underWay_.front()->sent.candidates.wait_for(std::chrono::milliseconds(2));
        collectReplies();
    }

    /// Takes over the answers that are in, and gives whether that is all of them.
    static bool isAnswered(Held& held) {
        for (; !held.waiting.empty() && held.waiting.front().second.request->answers;
             held.waiting.pop_front()) {
            const auto& [row, ticket] = held.waiting.front();
            held.answers->setText(row, ticket.request->answers->texts()[ticket.position]);
        }
        return held.waiting.empty();
    }

    void sendAnswered(Output& output) {
        while (!held_.empty() && isAnswered(held_.front())) {
            Held held = std::move(held_.front());
            held_.pop_front();
            rowsHeld_ -= held.batch.rows;
            enrich(held.batch, take(*held.answers, held.positions), held.errors, output);
        }
    }

    void sendOldest(Output& output) {
        while (!isAnswered(held_.front())) {
            if (held_.front().waiting.front().second.request == filling_)
                startFilling();
            else
                awaitReplies();
        }
        sendAnswered(output);
    }

    AnswerFinder finder_{plan->table, plan->policy, run, counts};
    /// More than the service takes, so that it has the next while this thread is busy with rows.
    size_t mostUnderWay_ = plan->table->table->concurrency() * 4;
    std::deque<Held> held_;
    size_t rowsHeld_ = 0;
    std::shared_ptr<Request> filling_;
    std::deque<std::shared_ptr<Request>> underWay_;
    /// For the keys that are in `filling_` or under way.
    boost::unordered_flat_map<std::string, Ticket> tickets_;
    /// The failure that will end the run once the rows before it have gone on.
    std::optional<std::string> outage_;
};

}

std::unique_ptr<Operator> startServiceLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<ServiceLookup>(std::move(plan), run);
}

}
