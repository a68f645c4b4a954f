#include "runtime/run/memory_budget.h"
#include "runtime/scheduler/in_order.h"
#include "runtime/scheduler/pipeline.h"
#include "tests/support/suites.h"

#include <deque>
#include <future>
#include <random>
#include <thread>

namespace rowflow::test {

class SchedulerTest : public QObject {
    Q_OBJECT

private slots:
    void eachLaneKeepsTheOrderAndTheFirstFailureWins() {
        constexpr size_t lanes = 4;
        constexpr int pieces = 200;
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random(seed);
            std::vector<std::vector<int>> expected(lanes);
            std::vector<std::vector<int>> seen(lanes);
            int next = 0;
            int firstFailure = -1;
            int thrown = -1;
            const auto nextPiece = [&]() -> Piece {
                const int number = next++;
                if (number >= pieces)
                    return {};
                std::vector<LaneStep> steps;
                for (size_t lane = 0; lane < lanes; ++lane) {
                    const bool fails = seed % 2 == 1 && random() % 100 == 0;
                    if (!fails && random() % 3 == 0)
                        continue;
                    firstFailure = fails && firstFailure < 0 ? number : firstFailure;
                    if (firstFailure < 0)
                        expected[lane].push_back(number);
                    steps.push_back({lane, [&seen, lane, number, fails] {
                                         std::this_thread::yield();
                                         if (fails)
                                             throw std::runtime_error(std::to_string(number));
                                         seen[lane].push_back(number);
                                     }});
                }
                return
                    [steps, waits = random() % 20 == 0](unsigned, const std::function<void()>& waitForTurn) {
                        if (waits)
                            waitForTurn();
                        return steps;
                    };
            };
            try {
                runPipeline(1 + seed % 16, lanes, nextPiece);
            } catch (const std::runtime_error& error) {
                thrown = std::stoi(error.what());
            }
            QCOMPARE(thrown, firstFailure);
            for (size_t lane = 0; lane < lanes; ++lane) {
                // Later pieces may have passed the lanes before the one that failed.
                QVERIFY(std::ranges::is_sorted(seen[lane]));
                seen[lane].resize(thrown < 0 ? seen[lane].size() : expected[lane].size(), -1);
                QCOMPARE(seen[lane], expected[lane]);
            }
        }
    }

    void aBusyLaneDoesNotHoldUpAnEarlierOne() {
        std::promise<void> secondHasPassed;
        bool overlapped = false;
        const std::vector<std::vector<LaneStep>> pieces{
            {{1,
              [&] {
                  overlapped = secondHasPassed.get_future().wait_for(std::chrono::seconds(20)) ==
                               std::future_status::ready;
              }}},
            {{0, [&] { secondHasPassed.set_value(); }}}};
        size_t next = 0;
        runPipeline(2, 2, [&]() -> Piece {
            if (next == pieces.size())
                return {};
            return [&steps = pieces[next++]](unsigned, const auto&) { return steps; };
        });
        QVERIFY(overlapped);
    }

    void parallelLoopsNest() {
        std::atomic<size_t> sum = 0;
        parallelFor(8, 20, [&](size_t outer) {
            parallelFor(8, 10, [&](size_t inner) { sum += outer * 10 + inner; });
        });
        QCOMPARE(sum.load(), size_t{199 * 200 / 2});
    }

    void anyNumberOfHoldersStayWithinOneBudget() {
        for (const size_t holders : {1, 16, 200}) {
            MemoryBudget budget(512 << 20, 2);
            std::deque<MemoryShare> shares;
            for (size_t holder = 0; holder < holders; ++holder)
                shares.emplace_back(budget);
            uint64_t total = 0;
            for (MemoryShare& share : shares) {
                QVERIFY(share.room() > 0);
                share.add(share.room());
                total += share.size();
            }
            QVERIFY(total <= budget.size() && total > budget.size() / 2);
            QVERIFY(budget.workspace() >= budget.size() / 8);
        }
    }
};

ROWFLOW_SUITE(SchedulerTest)

}

#include "scheduler_test.moc"
