// The processor predicts a return from a stack of calls, which a switch of fibers leaves wrong at every
// level. So the functions that most often span a switch return by an indirect jump, which is predicted from
// its history. One that mostly returns with no switch should not, as that upsets its callers' returns.
#pragma once

#if __has_cpp_attribute(gnu::function_return)
#define HEDDLE_SPANS_SWITCH [[gnu::function_return("thunk-extern")]]
#else
#define HEDDLE_SPANS_SWITCH
#endif
