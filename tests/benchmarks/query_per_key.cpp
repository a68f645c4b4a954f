// The baseline of tests/benchmarks/databases: a lookup that runs one prepared query for each key.
//   query_per_key postgres|mysql PORT PASSWORD <keys.csv >enriched.csv

#include <libpq-fe.h>
#include <mysql.h>

#include <functional>
#include <iostream>
#include <memory>
#include <string>

namespace {

/// Gives the name and the tier for a key, as CSV.
using Find = std::function<std::string(const std::string& key)>;

const std::string query = "SELECT name, tier FROM accounts WHERE id = ";

Find postgresFinder(const std::string& port, const char* password) {
    const std::string target = "dbname=test sslmode=disable gssencmode=disable";
    const std::shared_ptr<PGconn> connection(
        PQsetdbLogin("127.0.0.1", port.c_str(), nullptr, nullptr, target.c_str(), "tester", password),
        PQfinish);
    PQclear(PQprepare(connection.get(), "find", (query + "$1").c_str(), 1, nullptr));
    return [connection](const std::string& key) {
        const char* value = key.c_str();
        const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
            PQexecPrepared(connection.get(), "find", 1, &value, nullptr, nullptr, 0), PQclear);
        if (PQresultStatus(result.get()) != PGRES_TUPLES_OK)
            throw std::runtime_error(PQerrorMessage(connection.get()));
        if (PQntuples(result.get()) == 0)
            return std::string(",");
        return std::string(PQgetvalue(result.get(), 0, 0)) + ',' + PQgetvalue(result.get(), 0, 1);
    };
}

Find mysqlFinder(const std::string& port, const char* password) {
    const std::shared_ptr<MYSQL> connection(mysql_init(nullptr), mysql_close);
    if (!mysql_real_connect(connection.get(), "127.0.0.1", "tester", password, "test", std::stoi(port),
                            nullptr, 0))
        throw std::runtime_error(mysql_error(connection.get()));
    const std::shared_ptr<MYSQL_STMT> statement(mysql_stmt_init(connection.get()),
                                                [connection](MYSQL_STMT* own) { mysql_stmt_close(own); });
    mysql_stmt_prepare(statement.get(), (query + '?').c_str(), query.size() + 1);
    return [statement](const std::string& key) {
        long long id = std::stoll(key);
        char cells[2][64] = {};
        MYSQL_BIND parameter{.buffer = &id, .buffer_type = MYSQL_TYPE_LONGLONG};
        MYSQL_BIND results[2] = {};
        for (const int column : {0, 1})
            results[column] = {
                .buffer = cells[column], .buffer_length = sizeof cells[0], .buffer_type = MYSQL_TYPE_STRING};
        if (mysql_stmt_bind_param(statement.get(), &parameter) || mysql_stmt_execute(statement.get()) ||
            mysql_stmt_bind_result(statement.get(), results))
            throw std::runtime_error(mysql_stmt_error(statement.get()));
        while (mysql_stmt_fetch(statement.get()) == 0)
            continue;
        return std::string(cells[0]) + ',' + cells[1];
    };
}

}

int main(int argc, char** argv) {
    if (argc != 4)
        return 2;
    std::ios::sync_with_stdio(false);
    std::cin.tie(nullptr);
    const Find find = (std::string(argv[1]) == "postgres" ? postgresFinder : mysqlFinder)(argv[2], argv[3]);
    std::string key;
    std::getline(std::cin, key);
    std::cout << key << ",name,tier\n";
    while (std::getline(std::cin, key))
        std::cout << key << ',' << find(key) << '\n';
}
