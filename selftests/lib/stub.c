// SPDX-License-Identifier: GPL-2.0-only
#include "stub.h"

#if defined(__x86_64__)

static const code_unit stub_code[STUB_SIZE] = {
	0x4c, 0x87, 0xe4, /* xchg %r12, %rsp */
	0x4c, 0x87, 0xed, /* xchg %r13, %rbp */
	0x0f, 0x05, /* syscall */
	0x4c, 0x87, 0xed, /* xchg %r13, %rbp */
	0x4c, 0x87, 0xe4, /* xchg %r12, %rsp */
	0xc3, /* ret */
};

__s64 stub_call(__u64 stub, const struct stub_frame *frame, long number, const __u64 args[6])
{
	register __u64 r10 asm("r10") = args[3];
	register __u64 r8 asm("r8") = args[4];
	register __u64 r9 asm("r9") = args[5];
	register __u64 r12 asm("r12") = frame->sp;
	register __u64 r13 asm("r13") = frame->bp;

	/* The call must not overwrite the red zone. */
	asm volatile("sub $128, %%rsp; call *%[stub]; add $128, %%rsp"
		     : "+a"(number), "+r"(r12), "+r"(r13)
		     : [stub] "r"(stub), "b"(frame->bx), "D"(args[0]), "S"(args[1]), "d"(args[2]),
		       "r"(r10), "r"(r8), "r"(r9)
		     : "rcx", "r11", "memory", "cc");
	return number;
}

#elif defined(__aarch64__)

static const code_unit stub_code[STUB_SIZE / sizeof(code_unit)] = {
	0x910003ec, /* mov x12, sp */
	0x9100013f, /* mov sp, x9 */
	0xaa1e03ed, /* mov x13, x30 */
	0xaa0a03fe, /* mov x30, x10 */
	0xd4000001, /* svc #0 */
	0x9100019f, /* mov sp, x12 */
	0xd65f01a0, /* ret x13 */
};

__s64 stub_call(__u64 stub, const struct stub_frame *frame, long number, const __u64 args[6])
{
	register __u64 x0 asm("x0") = args[0];
	register __u64 x1 asm("x1") = args[1];
	register __u64 x2 asm("x2") = args[2];
	register __u64 x3 asm("x3") = args[3];
	register __u64 x4 asm("x4") = args[4];
	register __u64 x5 asm("x5") = args[5];
	register __u64 x8 asm("x8") = number;
	register __u64 x9 asm("x9") = frame->sp;
	register __u64 x10 asm("x10") = frame->lr;
	register __u64 x19 asm("x19") = frame->bx;

	asm volatile("mov x14, x29; mov x29, %[bp]; blr %[stub]; mov x29, x14"
		     : "+r"(x0)
		     : [stub] "r"(stub), [bp] "r"(frame->bp), "r"(x1), "r"(x2), "r"(x3), "r"(x4),
		       "r"(x5), "r"(x8), "r"(x9), "r"(x10), "r"(x19)
		     : "x12", "x13", "x14", "x30", "memory", "cc");
	return x0;
}

#else

static const code_unit stub_code[STUB_SIZE];

__s64 stub_call(__u64 stub, const struct stub_frame *frame, long number, const __u64 args[6])
{
	give_up("stubs are 64-bit code");
}

#endif

void stubs_fill(void *code, size_t size)
{
	for (size_t at = 0; at < size; at += STUB_SIZE)
		write_code((char *)code + at, stub_code, STUB_SIZE);
}

int stub_file(void)
{
	int fd = MUST(memfd_create("stubs", MFD_CLOEXEC));
	char code[STUB_FILE_SIZE];

	stubs_fill(code, sizeof(code));
	INSIST(write(fd, code, sizeof(code)) == sizeof(code));
	return fd;
}
