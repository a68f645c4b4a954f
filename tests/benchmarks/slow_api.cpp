// An API that takes 20 ms to answer. It prints its address, and then for each line on standard input how many
// requests it has had and the most that were open at once.

#include "tests/support/web_server.h"

#include <QCoreApplication>

#include <iostream>

using namespace rowflow::test;

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    const WebServer server([](const WebRequest& request) {
        return WebReply{.body = R"({"name":"user )" + request.parameter("id") + R"(","age":41})",
                        .delayMs = 20};
    });
    std::cout << server.url() << std::endl;
    for (std::string line; std::getline(std::cin, line);)
        std::cout << server.requests().size() << ' ' << server.mostAtOnce() << std::endl;
}
