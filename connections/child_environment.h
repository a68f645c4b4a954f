#pragma once

#include <QProcessEnvironment>

namespace rowflow {

class References;

/// The environment for another program: this one's, without the variables that `${secret:…}` reads.
QProcessEnvironment environmentWithoutSecrets();

/// For a program that the flow did not choose: also without the databases' passwords, and the variables that
/// hold any other secret of the flow.
QProcessEnvironment environmentWithoutSecrets(const References& references);

}
