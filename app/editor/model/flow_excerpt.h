#pragma once

#include "app/editor/model/flow_edits.h"

namespace rowflow {

/// The selected nodes and notes, the wires between them, and the parameters, named lookups and local
/// connections that they use. A server is left out, since any of its settings may be a credential.
FlowDocument excerptOf(const FlowDocument& flow, const Registry& registry, const Selection& selection);

/// Removes every password that stands in the flow itself and not behind a reference, and every setting that
/// may be one because no known type declares it.
void removeCredentials(FlowDocument& flow, const Registry& registry);

/// Adds the excerpt with its top left corner at `corner`, and gives what was added.
Selection insertExcerpt(FlowEdit& edit, FlowDocument excerpt, QPointF corner);

}
