#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// The bound node's trait, or else its type's. Null if neither has it.
template <class Trait>
const Trait* findTrait(const PlannedNode& node) {
    const Trait* own = node.bound ? node.bound->properties.traits.find<Trait>() : nullptr;
    return own || !node.type ? own : node.type->traits.find<Trait>();
}

template <class... Trait>
Traits traitsOf(Trait... each) {
    Traits traits;
    (traits.add(std::move(each)), ...);
    return traits;
}

}
