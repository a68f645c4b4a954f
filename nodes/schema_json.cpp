#include "nodes/schema_json.h"

#include "connections/salesforce/salesforce_ids.h"
#include "connections/sql/collations.h"
#include "runtime/values/spelling_json.h"

namespace rowflow {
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
                          {"encoding", static_cast<int>(type.encoding)},
                          {"isGuess", type.sample.isGuess},
                          {"spelling", spellingJson(type.spelling)},
                          {"quantity", type.sample.isQuantity},
                          {"looksOrdered", type.sample.looksOrdered},
                          {"hasStrays", type.sample.hasStrays},
                          {"whole", type.sample.isWhole},
                          {"collation", type.collation ? type.collation->description : ""}}));
    }
    return json;
}

Schema schemaFrom(const Json& json) {
    Schema schema;
    for (const Json& field : json.items()) {
        schema.push_back({field["name"].text(),
                          {static_cast<Type>(field["type"].toInt()),
                           static_cast<Encoding>(field["encoding"].toInt()),
                           spellingFrom(field["spelling"]),
                           {field["isGuess"].isTrue(), field["hasStrays"].isTrue(), field["whole"].isTrue(),
                            field["quantity"].isTrue(), field["looksOrdered"].isTrue()},
                           collationNamed(field["collation"].text())}});
    }
    return schema;
}

}
