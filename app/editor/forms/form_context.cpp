#include "app/editor/forms/form_context.h"

#include "app/editor/model/wording.h"

namespace rowflow {

const ScopeSample& FormContext::scopeOf(const Setting& setting, const std::string& place) const {
    static const ScopeSample unknown;
    for (const std::string& name : {place, setting.scope.empty() ? firstInput : setting.scope}) {
        if (const auto found = facts.scopes.find(name); found != facts.scopes.end())
            return found->second;
    }
    return unknown;
}

QStringList FormContext::parameterReferences() const {
    QStringList references;
    for (const Json::Member& parameter : flow.parameters.members())
        references << "${param:" + toQt(parameter.key) + '}';
    return references;
}

}
