#include "algorithms/windows/window_evaluator.h"

#include "algorithms/aggregation/aggregate_call.h"
#include "algorithms/windows/frame_aggregate.h"

#include <algorithm>
#include <utility>

namespace rowflow {

using RowNumberList = std::vector<uint64_t>;

struct WindowEvaluator::Places {
    uint64_t first;
    size_t count;
    RowNumberList partitionStarts;
    RowNumberList partitionEnds;
    RowNumberList peersStarts;
    RowNumberList peersEnds;
};

class WindowEvaluator::CallState {
public:
    virtual ~CallState() = default;
    virtual void fill(const Places& places, Column& results, RowErrors& errors) = 0;
};

namespace {

using Places = WindowEvaluator::Places;
using Bound = FrameBound::Kind;

class BoundFinder {
public:
    BoundFinder(const FrameBound& bound, bool isEnd, WindowRows& rows)
        : bound_(bound), isEnd_(isEnd), ranks_(rows, {bound.rankCell}), bounds_(rows, {bound.boundCell}) {}

    RowNumberList find(const Places& places) {
        if (bound_.kind == Bound::Partition)
            return isEnd_ ? places.partitionEnds : places.partitionStarts;
        if (bound_.kind == Bound::Peers)
            return isEnd_ ? places.peersEnds : places.peersStarts;
        RowNumberList found(places.count);
        for (size_t index = 0; index < places.count; ++index) {
            const uint64_t row = places.first + index;
            const uint64_t start = places.partitionStarts[index];
            const uint64_t end = places.partitionEnds[index];
            found[index] =
                bound_.kind == Bound::Range
                    ? reach(bounds_.valueAt<std::string_view>(row), start, end)
                    : std::clamp<int64_t>(static_cast<int64_t>(row) + bound_.rows + (isEnd_ ? 1 : 0),
                                          static_cast<int64_t>(start), static_cast<int64_t>(end));
        }
        return found;
    }

private:
    uint64_t reach(std::string_view bound, uint64_t start, uint64_t end) {
        reached_ = std::max(reached_, start);
        while (reached_ < end && ranks_.valueAt<std::string_view>(reached_).compare(bound) < (isEnd_ ? 1 : 0))
            ++reached_;
        return reached_;
    }

    FrameBound bound_;
    bool isEnd_;
    WindowCursor ranks_;
    WindowCursor bounds_;
    uint64_t reached_ = 0;
};

class FrameFinder {
public:
    FrameFinder(const Frame& frame, WindowRows& rows)
        : start_(frame.start, false, rows), end_(frame.end, true, rows) {}

    void find(const Places& places) {
        starts = start_.find(places);
        ends = end_.find(places);
        for (size_t index = 0; index < places.count; ++index)
            ends[index] = std::max(ends[index], starts[index]);
    }

    RowNumberList starts;
    RowNumberList ends;

private:
    BoundFinder start_;
    BoundFinder end_;
};

class RankState : public WindowEvaluator::CallState {
public:
    explicit RankState(const RankCall& call) : call_(call) {}

    void fill(const Places& places, Column& results, RowErrors&) override {
        for (size_t index = 0; index < places.count; ++index) {
            const uint64_t start = places.partitionStarts[index];
            const uint64_t size = places.partitionEnds[index] - start;
            const uint64_t before = places.first + index - start;
            // The rows before its first peer, and those up to its last.
            const auto [ahead, upTo] =
                call_.peers == Peers::None ? std::pair(before, before + 1)
                : call_.peers == Peers::WholePartition
                    ? std::pair(uint64_t{0}, size)
                    : std::pair(places.peersStarts[index] - start, places.peersEnds[index] - start);
            if (call_.function == WindowFunction::PercentRank)
                results.values<double>()[index] = shareOf(ahead, std::max<uint64_t>(size - 1, 1));
            else if (call_.function == WindowFunction::CumeDist)
                results.values<double>()[index] = shareOf(upTo, size);
            else
                results.values<int64_t>()[index] = static_cast<int64_t>(numberOf(before, ahead, size));
        }
    }

private:
    static double shareOf(uint64_t part, uint64_t whole) {
        return static_cast<double>(part) / static_cast<double>(whole);
    }

    uint64_t numberOf(uint64_t before, uint64_t ahead, uint64_t size) {
        if (call_.function == WindowFunction::DenseRank)
            return denseRank_ = before == 0 ? 1 : denseRank_ + (before == ahead ? 1 : 0);
        if (call_.function != WindowFunction::Ntile)
            return ahead + 1;
        // The first parts take the rows that are left over, one each.
        const uint64_t least = size / call_.parts;
        const uint64_t larger = size % call_.parts;
        return 1 + (before < larger * (least + 1) ? before / (least + 1) : (before - larger) / least);
    }

    RankCall call_;
    uint64_t denseRank_ = 0;
};

/// Goes forward over the values of a cell that are not NULL.
struct ValueCounter {
    WindowCursor cursor;
    uint64_t reached = 0;
    uint64_t count = 0;
    /// The row of the latest.
    uint64_t latest = 0;

    void step() {
        if (!cursor.isNullAt(reached)) {
            latest = reached;
            ++count;
        }
        ++reached;
    }

    uint64_t countBefore(uint64_t row) {
        while (reached < row)
            step();
        return count;
    }

    uint64_t rowOfValue(uint64_t number) {
        while (count < number)
            step();
        return latest;
    }
};

class PickState : public WindowEvaluator::CallState {
public:
    PickState(const PickCall& call, WindowRows& rows)
        : call_(call), frames_(call.frame, rows),
          cells_(rows, {call.cell}), atStart_{cells_}, atEnd_{cells_}, atPick_{cells_} {}

    void fill(const Places& places, Column& results, RowErrors&) override {
        frames_.find(places);
        uint64_t heldChunk = none;
        visitStorage(results.type().storage(), [&]<class T>(std::type_identity<T>) {
            for (size_t index = 0; index < places.count; ++index) {
                const uint64_t row = pick(frames_.starts[index], frames_.ends[index]);
                if (row == none) {
                    results.setNull(index);
                    continue;
                }
                results.values<T>()[index] = cells_.valueAt<T>(row);
                results.nulls()[index] = cells_.isNullAt(row);
                if (std::exchange(heldChunk, cells_.first()) != cells_.first())
                    results.holdTextOf(*cells_.columns().front());
            }
        });
    }

private:
    static constexpr uint64_t none = UINT64_MAX;

    uint64_t pick(uint64_t start, uint64_t end) {
        if (!call_.ignoresNulls)
            return end - start < call_.n ? none : call_.fromEnd ? end - call_.n : start + call_.n - 1;
        const uint64_t before = atStart_.countBefore(start);
        const uint64_t upTo = atEnd_.countBefore(end);
        if (upTo - before < call_.n)
            return none;
        return call_.fromEnd && call_.n == 1
                   ? atEnd_.latest
                   : atPick_.rowOfValue(call_.fromEnd ? upTo - call_.n + 1 : before + call_.n);
    }

    PickCall call_;
    FrameFinder frames_;
    WindowCursor cells_;
    ValueCounter atStart_;
    ValueCounter atEnd_;
    ValueCounter atPick_;
};

class AggregateState : public WindowEvaluator::CallState {
public:
    AggregateState(const FrameAggregateCall& call, WindowRows& rows, const RunContext& run)
        : run_(run), frames_(call.frame, rows),
          aggregate_(slides(call) ? call.aggregator.sliding : accumulatorFor(call.aggregator, run),
                     slides(call)                ? FrameAggregate::Leaving::Removed
                     : call.aggregator.keepsRows ? FrameAggregate::Leaving::Restarts
                                                 : FrameAggregate::Leaving::Stacks,
                     rows, call.cells) {}

    void fill(const Places& places, Column& results, RowErrors& errors) override {
        frames_.find(places);
        if (latest_)
            results.holdTextOf(*latest_);
        visitStorage(results.type().storage(), [&]<class T>(std::type_identity<T>) {
            for (size_t index = 0; index < places.count; ++index) {
                const std::pair frame(frames_.starts[index], frames_.ends[index]);
                if (std::exchange(frame_, frame) != frame) {
                    run_.throwIfStopping();
                    problem_ = aggregate_.resultFor(frame.first, frame.second, results, index);
                } else {
                    const Column& same = index > 0 ? results : *latest_;
                    const size_t at = index > 0 ? index - 1 : 0;
                    results.values<T>()[index] = same.values<T>()[at];
                    results.nulls()[index] = same.isNull(at);
                }
                if (!problem_.empty()) [[unlikely]] {
                    results.setNull(index);
                    errors.add(index, problem_);
                }
            }
        });
        keepLatest(results);
    }

private:
    static bool slides(const FrameAggregateCall& call) {
        return call.aggregator.sliding &&
               (call.frame.start.kind != Bound::Partition || call.frame.end.kind != Bound::Partition);
    }

    /// With its own copy of any text, or each batch would hold on to all before it.
    void keepLatest(const Column& results) {
        const size_t last = results.size() - 1;
        const std::shared_ptr<Column> cell = makeColumn(results.type(), 1);
        visitStorage(results.type().storage(), [&]<class T>(std::type_identity<T>) {
            if constexpr (std::is_same_v<T, std::string_view>)
                cell->setText(0, results.texts()[last]);
            else
                *cell->values<T>() = results.values<T>()[last];
        });
        *cell->nulls() = results.isNull(last);
        latest_ = cell;
    }

    const RunContext& run_;
    FrameFinder frames_;
    FrameAggregate aggregate_;
    /// Of the latest row.
    std::pair<uint64_t, uint64_t> frame_{1, 0};
    std::string problem_;
    ColumnPtr latest_;
};

}

WindowEvaluator::WindowEvaluator(const Window& window, WindowRows& rows, std::vector<uint64_t> partitionEnds,
                                 const RunContext& run)
    : window_(window), run_(run), usesPeers_(window.usesPeers()), partitionEnds_(std::move(partitionEnds)),
      peerMarks_(rows, {window.cells.size()}) {
    for (const Window::Call& call : window.calls) {
        if (const auto* rank = std::get_if<RankCall>(&call.what))
            calls_.push_back(std::make_unique<RankState>(*rank));
        else if (const auto* pick = std::get_if<PickCall>(&call.what))
            calls_.push_back(std::make_unique<PickState>(*pick, rows));
        else
            calls_.push_back(
                std::make_unique<AggregateState>(std::get<FrameAggregateCall>(call.what), rows, run));
    }
}

WindowEvaluator::~WindowEvaluator() = default;

WindowEvaluator::Places WindowEvaluator::placesOfNext(size_t count) {
    const size_t ofPeers = usesPeers_ ? count : 0;
    Places places{row_,
                  count,
                  RowNumberList(count),
                  RowNumberList(count),
                  RowNumberList(ofPeers),
                  RowNumberList(ofPeers)};
    for (size_t index = 0; index < count; ++index, ++row_) {
        if (row_ == partitionEnd_)
            partitionStart_ = std::exchange(partitionEnd_, partitionEnds_[nextPartition_++]);
        places.partitionStarts[index] = partitionStart_;
        places.partitionEnds[index] = partitionEnd_;
        if (!usesPeers_)
            continue;
        if (row_ == peersEnd_) {
            for (peersStart_ = peersEnd_++;
                 peersEnd_ < partitionEnd_ && !peerMarks_.valueAt<bool>(peersEnd_);)
                ++peersEnd_;
        }
        places.peersStarts[index] = peersStart_;
        places.peersEnds[index] = peersEnd_;
    }
    return places;
}

std::vector<ColumnPtr> WindowEvaluator::next(size_t count, RowErrors& errors) {
    run_.throwIfStopping();
    const Places places = placesOfNext(count);
    std::vector<ColumnPtr> columns;
    for (size_t call = 0; call < calls_.size(); ++call) {
        const std::shared_ptr<Column> results = makeColumn(window_.calls[call].type, count);
        RowErrors own;
        calls_[call]->fill(places, *results, own);
        errors.addWithContext(own, window_.calls[call].errorContext);
        columns.push_back(results);
    }
    return columns;
}

}
