#pragma once

#include "app/editor/jobs/node_facts.h"

namespace rowflow {

struct LookupQuestion {
    FlowDocument flow;
    /// Of a named lookup.
    std::string name;
    const Registry* registry;
    Environment environment;
};

// Each blocks.

/// The tables and columns that the settings of one of the flow's own lookups can name.
NodeFacts learnAboutLookup(const LookupQuestion& question);

/// Its first entries, or why it cannot be loaded.
ShownRowsPtr entriesOfLookup(const LookupQuestion& question, const LatestJob::Ticket& ticket);

/// Throws an Error without secrets.
std::vector<std::string> lookupNamesOf(const LookupQuestion& question);

}
