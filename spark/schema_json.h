#pragma once

#include "runtime/columns/schema.h"
#include "runtime/values/json.h"

namespace rowflow::spark {

/// Columns with all that was guessed about them, for another process of the same build.
Json schemaJson(const Schema& schema);
Schema schemaFrom(const Json& json);

/// False where the type has a key form of a plugin's own.
bool canDescribe(const ColumnType& type);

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
