#include "runtime/scheduler/thread_pool.h"

#include "runtime/scheduler/stopwatch.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace rowflow {
namespace {

class ThreadPool {
public:
    void run(unsigned workers, const std::function<void(unsigned)>& work) {
        Team team{work};
        std::unique_lock lock(mutex_);
        // First, so that nothing refers to the team if the system refuses a thread.
        for (; idle_ < queue_.size() + workers - 1; ++idle_)
            std::thread([this] { serve(); }).detach();
        for (unsigned worker = 1; worker < workers; ++worker, ++team.unfinished)
            queue_.push_back({&team, worker});
        lock.unlock();
        queued_.notify_all();
        work(0);
        lock.lock();
        team.finished.wait(lock, [&] { return team.unfinished == 0; });
    }

private:
    struct Team {
        const std::function<void(unsigned)>& work;
        unsigned unfinished = 0;
        std::condition_variable finished;
    };
    struct Job {
        Team* team;
        unsigned worker;
    };

    [[noreturn]] void serve() {
        for (std::unique_lock lock(mutex_);; ++idle_) {
            queued_.wait(lock, [this] { return !queue_.empty(); });
            const Job job = queue_.front();
            queue_.pop_front();
            --idle_;
            lock.unlock();
            job.team->work(job.worker);
            lock.lock();
            if (--job.team->unfinished == 0)
                job.team->finished.notify_one();
        }
    }

    std::mutex mutex_;
    std::condition_variable queued_;
    std::deque<Job> queue_;
    size_t idle_ = 0;
};

thread_local double secondsOfThisThread = 0;

}

void runOnWorkers(unsigned workers, const std::function<void(unsigned)>& work) {
    // Never destroyed, since its threads wait on it until the process ends.
    static ThreadPool& pool = *new ThreadPool;
    const double before = secondsOfThisThread;
    const Stopwatch watch;
    if (workers > 1)
        pool.run(workers, work);
    else
        work(0);
    secondsOfThisThread = before + watch.seconds();
}

double secondsWithWorkers() {
    return secondsOfThisThread;
}

}
