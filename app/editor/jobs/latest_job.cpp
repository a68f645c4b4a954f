#include "app/editor/jobs/latest_job.h"

#include "runtime/diagnostics/foreign_exception.h"
#include "runtime/os/process.h"

#include <QScopeGuard>
#include <QThreadPool>

namespace rowflow {
namespace {

QThreadPool& jobThreads() {
    static QThreadPool pool;
    // More than the cores, since a job may wait on a lock or a server while a preview is wanted.
    static const bool prepared = (pool.setMaxThreadCount(16), true);
    Q_UNUSED(prepared)
    return pool;
}

}

struct LatestJob::Shared {
    std::mutex mutex;
    QObject* receiver = nullptr;
    std::atomic<uint64_t> current = 0;
    bool stopped = false;
    /// Of the current job. It stops all that the job does outside a run, such as binding.
    std::shared_ptr<std::atomic<bool>> cancelled = std::make_shared<std::atomic<bool>>();
    Run* run = nullptr;
};

bool LatestJob::Ticket::isStale() const {
    return shared_->current != number_;
}

void LatestJob::Ticket::deliver(std::function<void()> receive) const {
    const std::lock_guard lock(shared_->mutex);
    if (isStale())
        return;
    QMetaObject::invokeMethod(
        shared_->receiver,
        [ticket = *this, receive = std::move(receive)] {
            if (!ticket.isStale())
                receive();
        },
        Qt::QueuedConnection);
}

RunReport LatestJob::Ticket::execute(const Plan& plan, RunOptions options) const {
    Run run(plan, std::move(options));
    {
        const std::lock_guard lock(shared_->mutex);
        if (isStale() || shared_->stopped)
            run.cancel();
        else
            shared_->run = &run;
    }
    const auto forget = qScopeGuard([&] {
        const std::lock_guard lock(shared_->mutex);
        if (shared_->run == &run)
            shared_->run = nullptr;
    });
    return run.execute();
}

LatestJob::LatestJob() : shared_(std::make_shared<Shared>()) {
    shared_->receiver = &receiver_;
}

LatestJob::~LatestJob() {
    drop();
}

void LatestJob::start(std::function<void(const Ticket&)> work, std::function<void(const QString&)> failed) {
    drop();
    jobThreads().start([ticket = Ticket(shared_, shared_->current), cancelled = shared_->cancelled,
                        work = std::move(work), failed = std::move(failed)] {
        // A job takes every core, and the window must still paint.
        lowerThreadPriority();
        const CancellationScope scope(cancelled.get());
        try {
            if (!ticket.isStale())
                work(ticket);
        } catch (const Stopped&) {
            ticket.deliver([failed] { failed({}); });
        } catch (const std::exception& error) {
            ticket.deliver([failed, message = QString::fromUtf8(error.what())] { failed(message); });
        } catch (...) {
            ticket.deliver([failed] { failed(foreignException); });
        }
    });
}

void LatestJob::drop() {
    const std::lock_guard lock(shared_->mutex);
    ++shared_->current;
    shared_->stopped = false;
    *std::exchange(shared_->cancelled, std::make_shared<std::atomic<bool>>()) = true;
    if (Run* run = std::exchange(shared_->run, nullptr))
        run->cancel();
}

void LatestJob::stop() {
    const std::lock_guard lock(shared_->mutex);
    shared_->stopped = true;
    if (!shared_->run)
        *shared_->cancelled = true;
    else if (!shared_->run->drain())
        shared_->run->cancel();
}

std::optional<RunProgress> LatestJob::progress() const {
    const std::lock_guard lock(shared_->mutex);
    return shared_->run ? std::optional(shared_->run->progress()) : std::nullopt;
}

void LatestJob::waitForAll() {
    jobThreads().waitForDone();
}

}
