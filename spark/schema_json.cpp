#include "spark/schema_json.h"

#include "connections/salesforce/salesforce_ids.h"
#include "connections/sql/collations.h"
#include "runtime/values/spelling_json.h"

namespace rowflow::spark {
namespace {

/// A back end has its own copies of these, so they are known by their descriptions.
const Collation* collationNamed(std::string_view description) {
    std::vector<const Collation*> forms = serverCollations();
    forms.insert(forms.begin(), {&ignoringAsciiCase, &ignoringCase, &asSalesforceId});
    for (const Collation* form : forms) {
        if (form->description == description)
            return form;
    }
    return nullptr;
}

}

bool canDescribe(const ColumnType& type) {
    return !type.collation || collationNamed(type.collation->description);
}

Json schemaJson(const Schema& schema) {
    Json json = Json::array();
    for (const auto& [name, type] : schema) {
        json.items().push_back(
            Json::object({{"name", name},
                          {"type", static_cast<int>(type.type)},
                          {"form", static_cast<int>(type.form)},
                          {"spelling", spellingJson(type.spelling)},
                          {"quantity", type.quantity},
                          {"looksOrdered", type.looksOrdered},
                          {"hasStrays", type.hasStrays},
                          {"whole", type.whole},
                          {"collation", type.collation ? type.collation->description : ""}}));
    }
    return json;
}

Schema schemaFrom(const Json& json) {
    Schema schema;
    for (const Json& field : json.items()) {
        schema.push_back({field["name"].text(),
                          {static_cast<Type>(field["type"].toInt()), static_cast<Form>(field["form"].toInt()),
                           spellingFrom(field["spelling"]), field["hasStrays"].isTrue(),
                           field["whole"].isTrue(), collationNamed(field["collation"].text()),
                           field["quantity"].isTrue(), field["looksOrdered"].isTrue()}});
    }
    return schema;
}

}
