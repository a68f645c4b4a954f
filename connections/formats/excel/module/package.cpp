#include "connections/formats/excel/module/package.h"

#include "connections/formats/excel/module/xml.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr const char* typesPart = "[Content_Types].xml";

}

Package::Package(const ZipArchive* old, std::string name) : old_(old), name_(std::move(name)) {
    if (old_) {
        for (const std::string& part : old_->parts())
            partNamed(part);
        return;
    }
    put(typesPart,
        R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" )"
        R"(ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
        R"(<Default Extension="xml" ContentType="application/xml"/></Types>)");
}

bool Package::has(const std::string& part) const {
    return parts_.contains(partKey(part));
}

Package::Part& Package::partNamed(const std::string& name) {
    const auto [found, isNew] = parts_.try_emplace(partKey(name));
    if (isNew) {
        found->second.name = name;
        order_.push_back(found->first);
    }
    return found->second;
}

std::vector<std::string> Package::linkedParts(const std::string& from, std::string_view kind) {
    std::vector<std::string> linked;
    if (!has(linksPartOf(from)))
        return linked;
    for (const XmlElement& entry : edit(linksPartOf(from)).children) {
        if (PartLink link = linkFrom(from, entry["Type"], entry["Target"]); link.kind == kind)
            linked.push_back(std::move(link.part));
    }
    return linked;
}

XmlElement& Package::edit(const std::string& part) {
    std::optional<XmlElement>& root = partNamed(part).root;
    if (!root)
        root = XmlElement::parse(old_->contentOf(part), name_);
    return *root;
}

void Package::put(const std::string& part, std::string_view xml) {
    partNamed(part).root = XmlElement::parse(std::string(xmlDeclaration) += xml, name_);
}

void Package::put(const std::string& part, LargePart content) {
    partNamed(part).large = std::move(content);
}

Package::NewPart Package::declare(const std::string& from, const std::string& stem, std::string_view kind,
                                  std::string_view contentType) {
    const std::string folder = from.substr(0, from.rfind('/') + 1);
    const auto numbered = [&](size_t number) {
        return number == 0 ? stem + ".xml" : fmt::format("{}{}.xml", stem, number);
    };
    size_t number = kind == "worksheet" ? 1 : 0;
    while (has(folder + numbered(number)) || has(linksPartOf(folder + numbered(number))) ||
           std::ranges::count(linkedParts(from, kind), folder + numbered(number)) > 0)
        ++number;
    NewPart added{folder + numbered(number)};

    if (!has(linksPartOf(from)))
        put(linksPartOf(from),
            R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>)");
    XmlElement& links = edit(linksPartOf(from));
    const auto isTaken = [&](const XmlElement& link) { return link["Id"] == added.linkId; };
    for (size_t id = links.children.size() + 1;
         added.linkId.empty() || std::ranges::any_of(links.children, isTaken); ++id)
        added.linkId = fmt::format("rId{}", id);
    links.append(fmt::format(R"(<Relationship Id="{}" Type="{}/{}" Target="{}"/>)", added.linkId,
                             linkNamespace, kind, numbered(number)));
    forgetType(added.part);
    if (has(typesPart))
        edit(typesPart).append(fmt::format(
            R"(<Override PartName="/{}" )"
            R"(ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"/>)",
            xmlText(added.part), contentType));
    return added;
}

void Package::forgetType(const std::string& part) {
    if (has(typesPart))
        edit(typesPart).children.remove_if(
            [&](const XmlElement& type) { return partKey(type["PartName"]) == partKey(part); });
}

void Package::unlink(const std::string& from, const std::set<std::string>& ids) {
    if (has(linksPartOf(from)))
        edit(linksPartOf(from)).children.remove_if([&](const XmlElement& link) {
            return ids.contains(std::string(link["Id"]));
        });
}

void Package::removeLinked(const std::string& from, std::string_view kind) {
    for (const std::string& part : linkedParts(from, kind)) {
        parts_.erase(partKey(part));
        std::erase(order_, partKey(part));
        forgetType(part);
    }
    edit(linksPartOf(from)).children.remove_if([&](const XmlElement& link) {
        return linkFrom(from, link["Type"], link["Target"]).kind == kind;
    });
}

void Package::write(ZipWriter& zip) const {
    for (const std::string& key : order_) {
        const Part& part = parts_.at(key);
        const std::string xml = part.root ? part.root->xml() : "";
        if (part.large)
            zip.add(part.name, *part.large);
        else if (part.root && !(old_ && old_->has(key) && old_->contentOf(key) == xml))
            zip.add(part.name, xml);
        else
            zip.copy(part.name, *old_);
    }
    zip.finish();
}

}
