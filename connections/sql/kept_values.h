#pragma once

// The checks of written rows that only the server can make. Each throws a SqlError of the kind BadData.

#include "connections/sql/session.h"

namespace rowflow {

/// Refuses rows with a value that its column would round or cut inside an array, a record or a document.
void refuseAlteredValues(Session& session, const Destination& destination, const Batch& cells,
                         std::span<const uint32_t> rows);

/// Has `store` write the rows, and refuses those that a trigger, a rule or a policy leaves out.
void storeAll(Session& session, const Destination& destination, const Batch& cells,
              std::span<const uint32_t> rows, const std::function<void()>& store);

}
