#pragma once

#include "runtime/flow/environment.h"
#include "runtime/os/file_stamp.h"

#include <mutex>
#include <set>

namespace rowflow {

/// A file or pattern that a setting names.
struct NamedFile {
    std::string path;
    bool isOutput;
    /// From before anything of it was read.
    FileStamp stamp;
};

/// Expands `${param:…}`, `${env:…}`, `${file:…}` and `${secret:…}` in settings.
class References {
public:
    /// Throws FlowError if the environment gives a parameter that the flow does not declare.
    References(const Json& declaredParameters, Environment environment);

    /// With more or other parameters. The two share the secrets and files that they meet.
    References with(const std::map<std::string, std::string>& parameters) const;

    /// For the flow file at `path`, which this flow uses. `given` are values for its parameters, as written
    /// in this one. Throws FlowError.
    References forInnerFlow(const Json& declaredParameters, const std::filesystem::path& path,
                            const Json& given, const NamedLookups& lookups);

    const Environment& environment() const { return environment_; }
    /// The parameters that have a value.
    const std::map<std::string, std::string>& parameters() const { return parameters_; }

    std::string expand(std::string_view text);

    /// Expands a path, and makes it start from `folder` unless it is a URL or begins with a given parameter.
    std::string expandPath(std::string_view text, const std::filesystem::path& folder);

    /// Throws FlowError if `code`, an expression or SQL, has what looks like a reference.
    void refuseIn(std::string_view code, std::string_view advice) const;

    void noteFile(const std::string& path, bool isOutput);
    /// Those of the settings that were resolved so far.
    std::vector<NamedFile> files() const;

    void markSecret(const std::string& value);
    /// The text with every secret that was expanded so far blotted out, also where it is escaped or encoded.
    std::string redact(std::string text) const;
    Message redactMessage(const Message& message) const;

private:
    struct Seen {
        /// A named lookup may be loaded during a run, while other threads redact.
        std::mutex mutex;
        std::set<std::string> secrets;
        std::vector<NamedFile> files;
    };

    std::string valueOf(std::string_view reference);
    /// Where a relative path starts that is written so in a file of that folder.
    std::filesystem::path startOfPath(std::string_view text, const std::filesystem::path& folder) const;

    Environment environment_;
    std::vector<std::string> declared_;
    std::map<std::string, std::string> parameters_;
    /// For each parameter that comes from outside the flow, the folder of whoever gave it.
    std::map<std::string, std::filesystem::path> pathStarts_;
    std::shared_ptr<Seen> seen_ = std::make_shared<Seen>();
};

}
