#include "app/serve/module/lookup_api.h"

#include "nodes/named_lookups/served_tier.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

#include <QUrlQuery>

#include <algorithm>

namespace rowflow {
namespace {

using Method = ApiRequest::Method;
using Segments = std::vector<std::string>;

/// Adds the JSON object with each name of `items`, and the JSON that `addItem` adds for it.
template <class Items, class AddItem>
void addObject(ReplyText& text, const Items& items, AddItem addItem) {
    text += "{";
    for (const auto& [name, item] : items) {
        std::string key = &name == &items.begin()->first ? "" : ",";
        appendJsonString(key, name);
        text += key.append(":");
        addItem(text, item);
    }
    text += "}";
}

template <class Items, class AddItem>
ReplyText objectText(const Items& items, AddItem addItem) {
    ReplyText text;
    addObject(text, items, addItem);
    return text;
}

template <class Items>
std::string namesText(const Items& items) {
    Json names = Json::array();
    for (const auto& [name, item] : items)
        names.items().emplace_back(name);
    return names.compact();
}

SharedText specText(const ServedLookup& lookup) {
    return {lookup.spec, &lookup.spec->json().text};
}

void addSpec(ReplyText& text, const ServedLookup& lookup) {
    text += specText(lookup);
}

/// The keys or the values as a JSON array. All who are reading it at one time get the same text.
SharedText listText(const StoredText& entries, bool ofKeys) {
    static std::mutex oneAtATime;
    static std::map<std::pair<std::string, bool>, std::weak_ptr<const std::string>> inUse;
    const std::lock_guard lock(oneAtATime);
    std::erase_if(inUse, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<const std::string>& known = inUse[{entries.digest, ofKeys}];
    SharedText text = known.lock();
    if (!text) {
        Json object = Json::parse(entries.text);
        Json list = Json::array();
        for (Json::Member& entry : object.members())
            list.items().push_back(ofKeys ? Json(std::move(entry.key)) : std::move(entry.value));
        known = text = std::make_shared<const std::string>(list.compact());
    }
    return text;
}

Json parseBody(const QByteArray& body) {
    // Each value takes far more memory than the two bytes in which it can be written.
    constexpr qsizetype mostValues = 8'000'000;
    if (body.count(',') + body.count('[') + body.count('{') > mostValues)
        throw Refused(413, "The body has more than {} values. Keep so large a lookup in a table.",
                      mostValues);
    static std::mutex oneAtATime;
    const std::lock_guard lock(oneAtATime);
    try {
        return Json::parse(withoutByteOrderMark(std::string_view(body.constData(), body.size())));
    } catch (const JsonSyntaxError& error) {
        throw Refused(400, "Cannot read the body as JSON: {}.", error.what());
    }
}

std::vector<Json::Member> membersOf(Json json, std::string_view shape) {
    if (!json.isObject())
        throw Refused(400, "The body must be a JSON object {}.", shape);
    try {
        checkKeys(json, {});
    } catch (const FlowError& error) {
        throw Refused(400, "{}", error.what());
    }
    return std::move(json.members());
}

class Call {
public:
    Call(const ApiRequest& request, LookupCatalogue& catalogue)
        : request_(request), catalogue_(catalogue), tiers_(catalogue.tiers()) {}

    ApiReply answer() const {
        if (const std::optional<Segments> rest = pathAfter(configPath, 2)) {
            if (request_.method == Method::Post)
                return post(*rest);
            return request_.method == Method::Delete && !rest->empty() ? remove(*rest) : get(config(*rest));
        }
        if (const std::optional<Segments> rest = pathAfter(statusPath, 2))
            return get(status(*rest));
        if (const std::optional<Segments> rest = pathAfter(introspectPath, 2); rest && !rest->empty())
            return get(introspect(*rest));
        if (pathAfter("/status/health", 0))
            return get(std::string("true"));
        throw Refused(404, "There is no such path. The API starts at {}.", configPath);
    }

private:
    /// Decoded only after they are split, so that a name may hold a slash.
    std::optional<Segments> pathAfter(std::string_view start, size_t mostSegments) const {
        const QByteArray path = request_.url.path(QUrl::FullyEncoded).toLatin1() + '/';
        if (!path.startsWith(std::string(start) + '/'))
            return std::nullopt;
        QByteArrayList parts = path.mid(std::ssize(start) + 1).split('/');
        while (!parts.isEmpty() && parts.back().isEmpty())
            parts.pop_back();
        Segments segments;
        for (const QByteArray& part : parts)
            segments.push_back(QByteArray::fromPercentEncoding(part).toStdString());
        return segments.size() <= mostSegments ? std::optional(segments) : std::nullopt;
    }

    std::string parameter(const char* name) const {
        return QUrlQuery(request_.url).queryItemValue(name, QUrl::FullyDecoded).toStdString();
    }

    bool isDetailed() const {
        return QUrlQuery(request_.url).hasQueryItem("detailed") && parameter("detailed") != "false";
    }

    ApiReply get(ReplyText body) const {
        if (request_.method != Method::Get)
            throw Refused(405, "This path does not take that method.");
        return {200, std::move(body)};
    }

    const Tier& tierNamed(const std::string& name) const {
        const auto found = tiers_->find(name);
        if (found == tiers_->end())
            throw Refused(404, "There is no tier {}.", inQuotes(name));
        return found->second;
    }

    const ServedLookup& lookupNamed(const std::string& tier, const std::string& id) const {
        const ServedLookup* lookup = findLookup(*tiers_, tier, id);
        if (!lookup)
            throw Refused(404, "There is no lookup {} in the tier {}.", inQuotes(id), inQuotes(tier));
        return *lookup;
    }

    ReplyText config(const Segments& path) const {
        if (path.empty())
            return namesText(*tiers_);
        if (path.size() == 2)
            return specText(lookupNamed(path[0], path[1]));
        if (path[0] == "all")
            return objectText(*tiers_,
                              [](ReplyText& text, const Tier& tier) { addObject(text, tier, addSpec); });
        return isDetailed() ? objectText(tierNamed(path[0]), addSpec) : namesText(tierNamed(path[0]));
    }

    ApiReply post(const Segments& path) const {
        Json body = parseBody(request_.body);
        std::vector<LookupCatalogue::Posted> lookups;
        const auto addTier = [&](const std::string& tier, Json specs) {
            for (Json::Member& lookup : membersOf(std::move(specs), "with each tier's specs by their names"))
                lookups.push_back({tier, lookup.key, std::move(lookup.value)});
        };
        if (path.size() == 2) {
            lookups.push_back({path[0], path[1], std::move(body)});
        } else if (path.size() == 1) {
            addTier(path[0], std::move(body));
        } else {
            for (Json::Member& tier : membersOf(std::move(body), "of tiers, such as {}"))
                addTier(tier.key, std::move(tier.value));
        }
        catalogue_.post(lookups);
        // Druid gives a bulk update back.
        return {202, path.empty() ? request_.body.toStdString() : ""};
    }

    ApiReply remove(const Segments& path) const {
        if (!catalogue_.remove(path[0], path.size() == 2 ? std::optional(path[1]) : std::nullopt))
            throw Refused(404, "There is no {} {}.", path.size() == 2 ? "lookup" : "tier",
                          inQuotes(path.back()));
        return {202};
    }

    std::string statusOf(const ServedLookup& lookup) const {
        Json status = Json::object({{"loaded", lookup.isLoaded()}});
        if (const ServedEntries& entries = lookup.entries; isDetailed() && entries.json) {
            status.set("version", entries.version);
            status.set("keys", entries.keys);
            status.set("injective", entries.injective);
            status.set("digest", entries.json->digest);
            status.set("ageMs", millisecondsNow() - entries.loadedMs);
            if (!entries.warnings.empty())
                status.set("warnings", Json::array({entries.warnings.begin(), entries.warnings.end()}));
        }
        if (const std::string problem = lookup.problem(); !problem.empty())
            status.set("error", problem);
        return status.compact();
    }

    ReplyText status(const Segments& path) const {
        const auto addStatus = [this](ReplyText& text, const ServedLookup& lookup) {
            text += statusOf(lookup);
        };
        if (path.empty())
            return objectText(*tiers_,
                              [&](ReplyText& text, const Tier& tier) { addObject(text, tier, addStatus); });
        return path.size() == 1 ? objectText(tierNamed(path[0]), addStatus)
                                : statusOf(lookupNamed(path[0], path[1]));
    }

    /// A process of Druid has one tier, so its path names none.
    std::string tierHolding(const std::string& id) const {
        if (std::string given = parameter("tier"); !given.empty())
            return given;
        std::vector<std::string> holders;
        for (const auto& [name, tier] : *tiers_) {
            if (tier.contains(id))
                holders.push_back(name);
        }
        if (holders.empty() || std::ranges::count(holders, defaultTier) > 0)
            return defaultTier;
        if (holders.size() > 1)
            throw Refused(400, "Several tiers have a lookup {}. Add ?tier=NAME.", inQuotes(id));
        return holders.front();
    }

    ReplyText introspect(const Segments& path) const {
        const ServedLookup& lookup = lookupNamed(tierHolding(path[0]), path[0]);
        if (!lookup.entries.json)
            throw Refused(503, "The lookup {} is not loaded: {}", inQuotes(path[0]),
                          lookup.error.empty() ? "it is still loading." : lookup.error);
        if (path.size() == 1)
            return SharedText(lookup.entries.json, &lookup.entries.json->text);
        if (path[1] == "version")
            return Json::object({{"version", lookup.entries.version}}).compact();
        if (path[1] != "keys" && path[1] != "values")
            throw Refused(404, "There is no such path. Ask for /keys, /values or /version.");
        return listText(*lookup.entries.json, path[1] == "keys");
    }

    const ApiRequest& request_;
    LookupCatalogue& catalogue_;
    const std::shared_ptr<const Tiers> tiers_;
};

}

ApiReply answerRequest(const ApiRequest& request, LookupCatalogue& catalogue) {
    try {
        return Call(request, catalogue).answer();
    } catch (const Refused& refusal) {
        return refusal.reply();
    } catch (const std::exception& error) {
        return Refused(500, "Nothing was changed: {}", error.what()).reply();
    }
}

}
