#pragma once

#include "runtime/values/json.h"

#include <chrono>

namespace rowflow {

/// The settings of a Lookup that decide how answers are fetched and kept. None changes an answer.
struct FetchPolicy {
    enum class Strategy : uint8_t { Auto, Batch, Preload, PerKey };
    static constexpr std::chrono::milliseconds forEver{2'000'000'000'000};

    /// A stream has no end, so by default its answers expire and are bounded.
    explicit FetchPolicy(const Json& settings, bool onStream = false)
        : strategy(strategyNamed(settings["strategy"].text())),
          cacheWithinRun(settings["cacheWithinRun"].isTrue()),
          cacheSize(onStream && settings["cacheSize"].isNull() ? 100'000 : settings["cacheSize"].toInt()),
          bloomFilter(settings["bloomFilter"].isTrue()), bloomFilterSize(settings["bloomFilterSize"].toInt()),
          hitTtl(ttlIn(settings["ttlMs"], onStream ? std::chrono::minutes(1) : forEver)),
          missTtl(ttlIn(settings["negativeTtlMs"], hitTtl)),
          stopsAtOutage(settings["onBackendError"].text() == "fail") {}

    Strategy strategy;
    bool cacheWithinRun;
    /// 0 for no bound.
    size_t cacheSize;
    bool bloomFilter;
    /// 0 to size it from the table.
    size_t bloomFilterSize;
    std::chrono::milliseconds hitTtl;
    std::chrono::milliseconds missTtl;
    /// The first failure of the back end fails the run, so there is no use in asking further.
    bool stopsAtOutage;

private:
    static Strategy strategyNamed(const std::string& name) {
        return name == "auto"      ? Strategy::Auto
               : name == "batch"   ? Strategy::Batch
               : name == "preload" ? Strategy::Preload
                                   : Strategy::PerKey;
    }
    static std::chrono::milliseconds ttlIn(const Json& setting, std::chrono::milliseconds fallback) {
        return setting.isNull() ? fallback : std::chrono::milliseconds(setting.toInt());
    }
};

}
