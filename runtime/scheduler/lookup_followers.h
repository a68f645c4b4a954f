#pragma once

#include "runtime/lookups/live_lookup.h"
#include "runtime/plan/plan.h"

#include <list>
#include <thread>

namespace rowflow {

/// While it lives, follows the named lookups of a stream's nodes, each on a thread of its own.
class LookupFollowers {
public:
    explicit LookupFollowers(const Plan& plan);

    /// Puts the newest contents to use. Called between epochs, so that a row sees only one of each.
    /// Throws NodeFailure for a lookup that can no longer be followed.
    void adopt();

private:
    struct Follower {
        size_t node;
        std::string name;
        std::shared_ptr<LiveLookup> lookup;
        LookupMapPtr newest;
        std::string failure;
        std::jthread thread;
    };

    void follow(Follower& follower, const std::stop_token& stop);

    std::mutex mutex_;
    std::list<Follower> followers_;
};

}
