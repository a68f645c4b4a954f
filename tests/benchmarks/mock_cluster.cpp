// Serves the topic "orders" on librdkafka's mock cluster, and prints the address. Each line of standard input
// becomes a message. An empty line is answered with one, once all before it have arrived.

#include "tests/streams/mock_kafka.h"

#include <iostream>

int main() {
    std::ios::sync_with_stdio(false);
    rowflow::test::MockKafka kafka({{"orders", 64}});
    std::cout << kafka.brokers() << std::endl;
    for (std::string line; std::getline(std::cin, line);) {
        if (!line.empty()) {
            kafka.send("orders", line);
            continue;
        }
        kafka.flush();
        std::cout << std::endl;
    }
}
