#include "nodes/enrich/lookup/request_window.h"

#include "connections/counted_fetch.h"
#include "connections/sql/session.h"
#include "nodes/enrich/lookup/answer_cache.h"
#include "nodes/enrich/lookup/match_table.h"

#include <algorithm>

namespace rowflow {

std::vector<RequestWindow::RequestPtr> RequestWindow::advance(bool waits) {
    run_.throwIfStopping();
    if (waits && !underWay_.empty())
        underWay_.front()->reply.wait_for(std::chrono::milliseconds(2));
    std::vector<RequestPtr> answered;
    const auto settle = [&](const RequestPtr& request, Answers answers) {
        // Such a failure stands for all keys from its own on.
        if (const std::string_view last = answers->texts()[answers->size() - 1]; endsRun(last))
            failure_ = last;
        request->answers = std::move(answers);
        answered.push_back(request);
    };
    for (auto request = underWay_.begin(); request != underWay_.end();) {
        if ((*request)->reply.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) {
            ++request;
        } else {
            settle(*request, receive(**request));
            request = underWay_.erase(request);
        }
    }
    const Table& table = *lookup_.table;
    // More than a service takes, so that it has the next while this thread is busy with rows.
    const size_t mostUnderWay = std::max<size_t>(table.concurrency() * 4, 1);
    for (; !queued_.empty() && (underWay_.size() < mostUnderWay || hasFailed()); queued_.pop_front()) {
        const RequestPtr& request = queued_.front();
        if (hasFailed()) {
            settle(request, makeAnswers(request->keys.hashes.size(), kindOf(failure_), failure_.substr(1)));
        } else if (table.concurrency() == 0) {
            settle(request, fetchNow(request->keys));
        } else {
            request->reply = table.startFetch(lookup_.keyColumns, ask(request->keys), lookup_.columnsRead,
                                              unwanted_.get_token());
            underWay_.push_back(request);
        }
    }
    return answered;
}

bool RequestWindow::endsRun(std::string_view answer) const {
    return isUnanswered(answer) && (policy_.stopsAtOutage || kindOf(answer) == AnswerKind::Fatal);
}

/// What to ask the table for.
Batch RequestWindow::ask(const Keys& keys) {
    Keys equal = lookup_.matcher.equalPartsOf(keys);
    if (lookup_.hasRanges())
        equal = equal.taken(distinctRows(equal).rows);
    onRequest_(equal.hashes.size());
    return lookup_.equalMatcher.standardKeys(equal);
}

/// A damaged row fails only the first key that asks for it, whichever keys share its request.
Answers RequestWindow::fetchNow(const Keys& keys) {
    run_.throwIfStopping();
    const size_t count = keys.hashes.size();
    const Batch asked = ask(keys);
    uint64_t taken = 0;
    try {
        std::vector<Batch> candidates =
            fetchCounted(*lookup_.table, lookup_.keyColumns, asked, lookup_.columnsRead, run_,
                         [&](size_t rows, size_t bytes) {
                             rowsFetched_ += rows;
                             taken += bytes;
                             if (memory_)
                                 memory_->take(bytes);
                         });
        return answersFrom(std::move(candidates), keys, taken);
    } catch (const RunError& error) {
        const auto* refusal = dynamic_cast<const SqlError*>(&error);
        const bool mayBeOfRow =
            !dynamic_cast<const BackendError*>(&error) ||
            (refusal && refusal->kind == SqlError::Kind::BadData && policy_.stopsAtOutage);
        if (!mayBeOfRow || asked.rows == 1)
            return failedAnswers(count, error);
    }
    const RowList rows = allRows(count);
    const auto early = std::span(rows).first(count / 2);
    const auto late = std::span(rows).subspan(count / 2);
    Answers answers = makeAnswers(count);
    scatter(*answers, *fetchNow(keys.taken(early)), early);
    if (const std::string_view last = answers->texts()[early.back()]; endsRun(last))
        std::fill_n(answers->texts() + early.size(), late.size(), last);
    else
        scatter(*answers, *fetchNow(keys.taken(late)), late);
    return answers;
}

Answers RequestWindow::receive(Request& request) {
    try {
        std::vector<Batch> candidates = request.reply.get();
        for (const Batch& batch : candidates)
            rowsFetched_ += batch.rows;
        return answersFrom(std::move(candidates), request.keys, 0);
    } catch (const RunError& error) {
        return failedAnswers(request.keys.hashes.size(), error);
    }
}

/// `bytesTaken` of the memory are for the candidates as they came.
Answers RequestWindow::answersFrom(std::vector<Batch> candidates, const Keys& keys,
                                   uint64_t bytesTaken) const {
    const LookupMemoryPtr memory =
        memory_ ? memory_ : std::make_shared<LookupMemory>(run_.memory, UINT64_MAX);
    const auto table = std::make_shared<MatchTable>(lookup_, run_, memory);
    for (Batch& batch : candidates) {
        if (batch.rows > 0)
            table->append(table->pack(std::exchange(batch, {})));
    }
    if (memory_)
        memory_->release(bytesTaken);
    table->build(1);
    return table->answer(keys, memory);
}

}
