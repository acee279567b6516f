/* Calls that fail, with a tally of their own, on 2 ranks. Each is made under MPI_ERRORS_RETURN, under a handler that
   returns, and under one that also clears the code. Usage: failures [FORM...], of receives that are truncated. */
#include <stdlib.h>

#include "tally.h"

static char data[400];
static int handled;

static void notes(MPI_Comm *comm, int *code, ...) { handled++; }
static void clears(MPI_Comm *comm, int *code, ...) { handled++, *code = MPI_SUCCESS; }
static void file_notes(MPI_File *file, int *code, ...) { handled++; }
static void file_clears(MPI_File *file, int *code, ...) { handled++, *code = MPI_SUCCESS; }

/* What a failed call leaves as it was. */
static struct {
  MPI_Status status;
  MPI_Request request;
  MPI_Message message;
  MPI_Comm comm;
  int flag;
} junk;

static void bad_arguments(void) {
  int other = 1 - world_rank;
  CALL(MPI_Send, data, 8, MPI_BYTE, other, -5, MPI_COMM_WORLD);
  CALL(MPI_Isend, data, 8, MPI_BYTE, other, -5, MPI_COMM_WORLD, &junk.request);
  CALL(MPI_Recv, data, -1, MPI_BYTE, other, 0, MPI_COMM_WORLD, &junk.status);
  CALL(MPI_Sendrecv, data, 8, MPI_BYTE, other, 0, data + 8, -1, MPI_BYTE, other, 0, MPI_COMM_WORLD, &junk.status);
  CALL(MPI_Improbe, other, -5, MPI_COMM_WORLD, &junk.flag, &junk.message, &junk.status);
  CALL(MPI_Bcast, data, 8, MPI_BYTE, 99, MPI_COMM_WORLD);
  CALL(MPI_Comm_create, MPI_COMM_WORLD, MPI_GROUP_NULL, &junk.comm);
}

static void wrong_access(MPI_Errhandler handler) {
  MPI_File written, read;
  CALL(MPI_File_open, MPI_COMM_WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &written);
  CALL(MPI_File_open, MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &read);
  MPI_File_set_errhandler(written, handler);
  MPI_File_set_errhandler(read, handler);
  MOVE(16, MPI_File_write_at, written, 0, data, 16, MPI_BYTE, MPI_STATUS_IGNORE);
  CALL(MPI_File_read_at, written, 0, data, 8, MPI_BYTE, &junk.status);
  CALL(MPI_File_read, written, data, 8, MPI_BYTE, MPI_STATUS_IGNORE);
  CALL(MPI_File_iread_at, read, 0, data, -1, MPI_BYTE, &junk.request);
  CALL(MPI_File_write_at, read, 0, data, 8, MPI_BYTE, &junk.status);
  CALL(MPI_File_close, &written);
  CALL(MPI_File_close, &read);
}

static int refuses(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied) { return 12345; }

/* The call returns a code that MPI does not know. No handler but its communicator's may hear of it. */
static void failed_callback(void) {
  MPI_Comm comm;
  int key;
  CALL(MPI_Comm_dup, MPI_COMM_SELF, &comm);
  CALL(MPI_Comm_create_keyval, refuses, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(comm, key, NULL);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
  if (CALL(MPI_Comm_dup, comm, &junk.comm) == MPI_SUCCESS) abort();
}

static void full_disk(void) {
  MPI_File file;
  if (CALL(MPI_File_open, MPI_COMM_SELF, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS) abort();
  CALL(MPI_File_write_at, file, 0, data, 8, MPI_BYTE, MPI_STATUS_IGNORE);
  CALL(MPI_File_close, &file);
}

/* Rank 1 sends 40 bytes, and rank 0 has room for 8. */
static void truncate_one(const char *form) {
  MPI_Request requests[2];
  if (world_rank == 1) {
    if (!strcmp(form, "waitall")) SEND(0, 4, MPI_Send, data, 4, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    SEND(0, 40, MPI_Send, data, 40, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    if (!strcmp(form, "sendrecv")) RECEIVE(24, MPI_Recv, data, 24, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else if (!strcmp(form, "recv")) {
    CALL(MPI_Recv, data, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &junk.status);
  } else if (!strcmp(form, "sendrecv")) {
    SEND(1, 24, MPI_Sendrecv, data, 24, MPI_BYTE, 1, 0, data + 24, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &junk.status);
  } else if (!strcmp(form, "mrecv")) {
    CALL(MPI_Mprobe, 1, 0, MPI_COMM_WORLD, &junk.message, MPI_STATUS_IGNORE);
    CALL(MPI_Mrecv, data, 8, MPI_BYTE, &junk.message, &junk.status);
  } else if (!strcmp(form, "wait")) {
    CALL(MPI_Irecv, data, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD, requests);
    CALL(MPI_Wait, requests, &junk.status);
  } else if (!strcmp(form, "waitall")) {
    CALL(MPI_Probe, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* so that the first is complete when the second fails */
    RECEIVE(4, MPI_Irecv, data, 8, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &requests[0]);
    CALL(MPI_Irecv, data + 8, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[1]);
    CALL(MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
  } else {
    CALL(MPI_Recv_init, data, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD, requests);
    CALL(MPI_Start, requests);
    CALL(MPI_Wait, requests, &junk.status);
    if (requests[0] != MPI_REQUEST_NULL) CALL(MPI_Request_free, requests);
  }
}

int main(int argc, char **argv) {
  MPI_Errhandler of_comm[3] = {MPI_ERRORS_RETURN}, of_file[3] = {MPI_ERRORS_RETURN};
  CALL(MPI_Init, &argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  CALL(MPI_Comm_create_errhandler, notes, &of_comm[1]);
  CALL(MPI_Comm_create_errhandler, clears, &of_comm[2]);
  CALL(MPI_File_create_errhandler, file_notes, &of_file[1]);
  CALL(MPI_File_create_errhandler, file_clears, &of_file[2]);
  for (int i = 0; i < 3; i++) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, of_comm[i]);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, of_comm[i]);
    memset(&junk, 0x55, sizeof junk);
    for (int form = 1; form < argc; form++) truncate_one(argv[form]);
    if (argc == 1) bad_arguments(), wrong_access(of_file[i]);
    MOVE(8, MPI_Bcast, data, 8, MPI_BYTE, 0, MPI_COMM_WORLD);
  }
  if (argc == 1) full_disk(), failed_callback();
  CALL(MPI_Finalize, );
  write_tally();
  if (world_rank == 0) fprintf(stderr, "handled %d\n", handled);
}
