#pragma once

#include "runtime/flow/environment.h"

#include <set>

namespace rowflow {

class References;

enum class SettingKind : uint8_t {
    Text,
    /// Text that never appears in messages.
    Secret,
    InputFile,
    OutputFile,
    Bool,
    Integer,
    Number,
    /// One of `choices`.
    Choice,
    /// Over the columns of `scope`. References are not expanded in it.
    Expression,
    /// References are not expanded in it.
    Sql,
    /// The name of a column of `scope`.
    Column,
    /// The id of a connection.
    Connection,
    /// A table of the connection that the setting named in `scope` holds.
    Table,
    /// A text, number, bool or null.
    Scalar,
    /// Any number of `parts[0]`.
    List,
    /// An object with the members `parts`.
    Record,
    /// An object from column names of `scope` to `parts[0]`.
    Map,
};

/// One setting of a node or connection, as data. Validation, defaults, forms and help all come from it.
struct Setting {
    /// It applies only while the sibling setting `key` has one of `values`.
    struct Condition {
        std::string key;
        std::vector<Json> values;
    };

    std::string key;
    SettingKind kind = SettingKind::Text;
    std::string label;
    std::string help;
    Json defaultValue;
    /// A required list must not be empty.
    bool required = false;
    /// Shown after the common settings.
    bool advanced = false;
    std::vector<std::string> choices;
    std::optional<double> minimum;
    std::optional<double> maximum;
    /// Whose columns are meant: an input port, or a set that the node offers while it binds. By default
    /// the node's first input. For a List of Lists: the sibling setting that names its columns.
    std::string scope;
    /// For a Record: the member that a bare text stands for.
    std::string shorthand;
    std::optional<Condition> onlyWhen;
    std::vector<Setting> parts;
    /// It may also be `{"expression": …}`, which is evaluated for each row.
    bool perRow = false;
    /// It matters only where the node's connection has one of these types.
    std::vector<std::string> forConnections;
    /// For an Expression: only its node can compile it, as with an order or an aggregate.
    bool ownGrammar = false;
    /// For an Expression: it may have window functions.
    bool takesWindows = false;
    /// For an item of a List that names a column: it may also be a set of them, such as `{"like": "q%"}`.
    bool takesSets = false;
    /// What a form calls each of `choices`. By default they stand for themselves.
    std::vector<std::string> choiceLabels;
    /// For an Expression: what a form can help to pick.
    enum class Picker : uint8_t { None, Condition, Order, Aggregate };
    Picker picker = Picker::None;
    /// For a Text or a file: references are not expanded in it.
    bool isVerbatim = false;
    /// For a Text: it is the id of another node.
    bool namesNode = false;
};

using Settings = std::vector<Setting>;

/// A FlowError about one setting, such as "keys[0].column".
class SettingError : public FlowError {
public:
    SettingError(std::string setting, const Message& problem)
        : FlowError(problem.about(setting)), setting(std::move(setting)) {}

    std::string setting;
};

/// Runs `step`, and lays any FlowError from it at the door of `setting`.
template <class Step>
decltype(auto) inSetting(const std::string& setting, Step&& step) {
    try {
        return step();
    } catch (const SettingError&) {
        throw;
    } catch (const FlowError& error) {
        throw SettingError(setting, error.message());
    }
}

/// Whether `setting` applies, given the values of `siblings` in `config`.
bool applies(const Setting& setting, const Settings& siblings, const Json& config);

/// Checks `config` and gives it in full: references expanded, paths resolved from `folder`, shorthands
/// spelled out and defaults filled in. A setting that is absent or does not apply is null.
Json resolveSettings(const Settings& declared, const Json& config, References& references,
                     const std::filesystem::path& folder);

/// Throws FlowError if a key repeats or, where `known` has any, is not among them.
void checkKeys(const Json& object, const std::vector<std::string>& known);

Settings operator+(Settings first, const Settings& second);

}
