#include "connections/storage/input_file.h"
#include "runtime/plan/connection_set.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <fnmatch.h>

namespace rowflow::test {
namespace {

using Objects = std::map<std::string, std::string>;

class ObjectReader : public ReadableFile {
public:
    explicit ObjectReader(std::string bytes) : bytes_(std::move(bytes)) {}

    std::optional<FileStamp> stamp() const override { return FileStamp{.size = std::ssize(bytes_)}; }
    size_t read(uint64_t offset, char* into, size_t size, const RunContext*) const override {
        return offset < bytes_.size() ? bytes_.copy(into, size, offset) : 0;
    }

private:
    std::string bytes_;
};

class ObjectWriter : public WritableFile {
public:
    ObjectWriter(Objects& objects, std::string path) : objects_(objects), path_(std::move(path)) {}

    void write(std::string_view bytes) override { bytes_ += bytes; }
    void prepare() override {}
    void commit() override { objects_[path_] = bytes_; }

private:
    Objects& objects_;
    std::string path_;
    std::string bytes_;
};

class MemoryStorage : public Storage {
public:
    explicit MemoryStorage(Objects& objects) : objects_(objects) {}

    std::unique_ptr<ReadableFile> open(const std::string& path) const override {
        return std::make_unique<ObjectReader>(objects_.at(path));
    }
    bool exists(const std::string& path) const override { return objects_.contains(path); }
    std::set<std::string> matches(const std::string& folder, std::string_view pattern) const override {
        std::set<std::string> paths;
        for (const auto& [path, bytes] : objects_) {
            if (::fnmatch((folder + std::string(pattern)).c_str(), path.c_str(), FNM_PATHNAME) == 0)
                paths.insert(path);
        }
        return paths;
    }
    std::unique_ptr<WritableFile> create(const std::string& path) const override {
        return std::make_unique<ObjectWriter>(objects_, path);
    }
    void checkWritable(const std::string&) const override {}

private:
    Objects& objects_;
};

/// Text whose cells are apart by the setting `mark`.
FormatType markedFormat(const FormatType& csv) {
    return {.type = "marked",
            .title = "Marked",
            .fileExtensions = {"mark"},
            .settings = Settings{{.key = "mark", .defaultValue = "!"}} + csv.settings,
            .open = [open = csv.open](FileRequest files) {
                files.settings.set("separator", Json(files.settings["mark"]));
                return open(files);
            }};
}

Json step(const char* type, const char* path) {
    return Json::object({{"type", type}, {"path", path}});
}

FlowDocument copying(const Json& reader, const Json& writer) {
    return chainOf(Json::array({reader, writer}).compact());
}

}

class RegistriesTest : public QObject {
    Q_OBJECT

    Objects objects_;

private slots:
    void initTestCase() { registerStorage("memory", std::make_unique<MemoryStorage>(objects_)); }

    void everyFormatIsReadAndWrittenInARegisteredStorage() {
        const FlowFolder folder;
        objects_ = {{"memory://in/1.csv", "k,v\na,1\n"}, {"memory://in/2.csv", "k,v\nb,2\n"}};
        for (const auto& [writer, reader, path] : {std::array{"writeCsv", "readCsv", "memory://all.csv.gz"},
                                                   {"writeJson", "readJson", "memory://all.json"},
                                                   {"writeExcel", "readExcel", "memory://all.xlsx"}}) {
            COMPARE_TEXT(
                folder.run(copying(step("readCsv", "memory://in/*.csv"), step(writer, path))).message, "");
            QVERIFY(objects_.contains(path));
            COMPARE_TEXT(folder.run(copying(step(reader, path), step("writeCsv", "out.csv"))).message, "");
            COMPARE_TEXT(folder.read("out.csv"), "k,v\na,1\nb,2\n");
        }
    }

    void anUnknownSchemeIsRefusedWithoutShowingTheUrl() {
        const FlowFolder folder;
        folder.write("in.csv", "k\na\n");
        const char* url = "other://me:secret@place/rows.csv";
        for (const FlowDocument& flow : {copying(step("readCsv", url), step("writeCsv", "out.csv")),
                                         copying(step("readCsv", "in.csv"), step("writeCsv", url))}) {
            const std::string message = folder.run(flow).message;
            QVERIFY2(message.find("cannot use a path that starts with other://.") != std::string::npos,
                     message.c_str());
            QVERIFY(message.find("secret") == std::string::npos);
        }
    }

    void theFileConnectionReadsAFormatThatIsAddedLater() {
        const FlowFolder folder;
        Registry registry = builtinRegistry();
        registry.add(markedFormat(registry.formatType("csv")));
        folder.write("a.mark", "k!v,w\na!1,2\n");
        folder.write("b.dat", "k+v,w\na+1,2\n");
        References references(Json::object(), folder.environment());
        ConnectionSet connections(
            Json::object(
                {{"byEnding", Json::object({{"type", "file"}, {"path", "a.mark"}})},
                 {"byName",
                  Json::object({{"type", "file"}, {"path", "b.dat"}, {"format", "marked"}, {"mark", "+"}})}}),
            registry, references);
        for (const char* id : {"byEnding", "byName"})
            QCOMPARE(namesOf(connections.resolve(id).connection->open({})->schema()),
                     (std::vector<std::string>{"k", "v,w"}));

        folder.write("in.csv", "k\na\n");
        const Plan plan = bindFlow(copying(step("readCsv", "in.csv"), step("writeCsv", "out.mark")), registry,
                                   folder.environment());
        QVERIFY(folder.execute(plan, {}).message.find("though its name ends in .mark") != std::string::npos);
    }
};

ROWFLOW_SUITE(RegistriesTest)

}

#include "registries_test.moc"
