#pragma once

#include "connections/http/module/pager.h"

namespace rowflow {

struct ObjectField {
    /// In the schema's case. Through parents it is a path, such as Account.Name.
    std::string name;
    ColumnType type;
    bool isCustom = false;
    /// `=` and IN are certain to find every record that has the value.
    bool canBeAskedFor = false;
    /// SOQL compares it only with whole numbers of 32 bits, although its values may have a fraction.
    bool isSmallInt = false;
    /// Queries give the address of its content in place of the content.
    bool isBlob = false;
    /// For a reference: the name that leads to the parent's fields, and the parent's object.
    std::string relationship;
    std::string parent;
};

struct ObjectDescription {
    struct Child {
        std::string relationship;
        std::string object;
    };

    std::string name;
    std::vector<ObjectField> fields;
    std::vector<Child> children;

    const Child* findChild(std::string_view relationship) const;
};

/// The REST API of one org.
class Org {
public:
    /// Salesforce allows 16,384 bytes for the address and the headers together.
    static constexpr size_t mostUrlQueryBytes = 15'000;
    static constexpr size_t mostQueryCharacters = 100'000;

    Org(const Json& settings, const Environment& environment);

    const Service& service() const { return service_; }
    std::vector<std::string> queryableObjects() const;
    /// Throws FlowError if there is no such object.
    std::shared_ptr<const ObjectDescription> describe(const std::string& object) const;
    /// Follows a path through parents. Throws FlowError if there is no such field.
    ObjectField field(const ObjectDescription& object, std::string_view path) const;

    /// With `all`, the records that are archived or deleted are found too.
    Pager query(const std::string& soql, bool all) const;
    /// The query as it stands in a URL.
    static std::string encoded(std::string_view soql);

private:
    std::string root_;
    Service service_;
    std::shared_ptr<const ReplyLayout> layout_;
    mutable std::mutex mutex_;
    mutable std::map<std::string, std::shared_ptr<const ObjectDescription>> descriptions_;
};

}
