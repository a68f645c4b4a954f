#include "nodes/read/kafka_source.h"

#include "connections/kafka/message_block.h"
#include "connections/kafka/message_framing.h"
#include "nodes/read/table_source.h"
#include "runtime/text/count_of.h"
#include "runtime/values/bytes_text.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

/// Messages that follow each other in one partition and became consecutive rows; or one that became none.
struct Stretch {
    const KafkaRange* range;
    int64_t offset;
    uint64_t firstRow;
    uint64_t rows;
};

std::string keyText(const std::string& key) {
    std::optional<std::string> text = messageText(key);
    return text ? std::move(*text) : hexSpelling(key);
}

/// Says what a binary payload is, where the JSON reader could say only that it is no object.
void nameBinaries(ScanResult& result, const MessageBlock& block) {
    RowErrors named;
    for (RowError& error : result.errors.inRowOrder()) {
        const RowNumbers& numbers = result.badRows.numbers;
        const auto position = static_cast<uint32_t>(numbers[error.row] - numbers.first);
        if (const auto binary = block.binaries().find(position); binary != block.binaries().end()) {
            const MessageBlock::Entry& entry = block.records()[position];
            error.message =
                fmt::format("{}, offset {}: {}", entry.range->name(), entry.offset, binary->second);
        }
        named.add(error.row, std::move(error.message), error.code);
    }
    result.errors = std::move(named);
}

void addMetadata(Batch& rows, const MessageBlock& block) {
    std::vector<std::shared_ptr<Column>> columns;
    for (const Field& field : kafkaMetadataColumns())
        columns.push_back(makeColumn(field.type, rows.rows));
    for (size_t row = 0; row < rows.rows; ++row) {
        const MessageBlock::Entry& entry = block.records()[rows.numbers[row] - rows.numbers.first];
        columns[0]->setText(row, entry.range->topic);
        columns[1]->values<int64_t>()[row] = entry.range->partition;
        columns[2]->values<int64_t>()[row] = entry.offset;
        if (entry.key)
            columns[3]->setText(row, keyText(*entry.key));
        else
            columns[3]->setNull(row);
        constexpr int64_t lastMs = 253'402'300'799'999;
        if (entry.timeMs >= 0 && entry.timeMs <= lastMs)
            columns[4]->values<Instant>()[row] = {entry.timeMs * 1000};
        else
            columns[4]->setNull(row);
    }
    rows.columns.insert(rows.columns.end(), columns.begin(), columns.end());
}

class KafkaSource : public Operator {
public:
    KafkaSource(std::shared_ptr<const KafkaSourcePlan> plan, const std::vector<size_t>& columns,
                const RunContext& run)
        : plan_(std::move(plan)), run_(run), isBounded_(run.dryRun || plan_->request.stopsAtEnd) {
        const size_t keys = plan_->rows.schema().size();
        std::ranges::copy_if(columns, std::back_inserter(parsed_),
                             [&](size_t column) { return column < keys; });
        given_ = parsed_;
        for (size_t column = keys; parsed_.size() < columns.size() && column < plan_->columns.size();
             ++column)
            given_.push_back(column);
    }

    bool awaitRows(uint64_t mostRows) override {
        if (isBounded_)
            return !reader().hasEnded();
        rowsLeft_ = mostRows;
        if (!block_ && !run_.isDraining())
            take(50ms);
        return block_ || !run_.isDraining();
    }

    Task next() override {
        while (isBounded_ && !block_ && !reader().hasEnded()) {
            run_.throwIfStopping();
            take(50ms);
        }
        if (!isBounded_ && !block_ && rowsLeft_ > 0 && !run_.isDraining())
            take(0ms);
        if (!block_)
            return {};
        const std::lock_guard lock(mutex_);
        stretches_.insert(stretches_.end(), taken_.begin(), taken_.end());
        taken_.clear();
        const uint64_t firstRow = std::exchange(nextRow_, nextRow_ + block_->records().size());
        return
            [this, block = std::move(block_), firstRow](Output& output) { send(*block, firstRow, output); };
    }

    std::string placeOf(uint64_t rowNumber) const override {
        const std::lock_guard lock(mutex_);
        for (const Stretch& stretch : stretches_) {
            if (const uint64_t skip = rowNumber - stretch.firstRow; skip < stretch.rows)
                return fmt::format("offset {} of {}", stretch.offset + skip, stretch.range->name());
        }
        return {};
    }

    void acknowledge(uint64_t rowNumber, bool isLast) override {
        std::map<const KafkaRange*, int64_t> ends;
        for (const Stretch& stretch : std::exchange(stretches_, {})) {
            if (stretch.firstRow < rowNumber)
                ends[stretch.range] =
                    stretch.offset +
                    static_cast<int64_t>(std::clamp<uint64_t>(stretch.rows, 1, rowNumber - stretch.firstRow));
        }
        std::vector<KafkaRange> done;
        done.reserve(ends.size());
        for (const auto& [range, end] : ends)
            done.push_back({range->topic, range->partition, 0, end});
        try {
            if (reader_)
                reader_->acknowledge(done, isLast);
        } catch (const BackendError& error) {
            if (isBounded_)
                throw;
            warning_ = fmt::format("{} The last messages may be read again.", error.what());
        }
    }

    void report(OperatorReport& report) const override {
        if (!warning_.empty())
            report.warnings.push_back(warning_);
        if (reader_ && !run_.dryRun)
            std::ranges::move(reader_->losses(), std::back_inserter(report.warnings));
        if (tombstones_ > 0)
            report.warnings.push_back(fmt::format(
                "skipped {} with a key and no payload, which is how a topic deletes a key. Turn on "
                "\"metadata\" to get them as rows.",
                countOf(tombstones_, "message")));
    }

private:
    /// Not before the rest of the flow is ready, so that a group's partitions do not wait here.
    KafkaReader& reader() {
        if (!reader_)
            reader_ = plan_->cluster->read(
                run_.dryRun ? KafkaRequest{.ranges = plan_->shown, .toleratesLoss = true} : plan_->request);
        return *reader_;
    }

    bool addsMetadata() const { return given_.size() > parsed_.size(); }

    void take(std::chrono::milliseconds wait) {
        const size_t mostRows = std::min<uint64_t>(run_.tuning.batchRows, rowsLeft_);
        const auto visit = [&](const KafkaMessage& message) {
            if (!block_)
                block_ = std::make_shared<MessageBlock>(
                    MessageBlock::Options{addsMetadata(), plan_->hasMetadata()});
            const uint64_t row = nextRow_ + block_->records().size();
            const bool isRecord = block_->add(message);
            tombstones_ += !isRecord && message.key ? 1 : 0;
            if (Stretch* last = taken_.empty() ? nullptr : &taken_.back();
                isRecord && last && last->range == message.range &&
                last->offset + static_cast<int64_t>(last->rows) == message.offset)
                ++last->rows;
            else
                taken_.push_back({message.range, message.offset, row, isRecord ? 1U : 0U});
            --rowsLeft_;
            return !block_->isFull(mostRows);
        };
        try {
            reader().take(wait, visit);
        } catch (const MessagesLost& loss) {
            throw RunError("{} To go on from the oldest message that is there, set \"onLostMessages\" to "
                           "\"warn\".",
                           loss.what());
        }
    }

    void send(MessageBlock& block, uint64_t firstRow, Output& output) const {
        const auto locate = [&](uint32_t position, std::string_view text) {
            const MessageBlock::Entry& entry = block.records()[position];
            return JsonRows::Message{entry.range->name(), static_cast<uint64_t>(entry.offset),
                                     block.payloadOf(position, text)};
        };
        ScanResult result = plan_->rows.read(
            block.finish(firstRow), parsed_, run_.tuning.rewrites, plan_->request.ranges.front().topic,
            {plan_->request.stopsAtEnd ? nullptr : run_.lateKeys.get(), locate});
        result.skipped += block.empties();
        if (!block.binaries().empty())
            nameBinaries(result, block);
        if (addsMetadata())
            addMetadata(result.rows, block);
        sendScanned(std::move(result), given_, plan_->columns.size(), output);
    }

    std::shared_ptr<const KafkaSourcePlan> plan_;
    const RunContext& run_;
    bool isBounded_;
    std::vector<size_t> parsed_;
    std::vector<size_t> given_;
    std::unique_ptr<KafkaReader> reader_;
    uint64_t rowsLeft_ = UINT64_MAX;
    /// What has been taken from the reader and is not yet in a task.
    std::shared_ptr<MessageBlock> block_;
    std::vector<Stretch> taken_;
    uint64_t nextRow_ = 0;
    uint64_t tombstones_ = 0;

    mutable std::mutex mutex_;
    /// Of the rows that have been given and not acknowledged.
    std::vector<Stretch> stretches_;
    std::string warning_;
};

}

const Schema& kafkaMetadataColumns() {
    static const Schema columns{{"kafka_topic", {Type::Text}},
                                {"kafka_partition", {Type::Int}},
                                {"kafka_offset", {Type::Int}},
                                {"kafka_key", {Type::Text}},
                                {"kafka_time", {Type::Instant}}};
    return columns;
}

std::unique_ptr<Operator> startKafkaSource(std::shared_ptr<const KafkaSourcePlan> plan,
                                           const std::vector<size_t>& columns, const RunContext& run) {
    return std::make_unique<KafkaSource>(std::move(plan), columns, run);
}

}
