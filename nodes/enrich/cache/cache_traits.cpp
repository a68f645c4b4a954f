#include "nodes/enrich/cache/cache_traits.h"

#include "nodes/traits/distribution.h"

namespace rowflow {

Traits cacheTraits() {
    return traitsOf(NotDistributable{"a cache store is a file of one machine, which tasks cannot share"});
}

}
