#include "connections/salesforce/module/salesforce_connection.h"

#include "connections/salesforce/module/salesforce_table.h"

namespace rowflow {
namespace {

class SalesforceConnection : public Connection {
public:
    SalesforceConnection(const Json& settings, const Environment& environment)
        : org_(std::make_shared<const Org>(settings, environment)) {}

    std::string resource() const override { return org_->service().origin(); }
    std::vector<std::string> tables() const override { return org_->queryableObjects(); }
    TablePtr open(const TableRequest& request) const override { return openSalesforceTable(org_, request); }

private:
    std::shared_ptr<const Org> org_;
};

}

ConnectionPtr connectToSalesforce(const Json& settings, const Environment& environment) {
    return std::make_shared<SalesforceConnection>(settings, environment);
}

}
