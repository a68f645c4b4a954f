#include "connections/http/module/row_sender.h"

#include "connections/http/module/reply_errors.h"
#include "connections/http/module/request_template.h"

namespace rowflow {
namespace {

std::string pathWithMarks(const std::vector<std::string>& pieces) {
    std::string path = pieces.front();
    for (size_t part = 1; part < pieces.size(); ++part)
        path += fmt::format("{{{{value.{}}}}}{}", part - 1, pieces[part]);
    return path;
}

class ServiceSender : public RowSender {
public:
    ServiceSender(Service service, RequestTemplate requests)
        : service_(std::move(service)), requests_(std::move(requests)) {}

    size_t concurrency() const override { return service_.concurrency(); }
    bool canSend(const std::vector<std::string>& values) const override { return requests_.canSend(values); }

    void send(const std::vector<std::string>& values, std::string body, const std::string& idempotencyKey,
              std::stop_token unwanted, std::function<void(Delivery)> done) const override {
        HttpRequest request = requests_.request({&values, 1});
        request.body = std::move(body);
        if (!idempotencyKey.empty())
            request.headers.emplace_back("Idempotency-Key", idempotencyKey);
        service_.client().send(std::move(request), std::move(unwanted),
                               [done = std::move(done),
                                goesByStatus = service_.errorsAreData()](std::future<HttpReply> outcome) {
                                   Delivery delivery;
                                   try {
                                       HttpReply reply = outcome.get();
                                       if (!goesByStatus)
                                           checkReceipt(reply);
                                       delivery = {reply.status, std::move(reply.body)};
                                   } catch (const Stopped&) {
                                       delivery.failure = "the request was called off.";
                                   } catch (const std::exception& error) {
                                       delivery.failure = error.what();
                                   }
                                   done(std::move(delivery));
                               });
    }

private:
    Service service_;
    RequestTemplate requests_;
};

}

std::shared_ptr<const RowSender> openRowSender(const Service& service, const QUrl& baseUrl,
                                               const std::string& method,
                                               const std::vector<std::string>& pathPieces, bool mayRepeat) {
    const Json settings =
        Json::object({{"method", method}, {"path", pathWithMarks(pathPieces)}, {"safeToRepeat", mayRepeat}});
    return std::make_shared<ServiceSender>(
        service, RequestTemplate(baseUrl, settings, "value", pathPieces.size() - 1, Repetition::Harmful));
}

}
