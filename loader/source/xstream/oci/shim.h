// The part of Oracle's client library that XStream Out needs, found at run time. No Oracle header is used.
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t i16;
typedef int32_t i32;

enum { XS_POSITION = 64, XS_MESSAGE = 3072 };

// The kinds of entry. event.go reads what receive.c writes.
enum { XS_ROW = 3, XS_DDL = 4, XS_CHUNK = 100, XS_BATCH_END = 101, XS_OTHER = 102 };

#define TEXT16 u8 **, u16 *
#define XS_FUNCTIONS(F) \
	F(OCIEnvNlsCreate, void **, u32, void *, void *, void *, void *, size_t, void *, u16, u16) \
	F(OCIHandleAlloc, void *, void **, u32, size_t, void *) \
	F(OCIHandleFree, void *, u32) \
	F(OCIAttrSet, void *, u32, const void *, u32, u32, void *) \
	F(OCIServerAttach, void *, void *, const char *, i32, u32) \
	F(OCIServerDetach, void *, void *, u32) \
	F(OCISessionBegin, void *, void *, void *, u32, u32) \
	F(OCISessionEnd, void *, void *, void *, u32) \
	F(OCIErrorGet, void *, u32, void *, i32 *, char *, u32, u32) \
	F(OCIBreak, void *, void *) \
	F(OCIDateTimeGetDate, void *, void *, void *, i16 *, u8 *, u8 *) \
	F(OCIDateTimeGetTime, void *, void *, void *, u8 *, u8 *, u8 *, u32 *) \
	F(OCIDateTimeGetTimeZoneOffset, void *, void *, void *, int8_t *, int8_t *) \
	F(OCIIntervalGetYearMonth, void *, void *, i32 *, i32 *, void *) \
	F(OCIIntervalGetDaySecond, void *, void *, i32 *, i32 *, i32 *, i32 *, i32 *, void *) \
	F(OCIRowidToChar, void *, u8 *, u16 *, void *) \
	F(OCIXStreamOutAttach, void *, void *, const char *, u16, const u8 *, u16, u32) \
	F(OCIXStreamOutLCRReceive, void *, void *, void **, u8 *, u64 *, u8 *, u16 *, u32) \
	F(OCIXStreamOutChunkReceive, void *, void *, TEXT16, u16 *, u64 *, u16 *, u32 *, u8 **, u64 *, u32) \
	F(OCIXStreamOutProcessedLWMSet, void *, void *, const u8 *, u16, u32) \
	F(OCIXStreamOutDetach, void *, void *, u32) \
	F(OCILCRHeaderGet, void *, void *, TEXT16, TEXT16, TEXT16, TEXT16, TEXT16, TEXT16, void *, u16 *, u16 *, TEXT16, u64 *, void *, u32) \
	F(OCILCRRowColumnInfoGet, void *, void *, u16, u16 *, TEXT16, u16 *, void **, i16 *, u16 *, u8 *, u64 *, u16 *, void *, u16, u32) \
	F(OCILCRDDLInfoGet, void *, void *, TEXT16, u8 **, u32 *, TEXT16, TEXT16, TEXT16, TEXT16, u64 *, void *, u32) \
	F(OCILCRAttributesGet, void *, void *, u16 *, TEXT16, u16 *, void **, i16 *, u16 *, void *, u16, u32) \
	F(OCILCRLobInfoGet, void *, void *, TEXT16, u16 *, u64 *, u32 *, u32 *, void *, u32) \
	F(OCILCRSCNsFromPosition, void *, void *, const u8 *, u16, void *, void *, u32) \
	F(OCILCRSCNToPosition2, void *, void *, u8 *, u16 *, const void *, u8, u32)

typedef struct {
#define F(name, ...) i32 (*name)(__VA_ARGS__);
	XS_FUNCTIONS(F)
#undef F
	void (*OCIClientVersion)(i32 *, i32 *, i32 *, i32 *, i32 *);
	i32 version[5];
} xs_library;

// A table has at most 4,096 columns.
enum { XS_COLUMNS = 4200 };

typedef struct {
	u8 *names[XS_COLUMNS], forms[XS_COLUMNS];
	u16 name_sizes[XS_COLUMNS], types[XS_COLUMNS], sizes[XS_COLUMNS], charsets[XS_COLUMNS];
	void *values[XS_COLUMNS];
	i16 indicators[XS_COLUMNS];
	u64 flags[XS_COLUMNS];
} xs_columns;

typedef struct {
	xs_library oci;
	void *env, *err, *break_err, *server, *svc, *session;
	int connected, logged_on;
	// in_batch and in_chunks say which call comes next.
	int in_batch, in_chunks;

	// The last failure.
	const char *call;
	i32 code;
	char message[XS_MESSAGE];

	// The last entry. full says that memory ran out for it.
	u8 *entry;
	size_t size, room;
	int full;
	xs_columns columns;
} xs_conn;

// Each of these returns 0, or -1 with the failure in the connection or in why.
int xs_load(const char *path, xs_library *into, char *why, size_t room);
int xs_logon(xs_conn *c, const char *descriptor, const char *user, const char *password, u32 ack_seconds, u32 idle_seconds, u32 timeout_ms);
int xs_position(xs_conn *c, const u8 *number, u8 version, u8 *position, u16 *size);
int xs_attach(xs_conn *c, const char *server, const u8 *position, u16 size);
int xs_receive(xs_conn *c);
int xs_set_low(xs_conn *c, const u8 *position, u16 size);
int xs_detach(xs_conn *c);

// xs_break alone may be called from another thread, between xs_logon and xs_free.
void xs_break(xs_conn *c);
void xs_free(xs_conn *c);

int xs_fail(xs_conn *c, const char *call, i32 status);

// CALL returns from the function that uses it, unless the call succeeds, be it with a warning.
#define CALL(name, ...) \
	do { \
		i32 status = c->oci.name(__VA_ARGS__); \
		if (status != 0 && status != 1) return xs_fail(c, #name, status); \
	} while (0)
