#include "connections/counted_fetch.h"
#include "nodes/enrich/lookup/answer_finder.h"
#include "nodes/enrich/lookup/lookup_operator.h"

#include <utility>

namespace rowflow {
namespace {

/// Holds batches while their keys are on their way, so that the service stays busy across the edges of
/// batches and each request is full. Batches leave in the order in which they came.
class ServiceLookup : public LookupOperator {
public:
    using LookupOperator::LookupOperator;

    void process(size_t, const Batch& batch, Output& output) override {
        collectReplies(false);
        Held held{batch, bytesOfCells(batch)};
        const Keys all = plan->table->matcher.probeKeys(batch, held.errors);
        DistinctRows distinct = distinctRows(all);
        const Keys keys = all.taken(distinct.rows);
        held.positions = std::move(distinct.positions);
        held.answers = makeAnswers(distinct.rows.size());
        for (const uint32_t row : finder_.recall(keys, *held.answers, output.expectedSourceRows()))
            held.waiting.emplace_back(row, ticketFor(keys.bytes->texts()[row]));
        rowsHeld_ += batch.rows;
        share_.add(held.bytes);
        held_.push_back(std::move(held));

        collectReplies(false);
        for (sendAnswered(output); window_.hasQueued(); sendAnswered(output))
            collectReplies(true);
        while (!held_.empty() && (rowsHeld_ > mostRowsHeld || window_.hasFailed() ||
                                  (share_.size() > LookupMemory::bytesOfBatch && share_.room() == 0)))
            sendOldest(output);
    }

    void flush(Output& output) override {
        queueFilling();
        while (!held_.empty())
            sendOldest(output);
    }

private:
    /// Past this, a request goes out even if it is not full, and the input waits for the oldest reply.
    static constexpr size_t mostRowsHeld = 100'000;

    using Request = RequestWindow::Request;

    struct Ticket {
        std::shared_ptr<Request> request;
        size_t position;
    };

    struct Held {
        Batch batch;
        size_t bytes;
        RowErrors errors;
        /// For each distinct key; `positions` has each row's.
        Answers answers;
        RowList positions;
        std::deque<std::pair<uint32_t, Ticket>> waiting;
    };

    Ticket ticketFor(std::string_view key) {
        const auto [entry, isNew] = tickets_.try_emplace(std::string(key));
        if (!isNew)
            return entry->second;
        entry->second = {filling_, fillingKeys_.size()};
        fillingKeys_.emplace_back(key);
        if (fillingKeys_.size() == finder_.table().keysPerRequest())
            queueFilling();
        return entry->second;
    }

    void queueFilling() {
        if (fillingKeys_.empty())
            return;
        auto bytes = makeColumn({Type::Text}, fillingKeys_.size());
        for (size_t position = 0; position < fillingKeys_.size(); ++position)
            bytes->setText(position, fillingKeys_[position]);
        fillingKeys_.clear();
        filling_->keys = hashedKeys(bytes);
        window_.add(std::exchange(filling_, std::make_shared<Request>()));
    }

    /// As they come, so that one slow request holds up no other and no answer waits to be saved.
    void collectReplies(bool waits) {
        const std::vector<std::shared_ptr<Request>> replied = window_.advance(waits);
        size_t keyCount = 0;
        for (const std::shared_ptr<Request>& request : replied)
            keyCount += request->answers->size();
        if (keyCount == 0)
            return;
        // All together, since a cache store takes a transaction for each call.
        const Answers keys = makeAnswers(keyCount);
        const Answers answers = makeAnswers(keyCount);
        size_t next = 0;
        for (const std::shared_ptr<Request>& request : replied) {
            for (size_t position = 0; position < request->answers->size(); ++position, ++next) {
                keys->texts()[next] = request->keys.bytes->texts()[position];
                answers->texts()[next] = request->answers->texts()[position];
                tickets_.erase(std::string(keys->texts()[next]));
            }
        }
        finder_.remember(hashedKeys(keys), *answers);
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
            share_.release(held.bytes);
            enrich(held.batch, take(*held.answers, held.positions), held.errors, output);
        }
    }

    void sendOldest(Output& output) {
        while (!isAnswered(held_.front())) {
            if (held_.front().waiting.front().second.request == filling_)
                queueFilling();
            collectReplies(true);
        }
        sendAnswered(output);
    }

    AnswerFinder finder_{plan->table, plan->policy, run, counts};
    RequestWindow window_ = finder_.table().openWindow();
    std::deque<Held> held_;
    size_t rowsHeld_ = 0;
    MemoryShare share_{run.memory};
    /// The request that is not yet full.
    std::shared_ptr<Request> filling_ = std::make_shared<Request>();
    std::vector<std::string> fillingKeys_;
    /// For the keys that have no answer yet.
    boost::unordered_flat_map<std::string, Ticket> tickets_;
};

}

std::unique_ptr<Operator> startServiceLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<ServiceLookup>(std::move(plan), run);
}

}
