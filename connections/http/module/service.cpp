#include "connections/http/module/service.h"

#include "connections/http/module/urls.h"

#include <QCoreApplication>

#include <clocale>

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

struct RememberedReply {
    HttpReply reply;
    HttpClock::time_point time;
};

}

Service::Service(const ServiceProfile& profile, const Json& settings, const Environment& environment)
    : identity_(settings.compact()), origin_(originOf(profile.baseUrl)),
      concurrency_(settings["concurrency"].toInt()), isPreview_(environment.sampleOnly),
      errorsAreData_(settings["errorsAreData"].isTrue()), client_(sharedClient(profile, settings)) {
    if (isPreview_)
        sharedReplies_ = environment.resultCache;
}

HttpReply Service::askOnce(const HttpRequest& request) const {
    return remembered(request, nullptr);
}

HttpReply Service::ask(const HttpRequest& request, const RunContext& run) const {
    return isPreview_ && run.dryRun ? remembered(request, &run) : await(request, &run);
}

void Service::forget(const HttpRequest& request) const {
    replies()->remove(keyOf(request));
}

std::shared_ptr<ResultCache> Service::replies() const {
    const std::shared_ptr<ResultCache> shared = sharedReplies_.lock();
    return shared ? shared : ownReplies_;
}

Fingerprint Service::keyOf(const HttpRequest& request) const {
    return fingerprintOf(
        {"HTTP reply", request.method, request.url.toEncoded().toStdString(), identity_, request.body});
}

HttpReply Service::remembered(const HttpRequest& request, const RunContext* run) const {
    constexpr std::chrono::minutes lifetime(15);
    const Fingerprint key = keyOf(request);
    if (const auto known = replies()->find<RememberedReply>(key);
        known && HttpClock::now() - known->time <= lifetime)
        return known->reply;
    HttpReply reply = await(request, run);
    replies()->put(key, std::make_shared<RememberedReply>(RememberedReply{reply, HttpClock::now()}),
                   reply.body.size());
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
