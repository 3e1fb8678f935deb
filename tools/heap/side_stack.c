// SPDX-License-Identifier: LGPL-2.1-or-later
#include "side_stack.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scratch.h"

#define STACK_BYTES (96 << 10)

/*
 * The frame pointer leads an unwinder back to the caller's stack. swapcontext() would not, and its
 * two contexts alone are more than that stack can spare.
 */
void call_at(void *argument, void (*function)(void *), void *top);

#define BEGIN                                                               \
	".pushsection .text; .p2align 4; .globl call_at; .hidden call_at\n" \
	".type call_at, %function; call_at: .cfi_startproc\n"
#define END ".cfi_endproc; .size call_at, . - call_at; .popsection\n"

#if defined(__x86_64__)
__asm__(BEGIN "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	      "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
	      "mov %rdx, %rsp\n"
	      "call *%rsi\n"
	      "leave; .cfi_def_cfa %rsp, 8\n"
	      "ret\n" END);
#elif defined(__aarch64__)
__asm__(BEGIN "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16\n"
	      ".cfi_offset x29, -16; .cfi_offset x30, -8\n"
	      "mov x29, sp; .cfi_def_cfa_register x29\n"
	      "mov sp, x2\n"
	      "blr x1\n"
	      "mov sp, x29\n"
	      "ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"
	      "ret\n" END);
#else
void call_at(void *argument, void (*function)(void *), void *top __attribute__((unused)))
{
	function(argument);
}
#endif

/* A handler that ran here would be on no stack that the program knows, or overwrite sigaltstack's. */
bool on_side_stack(void (*function)(void *), void *argument)
{
	uint64_t all = UINT64_MAX, old;
	char *stack = scratch_take(STACK_BYTES);

	if (!stack)
		return false;
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &old, sizeof(all));
	call_at(argument, function, stack + STACK_BYTES);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof(old));
	scratch_give_back(stack);
	return true;
}
