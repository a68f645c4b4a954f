#pragma once

#include "runtime/functions/function_registry.h"

namespace rowflow {

void addTextFunctions(FunctionRegistry& functions);
void addUnicodeFunctions(FunctionRegistry& functions);
void addKeyCleaningFunctions(FunctionRegistry& functions);
void addSimilarityFunctions(FunctionRegistry& functions);
void addPatternFunctions(FunctionRegistry& functions);
void addSplittingFunctions(FunctionRegistry& functions);
void addArithmetic(FunctionRegistry& functions);
void addNumberFunctions(FunctionRegistry& functions);
void addPowerFunctions(FunctionRegistry& functions);
void addTimeFunctions(FunctionRegistry& functions);
void addChoiceFunctions(FunctionRegistry& functions);
void addJsonFunctions(FunctionRegistry& functions);
void addHashFunctions(FunctionRegistry& functions);
void addEncodingFunctions(FunctionRegistry& functions);
void addAggregateFunctions(FunctionRegistry& functions);

}
