#include "connections/kafka/module/read_positions.h"

#include "connections/kafka/module/partition_offsets.h"
#include "runtime/text/utf8.h"

#include <condition_variable>
#include <thread>
#include <utility>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

/// Reads its share of the partitions as a member of a group. It gives partitions up only between epochs, so
/// that the next owner starts after what has been written.
class GroupReader : public KafkaReader {
public:
    GroupReader(const Json& settings, const KafkaRequest& request)
        : group_(inQuotes(request.group)), request_(request),
          client_(settings, RD_KAFKA_CONSUMER, request.group,
                  {this, [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_rebalance_cb(conf, onRebalance); }}),
          positions_(client_, request), longestPoll_(client_.numberOf("max.poll.interval.ms")) {
        rd_kafka_poll_set_consumer(client_.get());
        const PartitionList topics(rd_kafka_topic_partition_list_new(1));
        for (const KafkaRange& range : request.ranges) {
            if (range.partition == 0)
                rd_kafka_topic_partition_list_add(topics.get(), range.topic.c_str(), RD_KAFKA_PARTITION_UA);
        }
        client_.check(rd_kafka_subscribe(client_.get(), topics.get()), "join the group " + group_);
        keeper_ = std::jthread([this](const std::stop_token& stop) { keepMembership(stop); });
    }

    ~GroupReader() override {
        keeper_ = {};
        isClosing_ = true;
        if (const std::optional<Rebalance> last = std::exchange(rebalance_, std::nullopt))
            answer(last->gains, *last->partitions);
        rd_kafka_consumer_close(client_.get());
    }

    void take(std::chrono::milliseconds wait, const Visit& visit) override {
        const std::lock_guard lock(mutex_);
        if (failure_)
            std::rethrow_exception(failure_);
        client_.checkAlive();
        if (rebalance_ && !rebalance_->gains && owesOffsets_)
            return;
        rebalance();
        if (!rebalance_ && !owesOffsets_)
            restartRefused();
        if (!rebalance_)
            resume();
        positions_.take(
            wait,
            [this](int waitMs) {
                return rebalance_ ? nullptr : rd_kafka_consumer_poll(client_.get(), waitMs);
            },
            [&](const KafkaMessage& message) {
                owesOffsets_ = !request_.stopsAtEnd;
                return visit(message);
            });
        noteWritten(positions_.takePassedMarks());
        polledAt_ = Clock::now();
        if (isAssigned_)
            assignedAt_ = polledAt_;
        else if (request_.stopsAtEnd && polledAt_ - assignedAt_ > longestPoll_ + 1ms * client_.timeoutMs())
            client_.fail(RD_KAFKA_RESP_ERR__TIMED_OUT, "join the group " + group_);
    }

    bool hasEnded() const override {
        const std::lock_guard lock(mutex_);
        return request_.stopsAtEnd && isAssigned_ && !rebalance_ && positions_.areAllClosed();
    }

    void acknowledge(const std::vector<KafkaRange>& done, bool isLast) override {
        const std::lock_guard lock(mutex_);
        owesOffsets_ = false;
        for (const KafkaRange& range : done)
            positions_.of(range.topic, range.partition).writtenEnd = range.end;
        noteWritten(done);
        noteWritten(positions_.takePassedMarks());
        if (isLast)
            commitWritten();
    }

    std::vector<std::string> losses() const override {
        const std::lock_guard lock(mutex_);
        return positions_.losses();
    }

private:
    using Clock = std::chrono::steady_clock;
    using Partition = std::pair<std::string, int32_t>;
    using Starts = std::vector<ReadPositions::Start>;

    struct Rebalance {
        bool gains;
        PartitionList partitions;
        Clock::time_point since = Clock::now();
    };

    /// Called inside a poll. The group waits until `answer`.
    static void onRebalance(rd_kafka_t* handle, rd_kafka_resp_err_t event,
                            rd_kafka_topic_partition_list_t* partitions, void* opaque) {
        auto& reader = KafkaClient::ownerOf<GroupReader>(opaque);
        const bool gains = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        if (reader.isClosing_) {
            reader.answer(gains, *partitions);
            return;
        }
        reader.rebalance_ = Rebalance{gains, PartitionList(rd_kafka_topic_partition_list_copy(partitions))};
        rd_kafka_yield(handle);
    }

    void noteWritten(const std::vector<KafkaRange>& done) {
        if (done.empty())
            return;
        for (const KafkaRange& range : done)
            written_[{range.topic, range.partition}] = range.end;
        // It refuses those of a partition that was taken away, whose new owner then repeats the messages.
        rd_kafka_offsets_store(client_.get(), partitionsAt(done, &KafkaRange::end).get());
    }

    bool isCooperative() const {
        const char* protocol = rd_kafka_rebalance_protocol(client_.get());
        return protocol && std::string_view(protocol) == "COOPERATIVE";
    }

    rd_kafka_resp_err_t answer(bool gains, const rd_kafka_topic_partition_list_t& partitions) const {
        if (!isCooperative())
            return rd_kafka_assign(client_.get(), gains ? &partitions : nullptr);
        const KafkaOwned<rd_kafka_error_t, rd_kafka_error_destroy> error((
            gains ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign)(client_.get(), &partitions));
        return rd_kafka_error_code(error.get());
    }

    void rebalance() {
        if (!rebalance_ || (rebalance_->gains && !chooseOffsets(*rebalance_->partitions)))
            return;
        const bool gains = rebalance_->gains;
        const PartitionList partitions = std::move(rebalance_->partitions);
        rebalance_.reset();
        for (const rd_kafka_topic_partition_t& partition : itemsOf(*partitions)) {
            ReadPositions::Position& position = positions_.of(partition.topic, partition.partition);
            if (gains)
                positions_.open(position, partition.offset);
            else
                positions_.close(position);
        }
        client_.check(answer(gains, *partitions), "take part in the group " + group_);
        // A commit may have been refused during the rebalance, and no later message need come to repeat it.
        if (gains)
            rd_kafka_offsets_store(client_.get(), writtenOffsets().get());
        isAssigned_ = gains;
        isPaused_ = false;
        // A partition stays paused while it is away, and the library pauses those that stay for a rebalance.
        mustResume_ = mustResume_ || hasEverPaused_ || isCooperative();
    }

    /// False if the group's offsets cannot be had just now.
    bool chooseOffsets(rd_kafka_topic_partition_list_t& partitions) {
        if (partitions.cnt == 0)
            return true;
        const PartitionList committed = partitionsAt(request_.ranges, &KafkaRange::first);
        for (const rd_kafka_topic_partition_t& partition : itemsOf(partitions)) {
            if (!find(*committed, {partition.topic, partition.partition}))
                rd_kafka_topic_partition_list_add(committed.get(), partition.topic, partition.partition);
        }
        const rd_kafka_resp_err_t error = findCommitted(*committed);
        if (isPassingTrouble(error)) {
            std::this_thread::sleep_for(50ms);
            return false;
        }
        client_.check(error, "find the offsets of the group " + group_);
        commitFirstOffsets(*committed, partitions);
        Starts starts;
        for (const rd_kafka_topic_partition_t& partition : itemsOf(partitions)) {
            ReadPositions::Position& position = positions_.of(partition.topic, partition.partition);
            position.isAtOldest = position.isAtOldest && offsetIn(*committed, position.range) < 0;
            // What this reader has handed over is written, or will be before any later offset is committed.
            starts.push_back(
                {&position,
                 std::max(groupStart(position.range, *committed, request_.isFromLatest), position.next)});
        }
        // If the brokers cannot tell now, they refuse such an offset when it is fetched.
        positions_.moveIntoLog(starts);
        commitMoved(starts);
        for (size_t index = 0; index < starts.size(); ++index)
            partitions.elems[index].offset = starts[index].offset;
        return true;
    }

    /// A group that starts from the latest messages must not do so again after a kill. It does so in the
    /// other members' partitions too, so that one without an offset is known to have been added since.
    void commitFirstOffsets(const rd_kafka_topic_partition_list_t& committed,
                            const rd_kafka_topic_partition_list_t& own) {
        std::vector<KafkaRange> starts;
        for (const rd_kafka_topic_partition_t& partition : itemsOf(committed)) {
            KafkaRange start = positions_.of(partition.topic, partition.partition).range;
            start.first = groupStart(start, committed, request_.isFromLatest);
            const bool isOwn = find(own, {start.topic, start.partition}) != nullptr;
            if (partition.offset >= 0 || start.first < start.end || (!isOwn && !request_.isFromLatest))
                continue;
            if (isOwn)
                written_.try_emplace({start.topic, start.partition}, start.first);
            starts.push_back(std::move(start));
        }
        commit(*partitionsAt(starts, &KafkaRange::first));
    }

    /// At once, since all else takes a group's offsets only to grow, and a loss is to be told only once.
    void commitMoved(const Starts& starts) {
        std::vector<KafkaRange> moved;
        for (const ReadPositions::Start& start : starts) {
            if (start.isMoved)
                moved.push_back(
                    {start.position->range.topic, start.position->range.partition, 0, start.offset});
        }
        noteWritten(moved);
        client_.check(commit(*partitionsAt(moved, &KafkaRange::end)),
                      "commit the offsets of the group " + group_);
    }

    /// The library fetches from a partition whose offset was refused only once it is assigned anew.
    void restartRefused() {
        const Starts starts = positions_.takeRestarts();
        if (starts.empty())
            return;
        commitMoved(starts);
        for (const ReadPositions::Start& start : starts) {
            positions_.close(*start.position);
            positions_.open(*start.position, start.offset);
        }
        const PartitionList partitions = assignmentAtNext();
        if (isCooperative())
            client_.check(answer(false, *partitions), "take part in the group " + group_);
        client_.check(answer(true, *partitions), "take part in the group " + group_);
    }

    /// Puts the group's offsets in the list.
    rd_kafka_resp_err_t findCommitted(rd_kafka_topic_partition_list_t& partitions) {
        const rd_kafka_resp_err_t error =
            firstError(rd_kafka_committed(client_.get(), &partitions, client_.timeoutMs()), &partitions);
        if (error != RD_KAFKA_RESP_ERR_NO_ERROR)
            return error;
        std::erase_if(written_, [&](const auto& entry) {
            const rd_kafka_topic_partition_t* committed = find(partitions, entry.first);
            return committed && committed->offset >= entry.second;
        });
        return error;
    }

    static const rd_kafka_topic_partition_t* find(const rd_kafka_topic_partition_list_t& partitions,
                                                  const Partition& partition) {
        return rd_kafka_topic_partition_list_find(&partitions, partition.first.c_str(), partition.second);
    }

    PartitionList writtenOffsets(const rd_kafka_topic_partition_list_t* among = nullptr) const {
        std::vector<KafkaRange> ranges;
        for (const auto& [partition, end] : written_) {
            if (!among || find(*among, partition))
                ranges.push_back({partition.first, partition.second, 0, end});
        }
        return partitionsAt(ranges, &KafkaRange::end);
    }

    /// Through a queue, since a plain commit would wait for absent brokers as long as a session lasts.
    rd_kafka_resp_err_t commit(const rd_kafka_topic_partition_list_t& offsets) const {
        if (offsets.cnt == 0)
            return RD_KAFKA_RESP_ERR_NO_ERROR;
        const QueueHandle replies(rd_kafka_queue_new(client_.get()));
        rd_kafka_commit_queue(client_.get(), &offsets, replies.get(), nullptr, nullptr);
        const KafkaOwned<rd_kafka_event_t, rd_kafka_event_destroy> reply(
            rd_kafka_queue_poll(replies.get(), client_.timeoutMs()));
        return reply ? firstError(rd_kafka_event_error(reply.get()),
                                  rd_kafka_event_topic_partition_list(reply.get()))
                     : RD_KAFKA_RESP_ERR__TIMED_OUT;
    }

    /// A group takes no offsets in some phases of a rebalance, so this sits one out if it must.
    void commitWritten() {
        const Clock::time_point end = Clock::now() + 1ms * client_.timeoutMs();
        while (!written_.empty()) {
            rd_kafka_resp_err_t error = findCommitted(*writtenOffsets());
            if (written_.empty())
                return;
            if (error == RD_KAFKA_RESP_ERR_NO_ERROR)
                error = isAssigned_ ? commit(*writtenOffsets(assignment().get()))
                                    : RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS;
            if (!isPassingTrouble(error) || Clock::now() > end) {
                client_.check(error, "commit the offsets of the group " + group_);
                break;
            }
            std::this_thread::sleep_for(50ms);
            pollPaused({});
        }
        if (request_.stopsAtEnd && std::cmp_less(writtenOffsets(assignment().get())->cnt, written_.size()))
            throw BackendError("another run joined the group {} and took over partitions, so it reads their "
                               "messages again. Start runs with \"stopAtEnd\" one after another.",
                               group_);
    }

    PartitionList assignment() const {
        rd_kafka_topic_partition_list_t* partitions = nullptr;
        client_.check(rd_kafka_assignment(client_.get(), &partitions), "take part in the group " + group_);
        return PartitionList(partitions);
    }

    PartitionList assignmentAtNext() {
        PartitionList partitions = assignment();
        for (rd_kafka_topic_partition_t& partition : itemsOf(*partitions))
            partition.offset = positions_.of(partition.topic, partition.partition).next;
        return partitions;
    }

    /// A pause drops what was fetched ahead, and the library would then skip that in a partition from which
    /// nothing has been handed over yet. So reading goes on from this reader's own positions.
    void resume() {
        if (!std::exchange(mustResume_, false))
            return;
        isPaused_ = false;
        const PartitionList partitions = assignmentAtNext();
        if (partitions->cnt == 0)
            return;
        client_.check(rd_kafka_resume_partitions(client_.get(), partitions.get()), "resume reading");
        const KafkaOwned<rd_kafka_error_t, rd_kafka_error_destroy> error(
            rd_kafka_seek_partitions(client_.get(), partitions.get(), client_.timeoutMs()));
        client_.check(rd_kafka_error_code(error.get()), "resume reading");
    }

    /// Under back pressure nothing takes messages, and the group would drop a member that does not poll.
    void keepMembership(const std::stop_token& stop) {
        const Clock::duration patience = std::min<Clock::duration>(longestPoll_ / 4, 10s);
        std::condition_variable_any never;
        std::unique_lock lock(mutex_);
        while (!failure_ && !never.wait_for(lock, stop, 100ms, [&] { return stop.stop_requested(); })) {
            try {
                if (Clock::now() - polledAt_ > patience)
                    pollPaused(patience);
            } catch (const Error&) {
                failure_ = std::current_exception();
            }
        }
    }

    void pollPaused(Clock::duration patience) {
        // The other members do not wait for ever; they then repeat the rows that are still under way here.
        if (rebalance_ && (rebalance_->gains || !owesOffsets_ || Clock::now() - rebalance_->since > patience))
            rebalance();
        if (rebalance_)
            return;
        if (!std::exchange(isPaused_, true))
            client_.check(rd_kafka_pause_partitions(client_.get(), assignment().get()), "pause reading");
        hasEverPaused_ = mustResume_ = true;
        // Any message that comes now is fetched again after `resume`.
        if (const MessageHandle message{rd_kafka_consumer_poll(client_.get(), 0)})
            positions_.checkTrouble(*message);
    }

    const std::string group_;
    const KafkaRequest request_;
    bool isClosing_ = false;
    std::optional<Rebalance> rebalance_;
    KafkaClient client_;
    ReadPositions positions_;
    const std::chrono::milliseconds longestPoll_;

    /// Between the reader's user and the keeper.
    mutable std::mutex mutex_;
    Clock::time_point polledAt_ = Clock::now();
    Clock::time_point assignedAt_ = Clock::now();
    bool isAssigned_ = false;
    /// Messages have been handed over since the last checkpoint.
    bool owesOffsets_ = false;
    /// The end of what the sinks have, in each partition where the group is not known to have come as far.
    std::map<Partition, int64_t> written_;
    bool isPaused_ = false;
    bool hasEverPaused_ = false;
    bool mustResume_ = false;
    std::exception_ptr failure_;
    std::jthread keeper_;
};

}

std::unique_ptr<KafkaReader> startGroupReader(const Json& settings, const KafkaRequest& request) {
    return std::make_unique<GroupReader>(settings, request);
}

}
