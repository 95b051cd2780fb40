// Unwinding and frame-pointer walks both end here.
asm(R"(
  .pushsection .text
  .type heddle_fiber_entry, @function
heddle_fiber_entry:
  .cfi_startproc
  .cfi_undefined rip
  xor %ebp, %ebp
  and $-16, %rsp
  call heddle_fiber_main
  ud2
  .cfi_endproc
  .popsection
)");
