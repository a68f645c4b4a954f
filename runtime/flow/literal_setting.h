#pragma once

#include <string>

namespace rowflow {

/// The text as a setting must hold it so that nothing in it is taken for a reference.
inline std::string literalSetting(std::string text) {
    for (size_t at = 0; (at = text.find("${", at)) != std::string::npos; at += 3)
        text.insert(at, 1, '$');
    return text;
}

}
