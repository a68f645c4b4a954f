#pragma once

#include <initializer_list>
#include <random>
#include <vector>

namespace rowflow::test::random_flow {

/// Seeded choices. Make no two in the arguments of one call, since compilers differ in their order.
class Dice {
public:
    explicit Dice(unsigned seed) : random_(seed) {}

    size_t below(size_t count) { return random_() % count; }
    size_t between(size_t least, size_t most) { return least + below(most - least + 1); }
    bool oneIn(size_t count) { return below(count) == 0; }

    template <class T>
    T pick(const std::vector<T>& choices) {
        return choices[below(choices.size())];
    }
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

private:
    std::mt19937 random_;
};

}
