#include "connections/http/module/http_client.h"

#include "connections/http/module/credentials.h"
#include "connections/http/module/reply_errors.h"
#include "connections/http/module/transport.h"
#include "connections/http/module/urls.h"
#include "runtime/run/run_context.h"

#include <QRandomGenerator>
#include <QThread>
#include <QTimer>

#include <deque>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

constexpr auto sweepInterval = 20ms;
constexpr auto longestRequestedWait = 300s;
/// A refused log-in answers for the requests that follow, so that wrong credentials lock no account.
constexpr auto loginRest = 10s;
constexpr int mostRedirects = 10;
constexpr int mostRenewals = 2;

struct Job {
    HttpRequest request;
    std::stop_token unwanted;
    HttpClient::Done done;
    bool isLogin = false;
    int failures = 0;
    int redirects = 0;
    int renewals = 0;
    /// The one that it was last sent with.
    std::string token;
    HttpClock::time_point notBefore;

    void succeed(HttpReply reply) const {
        std::promise<HttpReply> outcome;
        outcome.set_value(std::move(reply));
        done(outcome.get_future());
    }

    void fail(const std::exception_ptr& error) const {
        std::promise<HttpReply> outcome;
        outcome.set_exception(error);
        done(outcome.get_future());
    }
};

using JobPtr = std::shared_ptr<Job>;

/// Doubles from 200 ms up to about half a minute, spread so that failed requests do not return together.
std::chrono::milliseconds backOff(int failures) {
    const int most = 200 << std::min(failures - 1, 7);
    return std::chrono::milliseconds(QRandomGenerator::global()->bounded(most * 3 / 4, most * 5 / 4));
}

bool isRedirect(const HttpReply& reply) {
    return reply.status >= 301 && reply.status <= 308 && !reply.header("location").empty();
}

}

class HttpClient::Dispatcher : public QObject {
public:
    Dispatcher(ServiceProfile profile, const Json& settings)
        : profile_(std::move(profile)), concurrency_(settings["concurrency"].toInt()),
          retries_(static_cast<int>(settings["retries"].toInt())), credentials_(settings),
          transport_(settings) {
        credentials_.addValuesOf(profile_.headers);
        if (const double rate = settings["requestsPerSecond"].toDouble(); rate > 0)
            spacing_ = std::chrono::nanoseconds(static_cast<int64_t>(1e9 / rate));
        sweeper_.setInterval(sweepInterval);
        sweeper_.callOnTimeout(this, [this] { sweep(); });
        alarm_.setSingleShot(true);
        alarm_.setTimerType(Qt::PreciseTimer);
        alarm_.callOnTimeout(this, [this] { startWhatIsDue(); });
    }

    void add(JobPtr job) {
        queue_.push_back(std::move(job));
        if (!sweeper_.isActive())
            sweeper_.start();
        startWhatIsDue();
    }

private:
    void sweep() {
        transport_.sweep();
        const auto dropped = [](const JobPtr& job) {
            if (!job->unwanted.stop_requested())
                return false;
            job->fail(std::make_exception_ptr(Stopped()));
            return true;
        };
        std::erase_if(queue_, dropped);
        std::erase_if(resting_, dropped);
        std::erase_if(resting_, [this, now = HttpClock::now()](const JobPtr& job) {
            if (job->notBefore <= now)
                sendNext(job);
            return job->notBefore <= now;
        });
        startWhatIsDue();
        if (queue_.empty() && resting_.empty() && transport_.active() == 0)
            sweeper_.stop();
    }

    void sendNext(const JobPtr& job) {
        if (job->isLogin)
            dueLogin_ = job;
        else
            queue_.push_front(job);
    }

    void startWhatIsDue() {
        while (transport_.active() < concurrency_ && (dueLogin_ || !queue_.empty())) {
            if (dueLogin_) {
                const JobPtr login = std::exchange(dueLogin_, nullptr);
                transmit(login, login->request);
                continue;
            }
            const HttpClock::time_point now = HttpClock::now();
            if (now < nextStart_)
                return alarm_.start(std::chrono::ceil<std::chrono::milliseconds>(nextStart_ - now));
            const AccessToken token = profile_.login ? profile_.login->token() : AccessToken();
            const bool lacksToken = profile_.login && !token.isFresh();
            if (lacksToken && now >= loginRestsUntil_) {
                if (isLoggingIn_)
                    return;
                logIn(*profile_.login, token);
                continue;
            }
            const JobPtr job = std::move(queue_.front());
            queue_.pop_front();
            if (job->unwanted.stop_requested())
                job->fail(std::make_exception_ptr(Stopped()));
            else if (lacksToken)
                job->fail(loginFailure_);
            else
                start(job, token, now);
        }
    }

    void logIn(const Login& login, const AccessToken& last) {
        isLoggingIn_ = true;
        ++fruitlessLogins_;
        const auto done = [this, &login](std::future<HttpReply> reply) {
            isLoggingIn_ = false;
            try {
                login.accept(reply.get());
            } catch (const Error&) {
                loginFailure_ = std::current_exception();
                loginRestsUntil_ = HttpClock::now() + loginRest;
            }
        };
        dueLogin_ = std::make_shared<Job>(Job{login.request(last), {}, done, true});
        credentials_.addValuesOf(dueLogin_->request.headers);
        credentials_.addValuesOf(QByteArray::fromStdString(dueLogin_->request.body));
        sharedCredentials_.reset();
    }

    void start(const JobPtr& job, const AccessToken& token, HttpClock::time_point now) {
        const QUrl& base = token.instanceUrl.isEmpty() ? profile_.baseUrl : token.instanceUrl;
        HttpRequest request = job->request;
        request.url = base.resolved(request.url).adjusted(QUrl::RemoveUserInfo);
        if (originOf(request.url) != originOf(base)) {
            return job->fail(std::make_exception_ptr(
                BackendError("{} points to {}, and requests go only to the connection's own origin. If the "
                             "service has moved, change the connection's address.",
                             originOf(base), originOf(request.url))));
        }
        for (const auto& [name, value] : profile_.parameters)
            request.url = withParameter(request.url, name, value);
        std::ranges::copy(profile_.headers, std::back_inserter(request.headers));
        if (profile_.login)
            request.headers.emplace_back("Authorization", "Bearer " + token.value);
        job->token = token.value;
        if (std::exchange(lastToken_, token.value) != token.value) {
            credentials_.add(token.value);
            sharedCredentials_.reset();
        }
        // The alarm rings up to a millisecond late, which must not add up.
        if (spacing_ > 0ns)
            nextStart_ = std::max(nextStart_, now - 1ms) + spacing_;
        transmit(job, request);
    }

    void transmit(const JobPtr& job, const HttpRequest& request) {
        transport_.start(request, job->unwanted, [this, job, url = request.url](Attempt attempt) {
            try {
                settle(job, url, std::move(attempt));
            } catch (...) {
                job->fail(std::current_exception());
            }
            startWhatIsDue();
        });
    }

    /// Answers the job, or plans its next try, or throws its failure.
    void settle(const JobPtr& job, const QUrl& url, Attempt attempt) {
        if (job->unwanted.stop_requested())
            throw Stopped();
        if (const auto* breakdown = std::get_if<Breakdown>(&attempt.outcome))
            return retry(job, {.url = url}, breakdown->problem, {"", breakdown->remedy, breakdown->mayPass},
                         attempt.mayHaveArrived);
        if (!sharedCredentials_)
            sharedCredentials_ = std::make_shared<const Credentials>(credentials_);
        auto& reply = std::get<HttpReply>(attempt.outcome);
        reply.url = url;
        reply.credentials = sharedCredentials_;
        if (job->request.unwrap && reply.status == 200)
            job->request.unwrap(reply);
        if (isRedirect(reply))
            return redirect(job, reply);
        if (profile_.login && !job->isLogin && renews(*profile_.login, *job, reply.status))
            return sendNext(job);
        if (isAnswer(*job, reply))
            return job->succeed(std::move(reply));
        retry(job, reply,
              fmt::format("answered {}with status {}", job->isLogin ? "the log-in " : "", reply.status),
              job->isLogin ? loginRefusal(reply) : profile_.refusal(reply),
              mayHaveActed(reply, job->request.repetition));
    }

    bool isAnswer(const Job& job, const HttpReply& reply) const {
        const HttpRequest& request = job.request;
        return reply.status / 100 == 2 || (reply.status == 404 && request.acceptsNotFound) ||
               (request.acceptsRefusal && reply.status / 100 == 4 && !profile_.refusal(reply).mayPass) ||
               (request.acceptsServerError && reply.status == 500 &&
                (job.failures >= retries_ || request.repetition != Repetition::Harmless));
    }

    /// Whether the job deserves another try with a newer token.
    bool renews(const Login& login, Job& job, int status) {
        if (status != 401) {
            fruitlessLogins_ = 0;
            return false;
        }
        // Where new tokens are refused too, more log-ins would only use up the issuer's patience.
        if (job.renewals++ >= mostRenewals || (fruitlessLogins_ > 1 && job.token == login.token().value))
            return false;
        login.reject(job.token);
        return true;
    }

    void redirect(const JobPtr& job, const HttpReply& reply) {
        const std::string origin = originOf(reply.url);
        const QUrl target = reply.url.resolved(urlFromEncoded(reply.header("location")));
        HttpRequest& request = job->request;
        if (++job->redirects > mostRedirects)
            throw BackendError("{} redirects without end. Check the address and the path.", origin);
        if (job->isLogin || (reply.status < 303 && request.method != "GET")) {
            throw BackendError(
                "{} redirects a {} with status {}, so it was not sent on. Use the new address.", origin,
                job->isLogin ? "log-in" : request.method, reply.status);
        }
        if (reply.status == 303) {
            request.method = "GET";
            request.body.clear();
            request.repetition = Repetition::Harmless;
        }
        request.url = target;
        sendNext(job);
    }

    /// Throws the failure unless it may pass, another try can do no harm, and the job has tries left.
    void retry(const JobPtr& job, const HttpReply& reply, const std::string& problem, Refusal refusal,
               bool mayHaveHadEffect) {
        const std::optional<std::chrono::milliseconds> requested = requestedWait(reply);
        if (refusal.mayPass && mayHaveHadEffect && job->request.repetition != Repetition::Harmless) {
            refusal.mayPass = false;
            refusal.remedy =
                fmt::format("The {} may have had its effect, so it was not sent again.{}",
                            job->isLogin ? "log-in" : job->request.method,
                            job->isLogin ? "" : " If repeating it does no harm, set \"safeToRepeat\".");
        } else if (refusal.mayPass && requested && *requested > longestRequestedWait) {
            refusal.mayPass = false;
            refusal.remedy = fmt::format("It asks for a wait of {} s: run the flow after that.",
                                         std::chrono::ceil<std::chrono::seconds>(*requested).count());
        }
        ++job->failures;
        job->notBefore =
            HttpClock::now() + std::max<HttpClock::duration>(backOff(job->failures), requested.value_or(0s));
        // A service that asks for a pause means all requests, not just this one.
        if (refusal.mayPass && !job->isLogin && (requested || reply.status == 429))
            nextStart_ = std::max(nextStart_, job->notBefore);
        if (refusal.mayPass && job->failures <= retries_)
            return resting_.push_back(job);
        const std::string reason = refusal.reason.empty() ? reasonIn(reply) : refusal.reason;
        throw BackendError(
            "{} {}{}{}. {}", originOf(reply.url), problem, reason.empty() ? "" : " (" + reason + ")",
            job->failures > 1 ? fmt::format(", after {} tries", job->failures) : "", refusal.remedy);
    }

    const ServiceProfile profile_;
    const size_t concurrency_;
    const int retries_;
    std::chrono::nanoseconds spacing_{0};
    HttpClock::time_point nextStart_;

    std::deque<JobPtr> queue_;
    /// Failed, and waiting for their next try.
    std::vector<JobPtr> resting_;

    JobPtr dueLogin_;
    bool isLoggingIn_ = false;
    /// Since the service last accepted a token.
    int fruitlessLogins_ = 0;
    std::exception_ptr loginFailure_;
    HttpClock::time_point loginRestsUntil_;

    Credentials credentials_;
    /// The copy that replies carry to other threads. Null once it is out of date.
    std::shared_ptr<const Credentials> sharedCredentials_;
    std::string lastToken_;

    QTimer sweeper_{this};
    QTimer alarm_{this};
    Transport transport_;
};

HttpClient::HttpClient(ServiceProfile profile, const Json& settings)
    : thread_(std::make_unique<QThread>()), dispatcher_(new Dispatcher(std::move(profile), settings)) {
    dispatcher_->moveToThread(thread_.get());
    QObject::connect(thread_.get(), &QThread::finished, dispatcher_, &QObject::deleteLater);
    thread_->start();
}

HttpClient::~HttpClient() {
    thread_->quit();
    thread_->wait();
}

void HttpClient::send(HttpRequest request, std::stop_token unwanted, Done done) {
    const auto job = std::make_shared<Job>(Job{std::move(request), std::move(unwanted), std::move(done)});
    QMetaObject::invokeMethod(
        dispatcher_, [this, job] { dispatcher_->add(job); }, Qt::QueuedConnection);
}

}
