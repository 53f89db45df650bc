/* Preloaded into Node, makes the system misbehave. While a file named `fault` is in the working
 * folder, its first letter says what happens to writes to files named *.log:
 *   f  the disk is full     e  an I/O error      s  writes are short
 *   t  a write is torn, and the disk is full     b  writes block
 * While there is a file named `step`, the wall clock is a day behind.
 * While there is one named `crowded`, no thread can be started. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

static char fault_for(int file) {
  char link[64];
  char name[4096];
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  ssize_t size = readlink(link, name, sizeof(name));
  if (size < 4 || memcmp(name + size - 4, ".log", 4) != 0) return 0;
  char letter = 0;
  int control = open("fault", O_RDONLY | O_CLOEXEC);
  if (control < 0) return 0;
  if (read(control, &letter, 1) != 1) letter = 0;
  close(control);
  return letter;
}

ssize_t write(int file, const void* bytes, size_t size) {
  static int torn;
  char fault;
  while ((fault = fault_for(file)) == 'b') usleep(10000);
  if (fault == 'f' || fault == 'e' || (fault == 't' && torn++ > 0)) {
    errno = fault == 'e' ? EIO : ENOSPC;
    return -1;
  }
  return syscall(SYS_write, file, bytes, fault != 0 && size > 37 ? 37 : size);
}

ssize_t writev(int file, const struct iovec* parts, int count) {
  if (fault_for(file) != 0) return write(file, parts[0].iov_base, parts[0].iov_len);
  return syscall(SYS_writev, file, parts, count);
}

int pthread_create(pthread_t* restrict thread, const pthread_attr_t* restrict options,
                   void* (*run)(void*), void* restrict argument) {
  __typeof__(pthread_create)* real = dlsym(RTLD_NEXT, "pthread_create");
  return access("crowded", F_OK) == 0 ? EAGAIN : real(thread, options, run, argument);
}

int gettimeofday(struct timeval* restrict time, void* restrict zone) {
  long status = syscall(SYS_gettimeofday, time, zone);
  if (access("step", F_OK) == 0) time->tv_sec -= 86400;
  return (int)status;
}
