#include "app/flowrun/run_watcher.h"

#include "app/flowrun/command_line.h"
#include "app/flowrun/text_table.h"
#include "runtime/os/log.h"
#include "runtime/text/count_of.h"

#include <QScopeGuard>

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace rowflow {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int wakeSignal = SIGUSR2;
constexpr std::string_view clearLine = "\r\x1b[K";

sigset_t watchedSignals() {
    sigset_t watched;
    sigemptyset(&watched);
    for (const int signal : {SIGINT, SIGTERM, wakeSignal})
        sigaddset(&watched, signal);
    // A closed terminal must not end the process between two commits. Under `nohup` it ends nothing.
    struct sigaction onHangUp {};
    if (::sigaction(SIGHUP, nullptr, &onHangUp) == 0 && onHangUp.sa_handler != SIG_IGN)
        sigaddset(&watched, SIGHUP);
    return watched;
}

bool notifies(const Plan& plan) {
    return std::ranges::any_of(plan.nodes, [](const PlannedNode& node) { return node.phase > 0; });
}

size_t terminalWidth() {
    winsize size{};
    return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 2 ? size.ws_col : 80;
}

}

RunWatcher::RunWatcher(bool showsProgress, std::function<void()> beforeForcedExit)
    : showsProgress_(showsProgress && ::isatty(STDERR_FILENO) != 0),
      beforeForcedExit_(std::move(beforeForcedExit)) {
    const sigset_t watched = watchedSignals();
    pthread_sigmask(SIG_BLOCK, &watched, nullptr);
    thread_ = std::thread([this] { watch(); });
}

RunWatcher::~RunWatcher() {
    {
        const std::lock_guard lock(mutex_);
        finished_ = true;
        pthread_kill(thread_.native_handle(), wakeSignal);
    }
    thread_.join();
}

RunReport RunWatcher::execute(const Plan& plan, RunOptions options) {
    Run run(plan, std::move(options));
    std::unique_lock lock(mutex_);
    plan_ = &plan;
    run_ = &run;
    if (isDraining_)
        run.drain();
    // A bar would be drawn through the rows.
    showsProgress_ = showsProgress_ && !(::isatty(STDOUT_FILENO) != 0 &&
                                         std::ranges::any_of(plan.nodes, [](const PlannedNode& node) {
                                             return std::ranges::count(node.claims, "standard output") > 0;
                                         }));
    if (std::exchange(drawn_, false))
        printLog("{}", clearLine);
    lock.unlock();
    const auto forget = qScopeGuard([&] {
        lock.lock();
        run_ = nullptr;
        finished_ = true;
        if (drawn_)
            printLog("{}", clearLine);
    });
    return run.execute();
}

void RunWatcher::noteStream(const std::string& name, bool isWaiting) {
    const std::lock_guard lock(mutex_);
    hasStream_ = true;
    awaited_ = isWaiting ? name : "";
}

void RunWatcher::drain() {
    if (run_) {
        run_->drain();
    } else if (!awaited_.empty()) {
        // No row has come, so none is owed.
        printLog("{}", drawn_ ? clearLine : "");
        beforeForcedExit_();
        std::_Exit(Success);
    }
}

void RunWatcher::watch() {
    // A run notices a cancellation at once unless it is stuck in the system, as on a full pipe. Nothing is
    // committed by then, so ending the process is as safe as waiting.
    constexpr std::chrono::milliseconds grace(600);
    // Within the ten seconds that Docker waits.
    constexpr std::chrono::milliseconds graceToNotify(9000);
    const sigset_t watched = watchedSignals();
    const Clock::time_point start = Clock::now();
    std::optional<Clock::time_point> interrupted;
    for (;;) {
        const timespec tick{0, 100'000'000};
        const int signal = sigtimedwait(&watched, nullptr, &tick);
        const std::lock_guard lock(mutex_);
        if (finished_)
            return;
        const bool isSignalled = signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
        // `timeout` and service managers may send SIGTERM twice, so only Ctrl+C cuts a drain short.
        if (isSignalled && hasStream_ && (!isDraining_ || signal != SIGINT))
            isDraining_ = true;
        else if (isSignalled && !interrupted)
            interrupted = Clock::now();
        if (isSignalled)
            isTerminated_ = signal != SIGINT;
        if (isDraining_)
            drain();
        if (showsProgress_ && !awaited_.empty()) {
            printLog("{}{}", clearLine,
                     forTerminal("Waiting for the first row of " + awaited_, terminalWidth() - 2));
            drawn_ = true;
        }
        if (interrupted && (!run_ || (run_->cancel(isTerminated_) &&
                                      Clock::now() - *interrupted >
                                          (isTerminated_ && notifies(*plan_) ? graceToNotify : grace)))) {
            printLog("{}The run was interrupted.\n", drawn_ ? clearLine : "");
            beforeForcedExit_();
            std::_Exit(Interrupted);
        }
        if (run_ && showsProgress_)
            drawProgress(std::chrono::duration<double>(Clock::now() - start).count());
    }
}

void RunWatcher::drawProgress(double seconds) const {
    const RunProgress progress = run_->progress();
    if (!progress.source || seconds < 0.2)
        return;
    const PlannedNode& node = plan_->nodes[*progress.source];
    std::string line;
    if (progress.fraction) {
        constexpr size_t cells = 24;
        const auto filled = static_cast<size_t>(*progress.fraction * cells);
        line = fmt::format("[{:<{}}] {:3.0f}%  ", std::string(filled, '#'), cells, *progress.fraction * 100);
    }
    line += fmt::format("{}: {} rows, {:.1f} s", node.name,
                        digitsOf(rowsOut(node, progress.nodes[*progress.source])), seconds);
    printLog("{}{}", clearLine, forTerminal(line, terminalWidth() - 2));
    drawn_ = true;
}

}
