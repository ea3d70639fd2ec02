#pragma once

#include "Runtime/Backend.h"

namespace nereid::devices {

/// Zero where there is no driver or no visible card. A card that is there but unusable is an error.
unsigned countCudaCards();

/// The ordinal of the card that `nvidia-smi -L` lists as GPU-UUID or MIG-UUID.
unsigned findCudaCard(std::string_view identity);

std::unique_ptr<runtime::Backend> openCuda(unsigned ordinal);

} // namespace nereid::devices
