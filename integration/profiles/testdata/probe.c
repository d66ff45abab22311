// Prints the system calls that the seccomp list refuses. Every argument is invalid, so a call
// that reaches the kernel does nothing, and fails with something other than the list's EPERM.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name) report(#name, syscall(SYS_##name, -1L, -1L, -1L, -1L, -1L, -1L))
#define FAMILY(name) report(#name, socket(name, -1, 0))

static void report(const char *name, long result) {
	if (result == -1 && errno == EPERM) puts(name);
}

int main(void) {
	CALL(read); CALL(openat); CALL(mkdirat);
	CALL(mount); CALL(unshare); CALL(setns); CALL(chroot); CALL(keyctl); CALL(io_uring_setup);
	CALL(ptrace); CALL(process_vm_readv); CALL(process_vm_writev);
	CALL(name_to_handle_at); CALL(vmsplice); CALL(personality); CALL(remap_file_pages);
	CALL(mq_open); CALL(msgsnd); CALL(semop); CALL(shmat); CALL(io_setup);
	CALL(linkat); CALL(symlinkat); CALL(fsetxattr); CALL(splice); CALL(tee);
	report("mknodat", syscall(SYS_mknodat, -1L, -1L, 0L, 0L));
	FAMILY(AF_UNIX); FAMILY(AF_INET); FAMILY(AF_INET6);
	FAMILY(AF_NETLINK); FAMILY(AF_PACKET); FAMILY(AF_ALG); FAMILY(AF_VSOCK);
	return 0;
}
