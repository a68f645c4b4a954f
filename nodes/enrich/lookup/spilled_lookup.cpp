#include "nodes/enrich/lookup/spilled_lookup.h"

#include "runtime/tables/table_scan.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Ranking and indexing a slice takes up to this many times the memory of its rows.
constexpr unsigned memoryFactorOfSlice = 4;

/// The first byte of a record's order among those of its row.
enum class Record : char {
    /// The row's answer.
    Failure,
    /// The size of the message in eight bytes, the message, and the sole row.
    Disorder,
    /// The number of unlisted matches in eight bytes. It also tells that a slice has rows with the key.
    Count,
    /// An answer of the kind One. Its rank follows in the order.
    Match,
};

Record kindOfRecord(KeyedRow record) {
    return static_cast<Record>(record.key()[sizeof(uint64_t)]);
}

std::string bytesOfNumber(uint64_t number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

uint64_t numberAtStart(std::string_view bytes) {
    uint64_t number = 0;
    std::memcpy(&number, bytes.data(), sizeof number);
    return number;
}

}

SpilledLookup::SpilledLookup(const LookupPlan& plan, const RunContext& run, const ColumnSet& columns)
    : plan_(plan), lookup_(*plan.table), run_(run), packer_(lookup_, run),
      table_(run, packer_.packer(), plan.inputTypes, columns, memoryFactorOfSlice) {
    scanTable(*lookup_.table, lookup_.columnsRead, run, [this](const Batch& rows) -> Completion {
        const RowTable::Chunk chunk = packer_.pack(withColumns(rows, lookup_.columnsRead));
        return [this, count = chunk.rows, add = table_.addBuildRows(chunk)] {
            tableRows_ += count;
            add();
        };
    });
    table_.endBuild();
}

void SpilledLookup::hold(const Batch& rows, Output& output) {
    // They are found again when the rows come back, so that they stay in order with the other errors.
    RowErrors errors = RowErrors::withoutMessages();
    Keys keys = lookup_.matcher.probeKeys(rows, errors);
    keys.hashes = lookup_.matcher.equalPartsOf(keys).hashes;
    table_.addProbeRows(rows, keys, output);
}

void SpilledLookup::match() {
    table_.endProbe([this](const SpilledTable::Slice& slice) {
        const MatchTable rows(lookup_, run_, slice.table);
        table_.probe(slice, [&](const ColumnPtr& keys, SpilledTable::MatchWriter& records) {
            std::string order;
            rows.forEachShortlist(lookup_.matcher.keysFrom(keys), [&](size_t key, const auto& candidates) {
                const auto add = [&](Record kind, std::string_view cells, std::string_view rank = {}) {
                    records.add(key, cells, order.assign(1, static_cast<char>(kind)).append(rank));
                };
                if (!candidates.failure.empty())
                    return add(Record::Failure, candidates.failure);
                const MatchChooser::Shortlist& list = candidates.list;
                if (const auto& [message, soleRow] = list.disorder; !message.empty())
                    add(Record::Disorder, bytesOfNumber(message.size()).append(message).append(soleRow));
                if (list.unlisted > 0 || !slice.isWhole)
                    add(Record::Count, bytesOfNumber(list.unlisted));
                for (size_t match = 0; match < list.answers.size(); ++match)
                    add(Record::Match, list.answers[match], candidates.ranks[match]);
            });
            return Completion();
        });
    });
}

std::string_view SpilledLookup::answerFrom(std::span<const KeyedRow> records, std::string& room) const {
    MatchChooser::Shortlist list;
    MatchChooser::Disorder& disorder = list.disorder;
    size_t slices = 0;
    size_t disorders = 0;
    for (const KeyedRow record : records) {
        std::string_view cells(record.cells(), record.bytes().data() + record.bytes().size());
        switch (kindOfRecord(record)) {
        case Record::Failure:
            return cells;
        case Record::Disorder: {
            const std::string message(cells.substr(sizeof(uint64_t), numberAtStart(cells)));
            cells.remove_prefix(sizeof(uint64_t) + message.size());
            if (disorders++ == 0)
                disorder = {message, cells};
            else
                disorder = {std::min(message, disorder.message),
                            lookup_.chooser.mergesRepeats() && cells == disorder.soleRow ? cells : ""};
            break;
        }
        case Record::Count:
            ++slices;
            list.unlisted += numberAtStart(cells);
            break;
        case Record::Match:
            list.answers.push_back(cells);
        }
    }
    if (slices > disorders)
        disorder.soleRow = {};
    return lookup_.chooser.choose(list, room);
}

std::function<SpilledLookup::Answered(Output&)> SpilledLookup::next() {
    // A row fails whole or not at all, so its matches leave in parts only if it is certain not to fail.
    const bool splitsRows = lookup_.chooser.rule() == MatchChooser::Rule::All && !plan_.fields.converts();
    std::optional<SpilledTable::Stretch> next = table_.next([&](std::span<const KeyedRow> records) {
        return splitsRows && kindOfRecord(records.front()) >= Record::Count &&
               kindOfRecord(records.back()) == Record::Match;
    });
    if (!next)
        return {};
    return [this, stretch = std::move(*next)](Output& output) {
        const size_t count = stretch.endRow - stretch.firstRow;
        Answered answered{slice(table_.resume(stretch, output), stretch.firstRow, count),
                          makeAnswers(count),
                          {},
                          stretch.startsInRow};
        lookup_.matcher.probeKeys(answered.rows, answered.errors);
        Column& answers = *answered.answers;
        answers.hold(stretch.matches.memory);
        std::string room;
        for (std::span<const KeyedRow> rest = stretch.matches.rows; !rest.empty();) {
            const uint64_t rowKey = rest.front().keyWord(0);
            const std::span own(rest.begin(), std::ranges::find_if(rest, [&](KeyedRow record) {
                                    return record.keyWord(0) != rowKey;
                                }));
            room.clear();
            const std::string_view answer = answerFrom(own, room);
            answers.texts()[static_cast<uint32_t>(rowKey) - stretch.firstRow] =
                room.empty() ? answer : answers.keepText(answer);
            rest = rest.subspan(own.size());
        }
        return answered;
    };
}

}
