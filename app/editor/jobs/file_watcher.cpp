#include "app/editor/jobs/file_watcher.h"

#include "connections/storage/file_pattern.h"
#include "connections/storage/storage.h"
#include "runtime/os/change_time.h"

namespace rowflow {
namespace {

int64_t nanosNow() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::vector<FileStamp> stampsAt(const std::string& path) {
    // SQLite commits to a log beside its file, which is empty while it only has readers.
    std::vector<FileStamp> stamps{FileStamp::of(path)};
    try {
        if (const FileStamp log = FileStamp::of(realPath(path) + "-wal"); log.size > 0)
            stamps.push_back(log);
        for (const std::string& match : findFiles(path, {})) {
            stamps.push_back(FileStamp::of(match));
            stamps.back().modifiedNanos = changeTimeOf(match);
        }
    } catch (const Error&) {
        return stamps;
    }
    // A pipe is stamped anew with each write, and has no size.
    return stamps.front().size == 0 && stamps.front().inode != 0 ? std::vector<FileStamp>() : stamps;
}

}

FileWatcher::FileWatcher() {
    timer_.setSingleShot(true);
    timer_.setInterval(400);
    connect(&timer_, &QTimer::timeout, this, &FileWatcher::look);
}

FileWatcher::Stamps FileWatcher::stampsOf(const Plan& plan) {
    Stamps stamps;
    for (const NamedFile& file : plan.references->files()) {
        if (file.isOutput || stamps.contains(file.path))
            continue;
        // It may have changed while the plan was bound.
        if (std::vector<FileStamp>& own = stamps[file.path] = stampsAt(file.path); !own.empty())
            own.front() = file.stamp;
    }
    return stamps;
}

void FileWatcher::forget() {
    job_.drop();
    watched_.clear();
    forgottenAt_ = nanosNow();
}

void FileWatcher::watch(Stamps stamps) {
    job_.drop();
    // The plan may not have seen a file that came or changed while it was bound.
    for (auto& [path, own] : stamps)
        std::erase_if(own, [&, now = nanosNow()](const FileStamp& stamp) {
            return stamp.modifiedNanos > forgottenAt_ && stamp.modifiedNanos <= now;
        });
    watched_.merge(stamps);
    lastSeen_ = watched_;
    timer_.start();
}

void FileWatcher::look() {
    job_.start(
        [this, stamps = watched_](const LatestJob::Ticket& ticket) mutable {
            for (auto& [path, own] : stamps)
                own = stampsAt(path);
            ticket.deliver([this, stamps] {
                if (std::exchange(lastSeen_, stamps) == stamps && stamps != watched_)
                    emit changed();
                else
                    timer_.start();
            });
        },
        [](const QString&) {});
}

}
