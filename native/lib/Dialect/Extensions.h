#pragma once

#include "Dialect/Dialects.h"

#define GET_OP_CLASSES
#include "Dialect/ExtensionOps.h.inc"
