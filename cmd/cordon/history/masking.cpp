#include "history/masking.hpp"

namespace cordon {
namespace {

void change_texts(const Secrets& secrets, void (Secrets::*change)(std::string&) const, CaseResult& result) {
  if (secrets.longest() == 0) return;
  for (Attempt& attempt : result.attempts) {
    (secrets.*change)(attempt.verdict.message);
    for (SpooledText* const output : {&attempt.out, &attempt.err}) {
      const std::string before = output->read();
      std::string after = before;
      (secrets.*change)(after);
      if (after != before) *output = after;
    }
    for (Property& property : attempt.properties) (secrets.*change)(property.value);
    for (LeakedProcess& process : attempt.leaked) (secrets.*change)(process.command);
  }
}

}  // namespace

void mask_secrets(const Secrets& secrets, CaseResult& result) { change_texts(secrets, &Secrets::mask, result); }

void unmask_secrets(const Secrets& secrets, CaseResult& result) { change_texts(secrets, &Secrets::unmask, result); }

}  // namespace cordon
