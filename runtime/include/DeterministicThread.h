// -*- C++ -*-
// The original library's own name for the header of its threads.
#pragma once

#include <heddle/scheduler.hpp>
