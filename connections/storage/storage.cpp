#include "connections/storage/storage.h"

#include "connections/storage/local_storage.h"
#include "runtime/text/url_scheme.h"
#include "runtime/text/utf8.h"

#include <map>
#include <mutex>

namespace rowflow {
namespace {

class UnknownStorage : public Storage {
public:
    std::unique_ptr<ReadableFile> open(const std::string& path) const override { refuse(path); }
    bool exists(const std::string&) const override { return false; }
    std::set<std::string> matches(const std::string& folder, std::string_view pattern) const override {
        refuse(folder + std::string(pattern));
    }
    std::unique_ptr<WritableFile> create(const std::string& path) const override { refuse(path); }
    void checkWritable(const std::string& path) const override { refuse(path); }

private:
    [[noreturn]] static void refuse(const std::string& path) {
        // The rest of a URL may hold a password.
        throw RunError("cannot use a path that starts with {}://. Give the path of a file on this machine.",
                       schemeOf(path));
    }
};

struct Storages {
    Storages() { byScheme[""] = makeLocalStorage(); }

    std::mutex mutex;
    std::map<std::string, std::unique_ptr<const Storage>, std::less<>> byScheme;
    UnknownStorage unknown;
};

Storages& storages() {
    static Storages all;
    return all;
}

}

void registerStorage(const std::string& scheme, std::unique_ptr<const Storage> storage) {
    const std::lock_guard lock(storages().mutex);
    if (!storages().byScheme.try_emplace(scheme, std::move(storage)).second)
        throw Error("the scheme {} is already registered.", inQuotes(scheme));
}

const Storage& storageOf(std::string_view path) {
    Storages& all = storages();
    const std::lock_guard lock(all.mutex);
    const auto found = all.byScheme.find(schemeOf(path));
    return found == all.byScheme.end() ? all.unknown : *found->second;
}

std::string realPath(const std::string& path) {
    return storageOf(path).realPath(path);
}

bool isSameFile(const std::string& path, const std::string& other) {
    return storageOf(path).isSameFile(path, other);
}

}
