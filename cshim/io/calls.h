/* The calls that are counted, by the names that a program's source uses. A name has at most 16 characters. */
#ifndef GOIPM_IO_CALLS_H
#define GOIPM_IO_CALLS_H

/* clang-format off */
#define IO_CALLS(X) \
  X(open) X(openat) X(creat) X(mkstemp) X(mkostemp) X(mkstemps) X(mkostemps) X(close) \
  X(lseek) X(fsync) X(fdatasync) X(ftruncate) X(posix_fallocate) \
  X(read) X(pread) X(readv) X(preadv) X(preadv2) \
  X(write) X(pwrite) X(writev) X(pwritev) X(pwritev2) X(dprintf) X(vdprintf) X(sendfile) X(copy_file_range) \
  X(fopen) X(freopen) X(tmpfile) X(fclose) X(fflush) X(fflush_unlocked) X(fseek) X(fseeko) X(fsetpos) X(rewind) \
  X(fread) X(fread_unlocked) X(fgets) X(fgets_unlocked) X(getline) X(getdelim) X(fgetc) X(getc) X(getchar) \
  X(fscanf) X(vfscanf) X(scanf) X(vscanf) \
  X(fwrite) X(fwrite_unlocked) X(fputs) X(fputs_unlocked) X(puts) X(fputc) X(putc) X(putchar) \
  X(fprintf) X(vfprintf) X(printf) X(vprintf)

#define IO_CALL_CONSTANT(name) CALL_##name,
enum io_call { IO_NO_CALL, IO_CALLS(IO_CALL_CONSTANT) IO_CALL_COUNT };
/* clang-format on */

#endif
