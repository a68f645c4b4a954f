#pragma once

#include "runtime/flow/references.h"
#include "runtime/functions/context_reads.h"
#include "runtime/plan/connection_set.h"
#include "runtime/plan/lookup_set.h"

namespace rowflow {

/// What the nodes of one flow share: its references, connections and named lookups. Each is resolved or
/// loaded on first use, so making this touches nothing.
class FlowResources {
public:
    /// Throws FlowError if the environment gives a parameter that the flow does not declare.
    FlowResources(const FlowDocument& flow, const Registry& registry, Environment environment)
        : registry(registry), now(environment.nowMicros ? Instant{*environment.nowMicros} : currentInstant()),
          streamNow(std::make_shared<std::atomic<Instant>>(now)), lookups(flow, *this),
          references(flow.parameters, withLookups(std::move(environment), lookups)),
          connections(flow.connections, registry, references) {}

    /// For the flow file at `path`, which a node of the `outer` flow uses. `caller` are that node's
    /// references, and `given` its values for the parameters, as written. Throws FlowError.
    FlowResources(const FlowDocument& flow, const std::filesystem::path& path,
                  std::shared_ptr<FlowResources> outer, References caller, const Json& given)
        : registry(outer->registry), now(outer->now), streamNow(outer->streamNow), lookups(flow, *this),
          references(caller.forInnerFlow(flow.parameters, path, given, lookups)),
          connections(flow.connections, registry, references, &outer->connections), outer_(std::move(outer)) {
    }

    const Registry& registry;
    /// The one value of NOW(), apart from nodes on a stream.
    const Instant now;
    /// For those: when the stream's latest epoch began.
    const std::shared_ptr<std::atomic<Instant>> streamNow;
    /// By the node that is binding.
    mutable ContextReads contextReads;
    LookupSet lookups;
    References references;
    ConnectionSet connections;

private:
    static Environment withLookups(Environment environment, const NamedLookups& lookups) {
        environment.lookups = &lookups;
        return environment;
    }

    std::shared_ptr<FlowResources> outer_;
};

}
