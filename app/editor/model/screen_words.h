#pragma once

#include "runtime/plan/plan.h"

#include <QString>

// Flow files, and so messages and help, name settings and choices by their keys. The editor shows their
// labels.

namespace rowflow {

/// What a button beside a message does.
struct Remedy {
    std::string node;
    std::string setting;
    /// Null where the user must choose, in the node's form.
    Json value;
    QString text;
    bool operator==(const Remedy&) const = default;
};

struct ScreenText {
    QString text;
    std::vector<Remedy> remedies;
};

QString labelOfChoice(const Setting& setting, const std::string& choice);
/// Such as "Keys 1 › In the table" for "keys[0].column".
QString labelOfPlace(const Settings& settings, const std::string& place);
/// Null if there is none.
const Setting* settingAt(const Settings& settings, const std::string& place);

/// Help has keys in backticks: those of `settings`, and the choices of `own`, which may be null.
std::string helpInScreenWords(const std::string& help, const Settings& settings, const Setting* own);

/// A message has keys in double quotes: those of its node, or of a reader before that. `place` is the setting
/// that it is about, if any.
ScreenText inScreenWords(const std::string& message, const Plan& plan, size_t node,
                         const std::string& place = {});

}
