#pragma once

#include "tests/streams/running_flow.h"
#include "tests/support/suites.h"

#include <algorithm>

namespace rowflow::test {

/// JSON written with backticks for double quotes, on which moc would choke.
inline std::string withQuotes(std::string text) {
    std::ranges::replace(text, '`', '"');
    return text;
}

/// As `chainOf`, from the items of the list, written for `withQuotes`.
inline FlowDocument flowOf(const std::string& nodes) {
    return chainOf(withQuotes('[' + nodes + ']'));
}

inline const std::string toOutput = "{`type`: `writeJson`, `path`: `-`, `lines`: true}";
inline const std::string toTable = "{`type`: `writeSql`, `connectionId`: `ref`, `table`: `seen`}";

}

#define VERIFY_HAS(text, part)                                                                               \
    do {                                                                                                     \
        const std::string whole = (text);                                                                    \
        QVERIFY2(whole.find(rowflow::test::withQuotes(part)) != std::string::npos, whole.c_str());           \
    } while (false)
