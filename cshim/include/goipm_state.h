/* The layout of a rank's state file, shared by C and Go. record/event is generated from it.
   Nothing here holds a pointer that is followed outside the process, and any change of layout or meaning needs a
   new GOIPM_STATE_VERSION. */
#ifndef GOIPM_STATE_H
#define GOIPM_STATE_H

#include <stdint.h>

enum {
  GOIPM_FIRST_STATE_VERSION = 1,
  GOIPM_STATE_VERSION = 2,
  GOIPM_STATE_MAGIC = 0x4d50496f, /* "oIPM" */
  GOIPM_BATCH = 2048,             /* events in a thread's buffer */
  GOIPM_AWAITED = 32,             /* request handles of a pending wait that are kept */
  GOIPM_OPEN_REQUESTS = 32768,    /* so many are always followed to their end */
  GOIPM_WAITED_REQUESTS = 65536,  /* unless one call waits for a longer array than this */
  GOIPM_MAX_THREADS = 4096,       /* alive at once; a slot is used again when its thread ends */
  GOIPM_NAMED_SITES = 65536,      /* a site below this is no address, but the number of a named site or of a frame */
};

/* Call paths are a hash table of frames. A frame is a word: a site in its low bits, and above those its caller, which
   is the number of another frame, 0 for none, or GOIPM_CUT. As an event's site, its number stands for the path. */
enum {
  GOIPM_FRAMES = 32768,
  GOIPM_FIRST_FRAME = GOIPM_NAMED_SITES - GOIPM_FRAMES, /* the number of the table's first word */
  GOIPM_FRAME_SITE_BITS = 48,
  GOIPM_CUT = 1, /* the callers are not known */
  GOIPM_DEEPEST_PATH = 128,
};

/* The file is a chain of sections, each a whole number of pages that starts with this. */
struct goipm_section {
  uint32_t magic; /* written last */
  uint32_t version;
  uint32_t kind;
  uint32_t index;
  uint64_t size;   /* of the data that follow */
  uint64_t extent; /* from this section to the next */
  uint64_t spare[4];
};

/* A module's own kinds are its base plus 0 to 15. */
enum goipm_section_kind {
  GOIPM_SECTION_HEADER = 1,
  GOIPM_SECTION_THREAD = 2, /* index: the thread's slot */
  GOIPM_SECTION_NOTES = 3,
  GOIPM_SECTION_REGIONS = 4,
  GOIPM_SECTION_TABLE = 5, /* index: the thread's slot */
  GOIPM_SECTION_REQUESTS = 6,
  GOIPM_SECTION_CLOCKS = 7,  /* of the regions, in goipm_borders.h */
  GOIPM_SECTION_PATHS = 12,  /* index: the most frames of a path */
  GOIPM_SECTION_LABELS = 13, /* see struct goipm_labels */
  GOIPM_SECTION_TALLY = 14,  /* index: the thread's slot; its calls by label */
  GOIPM_SECTION_OPENMP = 16,
  GOIPM_SECTION_IO = 32,
  GOIPM_SECTION_COUNTERS = 48,
  GOIPM_SECTION_SAMPLER = 64,
  GOIPM_SECTION_TRACE = 80,
  GOIPM_SECTION_INTERVALS = 96,
  GOIPM_SECTION_LOOPS = 112,
  GOIPM_SECTION_FLOW = 128,
  GOIPM_SECTION_GPU = 144,
};

enum goipm_module {
  GOIPM_MODULE_MPI = 1 << 0,
  GOIPM_MODULE_OPENMP = 1 << 1,
  GOIPM_MODULE_IO = 1 << 2,
  GOIPM_MODULE_COUNTERS = 1 << 3,
  GOIPM_MODULE_SAMPLER = 1 << 4,
  GOIPM_MODULE_SELF = 1 << 5,
  GOIPM_MODULE_TRACE = 1 << 6,
  GOIPM_MODULE_INTERVALS = 1 << 7,
  GOIPM_MODULE_LOOPS = 1 << 8,
  GOIPM_MODULE_FLOW = 1 << 9,
  GOIPM_MODULE_GPU = 1 << 10,
};

enum goipm_flag {
  GOIPM_FLAG_MPI = 1 << 0,     /* MPI has been started, and rank, size and cookie are set */
  GOIPM_FLAG_PARTIAL = 1 << 1, /* some sections are in anonymous memory, and not in the file */
  /* For want of room, some requests of these kinds were not followed. */
  GOIPM_FLAG_LOST_SENDS = 1 << 2,    /* and others whose bytes count when they are posted */
  GOIPM_FLAG_LOST_RECEIVES = 1 << 3, /* and reads */
  GOIPM_FLAG_LOST_STARTS = 1 << 4,   /* persistent ones */
  GOIPM_FLAG_LOST_MATCHES = 1 << 5,  /* messages of MPI_Mprobe */
  GOIPM_FLAG_LOST_PATHS = 1 << 9,    /* the table of frames was full */
  GOIPM_FLAG_BYPASSED = 1 << 12,     /* the program could call MPI without being seen */
  /* MPI_Init has been entered. It has not returned unless GOIPM_FLAG_MPI is set too. */
  GOIPM_FLAG_MPI_CALLED = 1 << 15,
};

/* One instant on the tick counter and on CLOCK_MONOTONIC. */
struct goipm_instant {
  uint64_t ticks;
  int64_t nanos;
};

struct goipm_header {
  uint32_t flags;
  uint32_t modules; /* those that are on */
  int32_t pid;
  int32_t rank;
  int32_t size;
  uint32_t main;   /* the slot of the thread that started MPI, or else the profiler */
  uint64_t cookie; /* the same on all ranks of a job */
  int64_t epoch;   /* CLOCK_REALTIME less CLOCK_MONOTONIC */
  struct goipm_instant loaded;
  struct goipm_instant latest; /* with loaded, the calibration of the ticks */
  uint64_t opened;             /* the window, in ticks */
  uint64_t closed;             /* 0 until it has ended */
  uint64_t setup;              /* ticks that the profiler's own start took */
  uint64_t dropped;            /* calls that were not recorded for want of memory or of a thread slot */
};

/* What an event's bytes and peer mean. The values up to GOIPM_FINDS_NOTHING are those of profile.Flow. */
enum goipm_flow {
  GOIPM_NO_FLOW,
  GOIPM_SENDS,
  GOIPM_RECEIVES,
  GOIPM_PUTS,
  GOIPM_GETS,
  GOIPM_CONTRIBUTES,
  GOIPM_WRITES_FILE,
  GOIPM_READS_FILE,
  GOIPM_AWAITS_SEND,
  GOIPM_AWAITS_RECEIVE,
  GOIPM_AWAITS_COLLECTIVE,
  GOIPM_FINDS_NOTHING, /* its bytes are the number of further polls that it stands for, whose time is an estimate */
  GOIPM_POSTS,         /* a receive or read whose bytes come with a later GOIPM_SETTLES event */
};

/* A call gives one GOIPM_CALL event. Events of the other roles follow it, with the same start and end. */
enum goipm_role {
  GOIPM_CALL,
  GOIPM_PART,      /* a further message of the call: the receive of MPI_Sendrecv, a request of MPI_Startall */
  GOIPM_SETTLES,   /* the call completed a receive or read; site, call and region are those of its posting */
  GOIPM_CANCELS,   /* the call completed a cancelled request; site, call and region likewise */
  GOIPM_COMPLETES, /* only under IPM_TRACE: the call completed a request of another kind */
  GOIPM_NAMES, /* only under IPM_TRACE: a member of the group, or the partitioned request, that the call was given */
};

/* The tag of MPI_Win_lock. */
enum goipm_lock { GOIPM_SHARED_LOCK = 1, GOIPM_EXCLUSIVE_LOCK };

enum goipm_peer { GOIPM_NO_PEER = -1, GOIPM_ANY_PEER = -2, GOIPM_MANY_PEERS = -3, GOIPM_OUTSIDE_PEER = -4 };

struct goipm_event {
  uint64_t start; /* ticks */
  uint64_t end;   /* 0 while the call is in progress */
  uint64_t site;  /* the return address, or see GOIPM_NAMED_SITES */
  uint64_t bytes;
  uint16_t call; /* an mpicall.ID */
  uint16_t region;
  uint8_t role;
  uint8_t flow;
  uint8_t op;       /* 0, or a place in record/mpicall's list of reductions */
  uint8_t datatype; /* likewise */
  int32_t peer;     /* a world rank, or a goipm_peer */
  int32_t tag;      /* -1 for a wildcard */
  uint32_t comm;    /* see struct goipm_labels; under IPM_TRACE, the same number on all members; 0 if unknown */
  uint32_t request; /* tells the request from all others that are open on this rank; 0 for none */
};

struct goipm_thread {
  uint32_t used;   /* events in the buffer; events[used] is the call in progress if it has a start and no end */
  uint32_t region; /* as the core last heard; an event takes goipm_local.region */
  uint64_t due;    /* the first MPI call that starts or ends after this tick calls goipm_probe */
  uint64_t mpi;    /* ticks in MPI calls so far, MPI-IO included */
  uint64_t self;   /* ticks in the core so far */
  uint32_t slot;
  int32_t tid;
  uint32_t live;
  uint32_t waits;                  /* how many requests the call in progress waits for */
  uint64_t awaited[GOIPM_AWAITED]; /* the first of their handles, packed at the size that the MPI gives them */

  /* The core's own. They let a reader finish a drain that a kill cut short. */
  uint64_t drains;   /* odd during a drain */
  uint64_t progress; /* of a drain, as modules/mpi/progress.go packs it */
  uint64_t previous; /* the end of the last call that was drained */
  uint64_t undo[10]; /* that entry as it was */

  uint64_t scratch[256]; /* the MPI shim's caches */
  struct goipm_event events[GOIPM_BATCH];
};

enum { GOIPM_OTHER_LABELS = 1, GOIPM_FIRST_LABEL = 2, GOIPM_LABELS = 64, GOIPM_NUMBERED = 8192 };

/* What reports call a communicator. */
struct goipm_label {
  int32_t size;     /* 0 while this one is free */
  int32_t remote;   /* the size of an intercommunicator's other group */
  uint8_t name[64]; /* padded with zeros */
};

/* The section of index 0. An event's comm is a place in its list, unless the run is traced. The section of index 1 is
   then a hash table of GOIPM_NUMBERED words, each comm << 32 | place, probed upwards from comm's remainder. */
struct goipm_labels {
  uint32_t traced;
  uint32_t lost; /* some communicator has no place */
  struct goipm_label list[GOIPM_LABELS];
};

/* A request that the application holds. */
struct goipm_request {
  uint64_t handle;
  uint64_t serial; /* orders the requests that have had the same handle */
  uint64_t next;
  uint64_t group; /* for the source of a wildcard receive */
  uint8_t width;  /* of the handle, in bytes; 0 while this record is free */
  uint8_t persistent;
  uint8_t active;
  uint8_t receives; /* MPI_Isendrecv, whose posted event is its send */
  int32_t source;   /* of that receive; for another request, whether it is lengthy (cshim/mpi/requests.h) */
  struct goipm_event posted;
};

#endif
