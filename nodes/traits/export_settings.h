#pragma once

#include "nodes/traits/find_trait.h"

namespace rowflow {

/// On the type of a file writer: its settings for a file that a person exports in order to open it.
struct ExportSettings {
    Json config;
};

/// On the type of a file reader or writer: its settings for a file whose rows must come back as they went in.
struct VerbatimSettings {
    Json config;
};

}
