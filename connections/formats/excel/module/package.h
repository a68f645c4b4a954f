#pragma once

#include "connections/formats/excel/module/part_link.h"
#include "connections/formats/excel/module/xml_element.h"
#include "connections/formats/excel/module/zip_writer.h"

namespace rowflow {

inline constexpr std::string_view xmlDeclaration =
    "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
inline constexpr std::string_view linkNamespace =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// The parts of a workbook that is being written, with their links and content types: those of an old file,
/// and the changes to them. The methods throw RunError.
class Package {
public:
    /// `old` outlives it, and is null for a new workbook. `name` is for messages.
    Package(const ZipArchive* old, std::string name);

    const std::string& name() const { return name_; }
    bool has(const std::string& part) const;
    /// In the order in which they are listed.
    std::vector<std::string> linkedParts(const std::string& from, std::string_view kind);
    bool linksTo(const std::string& from, std::string_view kind) { return !linkedParts(from, kind).empty(); }

    /// The root of a part, to read or to change.
    XmlElement& edit(const std::string& part);
    void put(const std::string& part, std::string_view xml);
    void put(const std::string& part, LargePart content);

    struct NewPart {
        std::string part;
        std::string linkId;
    };

    /// Links and declares a part, which is then to be `put`. Its name is `stem` in the folder of `from`, with
    /// a number for a sheet or if that is taken. `contentType` is the word that follows "spreadsheetml".
    NewPart declare(const std::string& from, const std::string& stem, std::string_view kind,
                    std::string_view contentType);
    /// Removes links, and leaves what they lead to.
    void unlink(const std::string& from, const std::set<std::string>& ids);
    /// Removes the links of a kind, and the parts that they lead to.
    void removeLinked(const std::string& from, std::string_view kind);

    /// What has not changed is copied as it is packed.
    void write(ZipWriter& zip) const;

private:
    struct Part {
        std::string name;
        std::optional<XmlElement> root;
        std::optional<LargePart> large;
    };

    Part& partNamed(const std::string& name);
    void forgetType(const std::string& part);

    const ZipArchive* old_;
    std::string name_;
    /// By `partKey`.
    std::map<std::string, Part> parts_;
    std::vector<std::string> order_;
};

}
