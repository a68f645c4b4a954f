#include "nodes/read/moved_files.h"

#include "connections/storage/file_pattern.h"
#include "connections/storage/storage.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/sources.h"
#include "runtime/os/file_stamp.h"
#include "runtime/os/moved_file.h"
#include "runtime/os/new_folders.h"
#include "runtime/plan/graph.h"
#include "runtime/text/url_scheme.h"

namespace rowflow {
namespace {

namespace fs = std::filesystem;

/// An empty file has no stamp, so the others' tells that it still is.
std::optional<Fingerprint> stampsOfFilled(std::vector<std::string> files) {
    std::erase_if(files, [](const std::string& file) {
        return FileStamp::of(file).inode != 0 && FileStamp::of(file).size == 0;
    });
    return fingerprintOfFiles(files);
}

struct FileMove {
    std::vector<std::string> files;
    std::optional<Fingerprint> stamps;
    /// Of their paths, the part that the folder takes the place of.
    size_t folderSize = 0;
    fs::path folder;

    fs::path targetOf(const std::string& file) const { return folder / file.substr(folderSize); }
};

class MovedFiles : public Change {
public:
    explicit MovedFiles(FileMove move) : move_(std::move(move)) {}

    Kind kind() const override { return Kind::Bookmark; }
    std::string target() const override { return "the move to " + move_.folder.string(); }

    void prepare() override {
        if (stampsOfFilled(move_.files) != move_.stamps)
            throw RunError("one of its files has changed or gone since it was read, and would be moved with "
                           "rows that this "
                           "run has not seen. Run the flow again once the file is complete.");
        for (const std::string& file : move_.files) {
            const fs::path folder = move_.targetOf(file).parent_path();
            folders_.make(folder);
            if (!mayChangeFolder(folder) || !mayChangeFolder(fs::path(file).parent_path()))
                throw RunError(
                    "cannot move {} to {}: this user may not. Check the permissions of both folders.", file,
                    folder.string());
        }
    }

    void commit() override {
        for (const std::string& file : move_.files)
            moveWithoutReplacing(file, move_.targetOf(file));
    }

private:
    FileMove move_;
    NewFolders folders_;
};

/// False if all that the reader feeds is skipped, so that its files must stay for another run.
bool reachesItsSinks(const Plan& plan, size_t reader) {
    const PlannedNode* skipped = nullptr;
    bool isWritten = false;
    for (const size_t index : markedIn(downstreamOf(plan, {reader}))) {
        const PlannedNode& node = plan.nodes[index];
        if (node.type->role != Role::Sink || node.phase > 0)
            continue;
        skipped = node.isSkipped ? &node : skipped;
        isWritten = isWritten || !node.isSkipped;
    }
    if (skipped && isWritten)
        throw RunError(
            "its rows would not reach {}, since another reader has no file. Moving its files would lose them "
            "there, and leaving them would repeat them elsewhere. Run the flow when both have files.",
            skipped->title());
    return !skipped;
}

/// Where the folder ends that all the files of a reader's path are in.
size_t sharedFolderSize(const std::string& path) {
    return storageOf(path).exists(path) ? path.rfind('/') + 1 : fixedFolderSize(path);
}

}

Setting moveToSetting() {
    return {.key = "moveTo",
            .kind = SettingKind::InputFile,
            .label = "Move to",
            .help = "A folder to which the files go when the run commits. If there is no file, what they "
                    "feed is skipped.",
            .advanced = true};
}

void skipEmptyDropFolder(BindContext& node) {
    const std::string& path = node.settings()["path"].text();
    const std::string& folder = node.settings()["moveTo"].text();
    if (folder.empty())
        return;
    if (path == "-" || !schemeOf(path).empty() || !schemeOf(folder).empty())
        throw SettingError("moveTo", "only files on this machine can be moved. Remove it.");
    const size_t size = sharedFolderSize(path);
    const std::string source = size == 0 ? "./" : path.substr(0, size);
    const std::string below = realPath(folder + "/x");
    if (below == realPath(source + 'x') ||
        (path.find("**", size) != std::string::npos &&
         below.starts_with(fs::path(realPath(source + 'x')).parent_path().string() + '/')) ||
        mayOverlap(path, folder + '/' + path.substr(path.rfind('/') + 1)))
        throw SettingError(
            "moveTo", "the next run would find the files there again. Choose a folder outside the pattern.");
    // A folder that is missing is rather a wrong path, or a share that is not mounted.
    if (storageOf(path).exists(source) && !hasFiles(path))
        node.skip("finds no file, so what it feeds is skipped");
}

void moveAtCommit(BindContext& node, const std::vector<std::string>& files,
                  const std::optional<Fingerprint>& stamps, BoundNode& reader) {
    const std::string& folder = node.settings()["moveTo"].text();
    if (folder.empty())
        return;
    std::error_code absent;
    if (!std::ranges::all_of(files,
                             [&](const std::string& file) { return fs::is_regular_file(file, absent); }))
        throw SettingError("moveTo", "a pipe cannot be moved. Remove it.");
    node.explain(fmt::format("moves its files to {} when the run commits", folder));
    reader.wantsAllRows = true;
    reader.properties.traits.add(NotDistributable{"its files are moved when the run commits"});
    reader.properties.traits.add(
        NeedsOwnRun{"its files would move whatever the outer flow does with their rows", true});
    if (const std::vector<size_t> later = markedIn(downstreamOf(node.plan(), {node.position()}));
        !node.plan().leftOut.empty() && std::ranges::none_of(later, [&](size_t index) {
            const PlannedNode& other = node.plan().nodes[index];
            return other.phase == 0 && other.type && other.type->role == Role::Sink;
        }))
        return node.warn("its files stay where they are, since no enabled node writes their rows.");
    reader.start = [start = reader.start, move = FileMove{files, stamps ? stamps : stampsOfFilled(files),
                                                          sharedFolderSize(node.settings()["path"].text()),
                                                          folder}](RunContext& run) {
        if (run.dryRun || !reachesItsSinks(*run.plan, run.startingNode))
            return start(run);
        for (const std::string& file : move.files) {
            if (!run.claim("file " + realPath(file)))
                throw RunError("another node moves or writes {} too. Keep \"moveTo\" on one reader, and "
                               "write elsewhere.",
                               file);
        }
        run.change<MovedFiles>("move of " + realPath(move.files.front()),
                               [&] { return std::make_shared<MovedFiles>(move); });
        return start(run);
    };
}

}
