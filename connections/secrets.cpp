#include "connections/secrets.h"

#include "runtime/errors.h"

namespace rowflow {

std::string readSecret(const std::string& name) {
    const std::string variable = "ROWFLOW_SECRET_" + name;
    if (const char* value = std::getenv(variable.c_str()))
        return value;
    throw RunError("the secret {} is not set. Put it in the variable {}.", name, variable);
}

}
