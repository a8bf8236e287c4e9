// Masks the secrets in a case's messages and output before they are stored, and puts them back for `resume`.
#pragma once

#include "isolation/secrets.hpp"
#include "model/result.hpp"

namespace cordon {

void mask_secrets(const Secrets& secrets, CaseResult& result);
void unmask_secrets(const Secrets& secrets, CaseResult& result);

}  // namespace cordon
