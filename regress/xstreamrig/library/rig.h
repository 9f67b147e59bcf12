/* What the parts of the stand-in share. Its outbound server is the folder that the library lies in. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "oci.h"

/* The calls that a test can make fail. */
enum call { AT_CONNECT, AT_LOGON, AT_ATTACH, AT_RECEIVE, AT_CHUNK, AT_WATERMARK, AT_DETACH, CALLS };
enum { WARNING = -1 }; /* in place of a fault's code */

/* The file "control", which the test changes while clients run. control.go has the same layout. */
struct control {
	_Atomic int64_t shipped, scn, down, outages, blocked, waiting, version, batch, second_ms, batches, commits;
	struct { _Atomic int64_t after, times, code; } faults[CALLS];
};

typedef struct { u8 *at; u32 size; } span;
typedef struct { u8 bytes[MAX_POSITION]; u16 size; } position;
typedef struct { span name, value; u16 type, charset; i16 indicator; u8 form; u64 flags; } column;
typedef struct { u32 count; column *at; } columns;

typedef struct record {
	struct record *next;
	span memory, position, database, command, owner, object, tag, xid, time, kind, sql, user;
	u8 type;
	u64 flags;
	u32 offset, amount;
	columns old, new, attributes, chunks, lob;
} record;

enum state { DETACHED, BETWEEN_BATCHES, IN_BATCH, IN_CHUNKS, FAILED };

typedef struct {
	enum state state;
	FILE *stream;
	int lock, failure, held;
	bool client_frees, in_callback, in_transaction;
	int64_t read, batch_began, transactions, ack, idle, timeout;
	/* sent is the last position that the client has, and offered the highest that it may acknowledge. */
	position sent, offered, low, low_sent;
	record *current;
	u32 next_chunk;
	span chunk;
} attachment;

typedef struct handle {
	struct handle *next, *env, *server, *session;
	u32 type, ack, idle, timeout;
	pthread_t thread;
	/* open is a server that is connected, or a session that has begun. tried is a connection that has had its one attach. */
	bool open, tried;
	int64_t outages;
	_Atomic bool broken;
	struct handle *_Atomic busy_with;
	i32 code;
	char message[512], user[129], password[1025];
	attachment out;
} handle;

/* server.c */
struct control *control(void);
int open_file(const char *name, int flags);
bool setting_is(const char *name, const void *value, size_t size, bool any_case);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void note_position(const char *what, const position *p);
position stored_low(void);
void store_low(const position *p);
int injected(enum call call);
i32 fail(handle *err, int code);
i32 violate(handle *err, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* handles.c */
handle *live(const void *pointer, u32 type, const char *call);
u32 type_of(const void *pointer);
i32 enter(void *svc, void *err, const char *call);
bool cut_off(const handle *server);
#define ENTER() do { i32 refused = enter(svc, err, __func__); if (refused) return refused; } while (0)

/* memory.c */
span borrow(u32 size);
void expire(span *memory);
record *read_record(FILE *stream, u32 size);
void free_record(record *r);
record *record_at(const void *pointer);

/* stream.c */
void release(handle *svc);

/* position.c */
position low_position(u64 scn, int version);
position position_of(const u8 *bytes, size_t size);
int compare(const position *a, const position *b);
int position_fault(const u8 *bytes, u16 size, int version);

static inline bool is(span s, const char *text) { return s.size == strlen(text) && !memcmp(s.at, text, s.size); }
