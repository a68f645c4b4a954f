#pragma once

#include "runtime/values/json.h"

namespace rowflow::spark {

template <class Values>
Json listJson(const Values& values) {
    return Json::array({values.begin(), values.end()});
}

template <class T>
std::vector<T> numbersIn(const Json& list) {
    std::vector<T> numbers;
    for (const Json& item : list.items())
        numbers.push_back(static_cast<T>(item.toInt()));
    return numbers;
}

}
