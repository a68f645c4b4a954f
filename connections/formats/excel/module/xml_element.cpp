#include "connections/formats/excel/module/xml_element.h"

#include "connections/formats/excel/module/xml.h"
#include "connections/formats/excel/module/zip_archive.h"
#include "runtime/text/ascii.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

constexpr std::string_view spaces = " \t\r\n";

std::string_view fullNameIn(std::string_view tag) {
    return tag.substr(1, tag.find_first_of(spaces) - 1);
}

/// Where an attribute starts in a sound tag, with the spaces before it, and its size. Else the tag's end.
std::pair<size_t, size_t> findAttribute(std::string_view tag, std::string_view name) {
    for (size_t at = 1 + fullNameIn(tag).size(), equals = 0; (equals = tag.find('=', at)) < tag.size();) {
        const size_t quote = tag.find_first_of("\"'", equals);
        const size_t end = tag.find(tag[quote], quote + 1) + 1;
        if (trimAscii(tag.substr(at, equals - at)) == name)
            return {at, end - at};
        at = end;
    }
    return {tag.size(), 0};
}

}

class XmlElement::Builder final : public XmlHandler {
public:
    Builder(std::string_view xml, const std::string& workbook) : xml_(xml), workbook_(workbook) {}

    void locate(size_t offset, size_t size) override {
        offset_ = offset;
        size_ = size;
    }

    void start(std::string_view name, XmlAttributes attributes) override {
        constexpr size_t deepest = 200;
        if (open_.size() > deepest)
            failAsDamagedWorkbook(workbook_, "its XML is nested too deeply");
        XmlElement& element = open_.empty() ? root_ : open_.back()->children.emplace_back();
        open_.push_back(&element);
        element.name_ = name;
        for (const XmlAttribute& attribute : attributes)
            element.attributes_.emplace_back(attribute.name, attribute.value);
        element.before_ = takeUntil(offset_);
        const std::string_view tag = takeUntil(offset_ + size_);
        closesItself_ = tag.ends_with("/>");
        element.startTag_ = tag.substr(0, tag.size() - (closesItself_ ? 2 : 1));
    }

    void text(std::string_view part) override { open_.back()->text_ += part; }

    void end(std::string_view) override {
        if (!std::exchange(closesItself_, false))
            open_.back()->ending_ = takeUntil(offset_ + size_);
        open_.pop_back();
    }

    XmlElement finish() {
        root_.after_ = takeUntil(xml_.size());
        return std::move(root_);
    }

private:
    std::string_view takeUntil(size_t end) {
        const size_t start = std::exchange(taken_, end);
        return xml_.substr(start, end - start);
    }

    std::string_view xml_;
    const std::string& workbook_;
    XmlElement root_;
    std::vector<XmlElement*> open_;
    size_t taken_ = 0;
    size_t offset_ = 0;
    size_t size_ = 0;
    bool closesItself_ = false;
};

XmlElement XmlElement::parse(std::string_view xml, const std::string& workbook) {
    Builder builder(xml, workbook);
    parseXml({xml}, builder, workbook);
    XmlElement root = builder.finish();
    // What is added is UTF-8.
    const std::string declaration = lowerAscii(root.before_.substr(0, root.before_.find("?>") + 1));
    if (root.startTag_.find('\0') != std::string::npos ||
        (declaration.find("encoding") != std::string::npos && declaration.find("utf-8") == std::string::npos))
        throw RunError("{} has XML that is not UTF-8. Open it and save it again.", workbook);
    return root;
}

std::string_view XmlElement::prefix() const {
    const std::string_view full = fullNameIn(startTag_);
    return full.substr(0, full.size() - name_.size());
}

std::string_view XmlElement::operator[](std::string_view attribute) const {
    for (const auto& [name, value] : attributes_) {
        if (name == attribute)
            return value;
    }
    return {};
}

XmlElement* XmlElement::child(std::string_view name) {
    return const_cast<XmlElement*>(std::as_const(*this).child(name));
}

const XmlElement* XmlElement::child(std::string_view name) const {
    const auto found = std::ranges::find(children, name, &XmlElement::name_);
    return found == children.end() ? nullptr : &*found;
}

void XmlElement::set(std::string_view attribute, std::string_view value) {
    if ((*this)[attribute] == value)
        return;
    const size_t at = findAttribute(startTag_, attribute).first;
    unset(attribute);
    startTag_.insert(at, fmt::format(R"( {}="{}")", attribute, xmlText(value)));
    attributes_.emplace_back(attribute, value);
}

void XmlElement::unset(std::string_view attribute) {
    const auto [at, size] = findAttribute(startTag_, attribute);
    startTag_.erase(at, size);
    std::erase_if(attributes_, [&](const auto& other) { return other.first == attribute; });
}

void XmlElement::remove(std::string_view name) {
    children.remove_if([&](const XmlElement& other) { return other.name_ == name; });
}

XmlElement XmlElement::asChild(std::string_view xml) const {
    std::string prefixed;
    for (size_t at = 0; at < xml.size(); ++at) {
        prefixed += xml[at];
        if (xml[at] == '<' ? xml[at + 1] != '/' : xml[at] == '/' && xml[at - 1] == '<')
            prefixed += prefix();
    }
    return parse(prefixed, "the new workbook");
}

XmlElement& XmlElement::append(std::string_view xml) {
    return children.emplace_back(asChild(xml));
}

XmlElement& XmlElement::ensure(std::string_view xml, std::span<const std::string_view> order) {
    XmlElement added = asChild(xml);
    if (XmlElement* present = child(added.name_))
        return *present;
    const auto own = std::ranges::find(order, added.name_);
    const auto lastEarlier = std::find_if(children.rbegin(), children.rend(), [&](const XmlElement& other) {
        return std::find(order.begin(), own, other.name_) != own;
    });
    return *children.insert(lastEarlier.base(), std::move(added));
}

void XmlElement::writeStart(std::string& out) const {
    ((out += before_) += startTag_) += ending_.empty() && children.empty() ? "/>" : ">";
}

void XmlElement::writeEnd(std::string& out) const {
    out += ending_.empty() && !children.empty() ? fmt::format("</{}>", fullNameIn(startTag_)) : ending_;
    out += after_;
}

void XmlElement::write(std::string& out) const {
    writeStart(out);
    for (const XmlElement& inner : children)
        inner.write(out);
    writeEnd(out);
}

std::string XmlElement::xml() const {
    std::string out;
    write(out);
    return out;
}

std::pair<std::string, std::string> XmlElement::around(const XmlElement& middle) const {
    std::pair<std::string, std::string> halves;
    std::string* out = &halves.first;
    writeStart(*out);
    for (const XmlElement& inner : children) {
        if (&inner == &middle)
            out = &halves.second;
        else
            inner.write(*out);
    }
    writeEnd(*out);
    return halves;
}

}
