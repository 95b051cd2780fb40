// -*- C++ -*-
// The original library's own name for the header of its scheduler.
#pragma once

#include <heddle/scheduler.hpp>
