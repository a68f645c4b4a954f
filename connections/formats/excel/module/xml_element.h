#pragma once

#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// An element that can be edited, and that gives back the very bytes of all that was not. Names are without
/// their prefixes.
class XmlElement {
public:
    /// The root, with all that stands around it. Throws RunError, which names the workbook.
    static XmlElement parse(std::string_view xml, const std::string& workbook);

    const std::string& name() const { return name_; }
    /// With its colon, or empty.
    std::string_view prefix() const;
    const std::string& text() const { return text_; }
    /// Empty where there is none.
    std::string_view operator[](std::string_view attribute) const;
    const std::vector<std::pair<std::string, std::string>>& attributes() const { return attributes_; }

    /// The first with the name, or null.
    XmlElement* child(std::string_view name);
    const XmlElement* child(std::string_view name) const;

    void set(std::string_view attribute, std::string_view value);
    void unset(std::string_view attribute);
    void remove(std::string_view name);

    // These take XML without prefixes, and give it the element's own.

    XmlElement& append(std::string_view xml);
    /// The child with the name of `xml`, which is added if there is none. `order` lists the children as the
    /// format wants them, at least up to that one.
    XmlElement& ensure(std::string_view xml, std::span<const std::string_view> order);

    std::string xml() const;
    /// The XML before one of the children, and that after it.
    std::pair<std::string, std::string> around(const XmlElement& middle) const;

    std::list<XmlElement> children;

private:
    class Builder;

    XmlElement asChild(std::string_view xml) const;
    void writeStart(std::string& out) const;
    void writeEnd(std::string& out) const;
    void write(std::string& out) const;

    std::string name_;
    std::string text_;
    std::vector<std::pair<std::string, std::string>> attributes_;

    // As they were written:

    /// Since the tag before it.
    std::string before_;
    /// Without its closing > or />.
    std::string startTag_;
    /// From the last child to the end. Empty for a tag that closes itself.
    std::string ending_;
    /// Only of a root.
    std::string after_;
};

}
