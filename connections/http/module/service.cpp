#include "connections/http/module/service.h"

#include "connections/http/module/urls.h"
#include "runtime/run/preview_memory.h"

#include <QCoreApplication>

#include <clocale>
#include <deque>

namespace rowflow {
namespace {

/// Qt delivers no events without an application object, though that object's own loop need not run.
void ensureApplication() {
    if (QCoreApplication::instance())
        return;
    static int count = 1;
    static std::array<char*, 2> arguments{program_invocation_name, nullptr};
    // Its constructor changes the locale, and remarks on that and on the thread that calls it.
    const std::string locale = std::setlocale(LC_ALL, nullptr);
    const QtMessageHandler handler =
        qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString&) {});
    new QCoreApplication(count, arguments.data());
    qInstallMessageHandler(handler);
    std::setlocale(LC_ALL, locale.c_str());
}

std::shared_ptr<HttpClient> sharedClient(const ServiceProfile& profile, const Json& settings) {
    static std::mutex mutex;
    static std::map<std::string, std::weak_ptr<HttpClient>> clients;
    const std::lock_guard lock(mutex);
    ensureApplication();
    std::erase_if(clients, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<HttpClient>& known = clients[settings.compact()];
    std::shared_ptr<HttpClient> client = known.lock();
    if (!client)
        known = client = std::make_shared<HttpClient>(profile, settings);
    return client;
}

}

/// Recent replies, the oldest leaving first.
class Service::Memory {
public:
    std::optional<HttpReply> find(const std::string& key) {
        const std::lock_guard lock(mutex_);
        while (!entries_.empty() && HttpClock::now() - entries_.front().time > lifetime)
            dropOldest();
        const auto found = std::ranges::find(entries_, key, &Entry::key);
        return found == entries_.end() ? std::nullopt : std::optional(found->reply);
    }

    void add(const std::string& key, const HttpReply& reply) {
        const std::lock_guard lock(mutex_);
        while (!entries_.empty() &&
               (bytes_ + reply.body.size() > mostBytes || entries_.size() >= mostEntries))
            dropOldest();
        entries_.push_back({key, reply, HttpClock::now()});
        bytes_ += reply.body.size();
    }

    void remove(const std::string& key) {
        const std::lock_guard lock(mutex_);
        if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
            bytes_ -= found->reply.body.size();
            entries_.erase(found);
        }
    }

private:
    static constexpr std::chrono::minutes lifetime{15};
    static constexpr size_t mostBytes = 128 << 20;
    static constexpr size_t mostEntries = 4096;

    struct Entry {
        std::string key;
        HttpReply reply;
        HttpClock::time_point time;
    };

    void dropOldest() {
        bytes_ -= entries_.front().reply.body.size();
        entries_.pop_front();
    }

    std::mutex mutex_;
    std::deque<Entry> entries_;
    size_t bytes_ = 0;
};

Service::Service(const ServiceProfile& profile, const Json& settings, const Environment& environment)
    : identity_(settings.compact()), origin_(originOf(profile.baseUrl)),
      concurrency_(settings["concurrency"].toInt()), isPreview_(environment.sampleOnly),
      errorsAreData_(settings["errorsAreData"].isTrue()), client_(sharedClient(profile, settings)) {
    const auto create = [] { return std::make_shared<Memory>(); };
    PreviewMemory* previews = isPreview_ ? environment.previewMemory.get() : nullptr;
    memory_ = previews ? previews->get<Memory>("HTTP replies", create) : create();
}

HttpReply Service::askOnce(const HttpRequest& request) const {
    return remembered(request, nullptr);
}

HttpReply Service::ask(const HttpRequest& request, const RunContext& run) const {
    return isPreview_ && run.dryRun ? remembered(request, &run) : await(request, &run);
}

void Service::forget(const HttpRequest& request) const {
    memory_->remove(keyOf(request));
}

std::string Service::keyOf(const HttpRequest& request) const {
    return fmt::format("{} {}\n{}\n{}", request.method, request.url.toEncoded().toStdString(), identity_,
                       request.body);
}

HttpReply Service::remembered(const HttpRequest& request, const RunContext* run) const {
    const std::string key = keyOf(request);
    if (std::optional<HttpReply> known = memory_->find(key))
        return std::move(*known);
    HttpReply reply = await(request, run);
    memory_->add(key, reply);
    return reply;
}

std::future<HttpReply> Service::startAsking(const HttpRequest& request,
                                            const std::stop_token& unwanted) const {
    const auto outcome = std::make_shared<std::promise<HttpReply>>();
    client_->send(request, unwanted, [outcome](std::future<HttpReply> reply) {
        try {
            outcome->set_value(reply.get());
        } catch (...) {
            outcome->set_exception(std::current_exception());
        }
    });
    return outcome->get_future();
}

HttpReply Service::await(const HttpRequest& request, const RunContext* run) const {
    return awaitInRun(run, [&](const std::stop_token& unwanted) { return startAsking(request, unwanted); });
}

}
