#include <rowflow/plugin.h>

using namespace rowflow;

static BoundNode bindNode(BindContext& node) {
    // Called for each row that has an address, from many threads at once.
    const auto domainOf = [](Call& call, Text address) -> Text {
        const size_t at = address.rfind('@');
        if (at == Text::npos)
            return call.fail("\"{}\" has no @.", address);
        return address.substr(at + 1);
    };
    return rowWise(node, {{.name = "domain", .arguments = {"column"}, .body = rowBody(domainOf)}});
}

void rowflow::registerPlugin(Plugin& plugin) {
    plugin.add({.type = "emailDomain",
                .title = "Email domain",
                .summary = "Adds the part of an email address after the @.",
                .inputs = {{"in", "The rows."}},
                .outputs = {{"out", "The rows with the column `domain`."}},
                .settings = {{.key = "column",
                              .kind = SettingKind::Column,
                              .label = "Address",
                              .help = "The column that holds the address.",
                              .required = true}},
                .bind = bindNode});
}
