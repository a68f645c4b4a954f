#pragma once

#include "app/editor/model/column_map.h"

namespace rowflow {

/// Makes the settings of one node use the names that columns have after an edit.
class SettingRenamer {
public:
    /// `ofScope` is given a setting's `scope`. With `renamesTexts`, a plain text that is an old name is one
    /// too.
    SettingRenamer(std::function<ColumnMap(const std::string&)> ofScope, bool renamesTexts)
        : ofScope_(std::move(ofScope)), renamesTexts_(renamesTexts) {}

    void record(const Settings& declared, Json& config) const;
    void visit(const Setting& setting, Json& value) const;

private:
    void rename(const Setting& setting, Json& value) const;

    std::function<ColumnMap(const std::string&)> ofScope_;
    bool renamesTexts_;
};

/// The single values of a node's settings, in the order of their declarations.
struct SettingValues {
    /// The plain texts, such as names for columns.
    std::vector<std::string> texts;
    std::vector<Json> others;

    SettingValues(const Settings& declared, const Json& config);

private:
    void add(const Setting& setting, const Json& value);
};

}
