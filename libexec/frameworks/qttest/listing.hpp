// Lists the functions and data rows of each object that a program gives to QTest::qExec.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::qttest {

Listing list_cases(const Subject& subject, const TryProgram& try_program);

}  // namespace cordon::qttest
