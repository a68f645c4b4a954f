#include "tests/editor/fake_server.h"

#include "connections/proxies.h"
#include "nodes/builtins.h"

namespace rowflow::test {
namespace {

class CountedTable : public TableProxy {
public:
    using TableProxy::TableProxy;

    TablePtr narrowed(const Predicate& wanted) const override {
        const TablePtr part = inner->narrowed(wanted);
        return part ? std::make_shared<CountedTable>(part) : nullptr;
    }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        ++serverLog().requests;
        return inner->scan(columns, run);
    }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        ++serverLog().requests;
        return inner->fetch(keyColumns, keys, columns, run);
    }
};

class Server : public Connection {
public:
    Server(ConnectionPtr database, std::string password)
        : database_(std::move(database)), password_(std::move(password)) {}

    std::string resource() const override { return database_->resource(); }
    std::vector<std::string> tables() const override { return logIn().tables(); }
    TablePtr open(const TableRequest& request) const override {
        return std::make_shared<CountedTable>(logIn().open(request));
    }

private:
    const Connection& logIn() const {
        ++serverLog().contacts;
        if (password_ != "hunter2")
            throw RunError("the server refused the password {}.", password_);
        return *database_;
    }

    ConnectionPtr database_;
    std::string password_;
};

}

ServerLog& serverLog() {
    static ServerLog log;
    return log;
}

const Registry& registryWithServer() {
    static Registry registry;
    if (!registry.nodeTypes().empty())
        return registry;
    registerBuiltins(registry);
    registry.add(ConnectionType{
        "server",
        "Server",
        "A database that wants a password.",
        {{.key = "host", .label = "Host", .help = "Where it runs.", .required = true},
         {.key = "password", .kind = SettingKind::Secret, .label = "Password"}},
        [](const Json& settings, const Environment& environment) {
            const Json file =
                Json::object({{"path", (environment.folder / settings["host"].text()).string()}});
            return std::make_shared<Server>(registry.connectionType("sqlite").create(file, environment),
                                            settings["password"].text());
        }});
    return registry;
}

Keychain keychainOver(const std::shared_ptr<FakeKeychain>& fake) {
    return {[fake](const std::string& name) {
                const std::lock_guard lock(fake->mutex);
                ++fake->reads;
                return fake->entries.contains(name) ? std::optional(fake->entries[name]) : std::nullopt;
            },
            [fake](const std::string& name, const std::string& value) {
                const std::lock_guard lock(fake->mutex);
                if (fake->present)
                    fake->entries[name] = value;
                return fake->present;
            }};
}

}
