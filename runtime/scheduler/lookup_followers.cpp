#include "runtime/scheduler/lookup_followers.h"

#include "runtime/scheduler/run_state.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <utility>

namespace rowflow {

LookupFollowers::LookupFollowers(const Plan& plan) {
    for (size_t node = 0; node < plan.nodes.size(); ++node) {
        for (const auto& entry : plan.nodes[node].liveLookups) {
            if (!plan.nodes[node].onStream ||
                std::ranges::count(followers_, entry.second, &Follower::lookup) > 0)
                continue;
            Follower& follower = followers_.emplace_back(Follower{node, entry.first, entry.second});
            follower.thread =
                std::jthread([this, &follower](const std::stop_token& stop) { follow(follower, stop); });
        }
    }
}

void LookupFollowers::follow(Follower& follower, const std::stop_token& stop) {
    const auto publish = [&](LookupMapPtr map) {
        const std::lock_guard lock(mutex_);
        follower.newest.swap(map);
    };
    try {
        asNode(follower.node, [&] { follower.lookup->follow(publish, stop); });
    } catch (const NodeFailure& failure) {
        const std::lock_guard lock(mutex_);
        follower.failure = failure.message.whole();
    } catch (const Stopped&) {
        return;
    }
}

void LookupFollowers::adopt() {
    const std::lock_guard lock(mutex_);
    for (Follower& follower : followers_) {
        if (!follower.failure.empty())
            throw NodeFailure{follower.node, fmt::format("named lookup {} cannot be kept current: {}",
                                                         inQuotes(follower.name), follower.failure)};
        if (follower.newest)
            follower.lookup->replace(std::exchange(follower.newest, nullptr));
    }
}

}
