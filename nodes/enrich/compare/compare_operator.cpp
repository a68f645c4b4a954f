#include "algorithms/hashing/build_side.h"
#include "algorithms/hashing/first_rows.h"
#include "nodes/enrich/compare/compare_output.h"
#include "runtime/run/failure_at_row.h"
#include "runtime/run/report.h"
#include "runtime/text/count_of.h"

#include <algorithm>

namespace rowflow {
namespace {

using enum ComparePlan::Input;

// The rows of `after` that wait have one more column, with their marks from FirstRows.

template <class T>
std::vector<T> withOneMore(std::vector<T> items, T last) {
    items.push_back(std::move(last));
    return items;
}

ColumnPtr takeMarks(Batch& rows) {
    ColumnPtr marks = std::move(rows.columns.back());
    rows.columns.pop_back();
    return marks;
}

/// The keys at `rows` by their values alone, so that 2.5 and 2.50 repeat each other whether or not they
/// match.
Keys valuesOf(const Keys& keys, const RowList& rows) {
    Keys chosen = keys.taken(rows);
    if (!chosen.spellings)
        return chosen;
    auto bytes = relabel(*chosen.bytes, {Type::Text});
    std::transform(bytes->texts(), bytes->texts() + rows.size(), bytes->texts(), withoutSpellings);
    return {bytes, std::move(chosen.hashes)};
}

/// Keeps `before` by its keys, as a Join keeps its right side, and pairs each row of `after` with the first
/// that has its key. The table tells which of those keys come again, and FirstRows does so for the others.
class CompareOperator : public Operator {
public:
    CompareOperator(std::shared_ptr<const ComparePlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run), rows_(*plan_, run),
          before_(plan_->matcher, run, withOneMore(plan_->types[After], {Type::Int}),
                  withOneMore(run.needed.inputs[After], true)),
          table_(before_.table()), firstRows_(std::make_unique<FirstRows>(run)),
          waiting_(std::make_unique<Spool>(withOneMore(plan_->types[After], {Type::Int}),
                                           withOneMore(run.needed.inputs[After], true), &run.memory)) {}

    void process(size_t input, const Batch& batch, Output& output) override {
        if (input == After)
            return addAfter(batch, output);
        before_.add(table_->packAll(batch, withColumns(batch, rows_.keptColumns()).columns), output);
        output.inOrder(0, [this, rows = batch.rows] { chunkStarts_.push_back(chunkStarts_.back() + rows); });
    }

    void inputEnded(size_t input) override {
        if (input == Before)
            return before_.end();
        firstRows_->settle();
        if (SpilledTable* spilled = before_.spilled())
            return spilled->endProbe([&](const SpilledTable::Slice& slice) { pairInSlice(*spilled, slice); });
        table_->flagUnmatched(run_);
        table_->flagRepeats(run_);
    }

    Task next() override { return before_.spilled() ? nextFromDisk(*before_.spilled()) : nextFromMemory(); }
    std::optional<double> progress() const override { return before_.progress(); }

    std::string placeOf(uint64_t rowNumber) const override {
        return fmt::format("row {} of the input \"before\"", digitsOf(rowNumber + 1));
    }

    void finish() override {
        before_.freeMemory();
        firstRows_.reset();
        waiting_.reset();
        hasFinished_ = true;
    }

    void report(OperatorReport& report) const override {
        // How far a failed run has got is chance.
        if (hasFinished_ && run_.report->problems.empty())
            report.details = rows_.details();
        report.details.set("spilled", before_.hasSpilled() || hasWaited_);
        report.warnings = countedCompareWarnings(report.details);
    }

private:
    /// A batch of `after`, and what the table in memory has for it.
    struct Probe {
        Batch rows;
        Keys keys;
        bool hasBadKeys;
        RowTable::Found found;
    };

    Probe probe(const Batch& rows) const {
        RowErrors errors = RowErrors::withoutMessages();
        Probe probed{rows, plan_->matcher.probeKeys(rows, errors)};
        probed.hasBadKeys = !errors.empty();
        probed.found = before_.spilled() ? RowTable::Found{std::vector<StoredRow>(rows.rows)}
                                         : table_->search(probed.keys);
        return probed;
    }

    void addAfter(const Batch& batch, Output& output) {
        const auto probed = std::make_shared<const Probe>(probe(batch));
        RowList unfound;
        for (uint32_t row = 0; row < batch.rows; ++row) {
            if (!probed->found.rows[row] && !probed->keys.bytes->isNull(row))
                unfound.push_back(row);
        }
        output.inTurn([this, probed, unfound, newKeys = valuesOf(probed->keys, unfound)](Output&) -> Task {
            hasWaited_ = firstRows_->hasSpilled();
            auto marks = makeColumn({Type::Int}, probed->rows.rows);
            int64_t* mark = marks->values<int64_t>();
            for (size_t row = 0; row < probed->rows.rows; ++row) {
                const StoredRow partner = probed->found.rows[row];
                mark[row] = !partner || table_->claim(partner, probed->keys.hashes[row])
                                ? FirstRows::chosen
                                : FirstRows::rejected;
            }
            if (!unfound.empty())
                scatter(*marks, *firstRows_->markRows(newKeys, nullptr), unfound);
            return [this, probed, marks, waits = hasWaited_ || before_.spilled()](Output& later) {
                if (waits)
                    hold(*probed, marks, later);
                else
                    send(*probed, *marks, later);
            };
        });
    }

    void hold(const Probe& probed, const ColumnPtr& marks, Output& output) {
        Batch rows = probed.rows;
        rows.columns.push_back(marks);
        if (SpilledTable* spilled = before_.spilled())
            return spilled->addProbeRows(rows, probed.keys, output);
        output.holdBack();
        const Spool::Block block = waiting_->pack(rows, output.origin());
        output.inOrder(block.size, [this, block] { waiting_->append(block); });
    }

    void send(const Probe& probed, const Column& marks, Output& output) {
        std::vector<const char*> partners(probed.rows.rows);
        std::ranges::transform(probed.found.rows, partners.begin(), [](StoredRow last) {
            return last ? last.firstWithKey().cells().data() : nullptr;
        });
        send({probed.rows, std::move(partners), table_, {}, probed.hasBadKeys}, marks.values<int64_t>(),
             probed.found.doubt, output);
    }

    /// The rows before a key in doubt go first, since an error among them is the earlier one.
    void send(CompareOutput::Paired paired, const int64_t* marks, const std::optional<RowTable::Doubt>& doubt,
              Output& output) {
        const RowNumbers numbers = paired.rows.numbers;
        if (doubt) {
            paired.rows = slice(paired.rows, 0, doubt->row);
            paired.partners.resize(doubt->row);
        }
        for (uint32_t row = 0; row < paired.rows.rows; ++row) {
            if (!firstRows_->isChosen(marks[row]))
                paired.repeats.push_back(row);
        }
        if (paired.rows.rows > 0)
            rows_.sendAfter(std::move(paired), output);
        if (doubt)
            throw FailureAtRow(numbers[doubt->row], doubt->message);
    }

    Task nextFromMemory() {
        if (nextWaiting_ < waiting_->batches()) {
            return [this, index = nextWaiting_++](Output& output) {
                Batch rows = waiting_->read(index);
                const ColumnPtr marks = takeMarks(rows);
                output.resume(waiting_->originOf(index));
                send(probe(rows), *marks, output);
            };
        }
        if (nextChunk_ == table_->chunks())
            return {};
        return [this, chunk = nextChunk_++](Output& output) {
            CompareOutput::Unpaired unpaired{.memory = table_};
            const std::vector<StoredRow> rows = table_->rowsOf(chunk);
            for (size_t place = 0; place < rows.size(); ++place) {
                if (rows[place].isUnmatched())
                    unpaired.add(rows[place].cells().data(), chunkStarts_[chunk] + place,
                                 rows[place].isRepeat());
            }
            rows_.sendBefore(std::move(unpaired), output);
        };
    }

    void pairInSlice(SpilledTable& spilled, const SpilledTable::Slice& slice) {
        spilled.probe(slice, [&](const ColumnPtr& keys, SpilledTable::MatchWriter& matches) {
            Completion then;
            const std::vector<StoredRow> found =
                spilled.search(slice, plan_->matcher.keysFrom(keys), matches, then);
            for (size_t key = 0; key < found.size(); ++key) {
                if (found[key])
                    matches.add(key, found[key].firstWithKey().cells());
            }
            return then;
        });
        slice.table->flagUnmatched(run_);
        slice.table->flagRepeats(run_);
        spilled.forEachEarlierRow(slice, [&](StoredRow earlier) {
            if (const StoredRow last = slice.table->find(earlier.key()))
                last.firstWithKey().flagAsRepeat();
        });
        spilled.keepUnmatched(slice);
    }

    Task nextFromDisk(SpilledTable& spilled) {
        if (std::optional<SpilledTable::Stretch> stretch =
                spilled.next([](std::span<const KeyedRow>) { return false; }))
            return [this, &spilled, stretch = std::move(*stretch)](Output& output) {
                send(spilled, stretch, output);
            };
        KeyedRows rows = spilled.takeUnmatched();
        if (rows.rows.empty())
            return {};
        return [this, rows = std::move(rows)](Output& output) {
            CompareOutput::Unpaired unpaired{.memory = rows.memory};
            for (const KeyedRow row : rows.rows) {
                const uint64_t rowKey = row.keyWord(0);
                unpaired.add(row.cells(), chunkStarts_[rowKey >> 32] + static_cast<uint32_t>(rowKey),
                             SpilledTable::isRepeat(row));
            }
            rows_.sendBefore(std::move(unpaired), output);
        };
    }

    void send(const SpilledTable& spilled, const SpilledTable::Stretch& stretch, Output& output) {
        const size_t count = stretch.endRow - stretch.firstRow;
        Batch rows = slice(spilled.resume(stretch, output), stretch.firstRow, count);
        const ColumnPtr marks = takeMarks(rows);
        std::vector<const char*> partners(count);
        for (const KeyedRow match : stretch.matches.rows) {
            // Where several slices have the key, the first has its first row.
            if (const char*& partner = partners[static_cast<uint32_t>(match.keyWord(0)) - stretch.firstRow];
                !partner)
                partner = match.cells();
        }
        std::optional<RowTable::Doubt> doubt = spilled.doubtIn(stretch);
        if (doubt)
            doubt->row -= stretch.firstRow;
        send({rows, std::move(partners), stretch.matches.memory, {}, true}, marks->values<int64_t>(), doubt,
             output);
    }

    const std::shared_ptr<const ComparePlan> plan_;
    const RunContext& run_;
    CompareOutput rows_;
    BuildSide before_;
    const std::shared_ptr<RowTable>& table_;
    /// For each batch of `before`, the number of its first row.
    std::vector<uint64_t> chunkStarts_{0};
    std::unique_ptr<FirstRows> firstRows_;
    /// Where `before` fits in memory and the added keys do not: the rows of `after` from then on.
    std::unique_ptr<Spool> waiting_;
    bool hasWaited_ = false;
    size_t nextWaiting_ = 0;
    size_t nextChunk_ = 0;
    bool hasFinished_ = false;
};

}

std::unique_ptr<Operator> startCompare(std::shared_ptr<const ComparePlan> plan, const RunContext& run) {
    return std::make_unique<CompareOperator>(std::move(plan), run);
}

}
