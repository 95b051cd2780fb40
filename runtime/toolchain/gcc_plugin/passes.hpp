// The plugin's passes, and gcc's headers, which work only in this order.
#pragma once

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
#include <context.h>
#include <tree-pass.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <gimple-walk.h>
// clang-format on

opt_pass* makeCallOperandPass();
opt_pass* makeScopeEndPass();
