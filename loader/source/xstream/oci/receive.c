// One call receives an LCR, a chunk or the end of a batch, and copies all of it into a flat entry.
// An entry is numbers of 64 bits, and bytes behind their length of 32 bits, in the host's byte order.
#include "shim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STILL_EXECUTING = -3123, MORE_ROW_DATA = 1, OLD_LIST = 0, NEW_LIST = 1, NEW_ONLY = 1, SEQUENCE_LCR = 0x10 };
enum { NUMBER = 6, FLOAT = 21, DOUBLE = 22, ROWID = 104, DATE = 156, TIMESTAMP = 187, ZONED = 188, YEARS = 189, DAYS = 190, LOCAL = 232 };
enum { NUMBER_SIZE = 22, LONGEST_ROWID = 6000 };

typedef struct {
	u8 *at;
	u16 size;
} text;

#define OUT(t) &(t).at, &(t).size

typedef struct {
	i16 year;
	u8 month, day, hour, minute, second;
} date;

static void put(xs_conn *c, const void *data, size_t size) {
	if (c->size + size > c->room) {
		size_t room = 2 * c->room + size;
		u8 *grown = realloc(c->entry, room);
		if (!grown) {
			c->full = 1;
			return;
		}
		c->entry = grown;
		c->room = room;
	}
	if (size) memcpy(c->entry + c->size, data, size);
	c->size += size;
}

static void put_number(xs_conn *c, u64 n) { put(c, &n, sizeof n); }

static void put_bytes(xs_conn *c, const void *data, u32 size) {
	if (!data) size = 0;
	put(c, &size, sizeof size);
	put(c, data, size);
}

static void put_text(xs_conn *c, text t) { put_bytes(c, t.at, t.size); }

// put_oci_number gives no bytes for a length that no NUMBER has.
static void put_oci_number(xs_conn *c, const u8 *n) { put_bytes(c, n + 1, n[0] < NUMBER_SIZE ? n[0] : 0); }

static void put_date(xs_conn *c, const void *value) {
	date d;
	memcpy(&d, value, offsetof(date, second) + 1);
	i32 parts[8] = {d.year, d.month, d.day, d.hour, d.minute, d.second};
	put_bytes(c, parts, sizeof parts);
}

static int put_timestamp(xs_conn *c, void *value, int zoned) {
	date d;
	u32 nanos;
	int8_t hours = 0, minutes = 0;
	CALL(OCIDateTimeGetDate, c->env, c->err, value, &d.year, &d.month, &d.day);
	CALL(OCIDateTimeGetTime, c->env, c->err, value, &d.hour, &d.minute, &d.second, &nanos);
	if (zoned) CALL(OCIDateTimeGetTimeZoneOffset, c->env, c->err, value, &hours, &minutes);
	i32 parts[8] = {d.year, d.month, d.day, d.hour, d.minute, d.second, nanos, hours * 60 + minutes};
	put_bytes(c, parts, sizeof parts);
	return 0;
}

static int put_value(xs_conn *c, u16 type, void *value, u16 size) {
	i32 p[8] = {0};
	switch (type) {
	case NUMBER:
		put_oci_number(c, value);
		return 0;
	case FLOAT:
	case DOUBLE:
		put_bytes(c, value, type == FLOAT ? sizeof(float) : sizeof(double));
		return 0;
	case DATE:
		put_date(c, value);
		return 0;
	case TIMESTAMP:
	case ZONED:
	case LOCAL:
		return put_timestamp(c, value, type != TIMESTAMP);
	case YEARS:
		CALL(OCIIntervalGetYearMonth, c->env, c->err, p, p + 1, value);
		put_bytes(c, p, sizeof p);
		return 0;
	case DAYS:
		CALL(OCIIntervalGetDaySecond, c->env, c->err, p + 2, p + 3, p + 4, p + 5, p + 6, value);
		put_bytes(c, p, sizeof p);
		return 0;
	case ROWID: {
		u8 rowid[LONGEST_ROWID];
		u16 length = sizeof rowid;
		CALL(OCIRowidToChar, value, rowid, &length, c->err);
		put_bytes(c, rowid, length);
		return 0;
	}
	case 1:
	case 23:
	case 96:
		put_bytes(c, value, size);
		return 0;
	}
	put_bytes(c, NULL, 0); // what the pointer of another type leads to is not known
	return 0;
}

// put_column leaves the value to its caller.
static void put_column(xs_conn *c, text name, u16 type, u64 flags, u16 charset, int null) {
	put_text(c, name);
	put_number(c, type | (u64)charset << 16 | (u64)null << 32);
	put_number(c, flags);
}

static int put_columns(xs_conn *c, u16 count, int flagged) {
	xs_columns *a = &c->columns;
	put_number(c, count);
	for (u16 i = 0; i < count; i++) {
		int null = a->indicators[i] == -1 || !a->values[i];
		put_column(c, (text){a->names[i], a->name_sizes[i]}, a->types[i], flagged ? a->flags[i] : 0, flagged ? a->charsets[i] : 0, null);
		if (null) put_bytes(c, NULL, 0);
		else if (put_value(c, a->types[i], a->values[i], a->sizes[i])) return -1;
	}
	return 0;
}

// Asking for a list that the command lacks is an error.
static int put_list(xs_conn *c, void *lcr, u16 list, int present) {
	xs_columns *a = &c->columns;
	u16 count = 0;
	if (present)
		CALL(OCILCRRowColumnInfoGet, c->svc, c->err, list, &count, a->names, a->name_sizes, a->types, a->values, a->indicators, a->sizes,
		     a->forms, a->flags, a->charsets, lcr, XS_COLUMNS, list == NEW_LIST ? NEW_ONLY : 0);
	return put_columns(c, count, 1);
}

static int put_position(xs_conn *c, const u8 *position, u16 size) {
	u8 change[NUMBER_SIZE] = {0}, commit[NUMBER_SIZE] = {0};
	if (size) CALL(OCILCRSCNsFromPosition, c->svc, c->err, position, size, change, commit, 0);
	put_bytes(c, position, size);
	put_oci_number(c, change);
	put_oci_number(c, commit);
	return 0;
}

static int is(text t, const char *word) { return t.size == strlen(word) && !memcmp(t.at, word, t.size); }

static int put_row(xs_conn *c, void *lcr, text command) {
	int piece = is(command, "LOB WRITE") || is(command, "LOB TRIM") || is(command, "LOB ERASE"), update = is(command, "UPDATE");
	if (put_list(c, lcr, OLD_LIST, update || is(command, "DELETE")) || put_list(c, lcr, NEW_LIST, update || piece || is(command, "INSERT")))
		return -1;
	text column = {0};
	u16 type;
	u64 flags;
	u32 offset = 0, amount = 0;
	if (piece) CALL(OCILCRLobInfoGet, c->svc, c->err, OUT(column), &type, &flags, &offset, &amount, lcr, 0);
	put_text(c, column);
	put_number(c, offset);
	put_number(c, amount);
	return 0;
}

static int put_ddl(xs_conn *c, void *lcr) {
	text kind = {0}, user = {0}, schema = {0}, owner = {0}, table = {0};
	u8 *sql = NULL;
	u32 size = 0;
	u64 flag;
	CALL(OCILCRDDLInfoGet, c->svc, c->err, OUT(kind), &sql, &size, OUT(user), OUT(schema), OUT(owner), OUT(table), &flag, lcr, 0);
	put_bytes(c, sql, size);
	put_text(c, user);
	put_text(c, schema);
	return 0;
}

static int put_lcr(xs_conn *c, void *lcr, u8 type) {
	if (type != XS_ROW && type != XS_DDL) {
		put_number(c, XS_OTHER);
		put_number(c, type);
		return 0;
	}
	text database = {0}, command = {0}, owner = {0}, object = {0}, tag = {0}, xid = {0}, position = {0};
	date time = {0};
	u16 old_count, new_count, count = 0;
	u64 flags = 0;
	CALL(OCILCRHeaderGet, c->svc, c->err, OUT(database), OUT(command), OUT(owner), OUT(object), OUT(tag), OUT(xid), &time, &old_count,
	     &new_count, OUT(position), &flags, lcr, 0);
	put_number(c, type);
	put_number(c, flags);
	put_number(c, c->in_chunks);
	put_text(c, database);
	put_text(c, command);
	put_text(c, owner);
	put_text(c, object);
	put_text(c, xid);
	put_date(c, &time);
	if (put_position(c, position.at, position.size)) return -1;
	xs_columns *a = &c->columns;
	CALL(OCILCRAttributesGet, c->svc, c->err, &count, a->names, a->name_sizes, a->types, a->values, a->indicators, a->sizes, lcr, XS_COLUMNS, 0);
	if (put_columns(c, count, 0)) return -1;
	return type == XS_DDL ? put_ddl(c, lcr) : put_row(c, lcr, flags & SEQUENCE_LCR ? (text){0} : command);
}

static int receive_chunk(xs_conn *c) {
	text name = {0};
	u16 type = 0, charset = 0;
	u64 flags = 0, more = 0;
	u32 size = 0;
	u8 *data = NULL;
	CALL(OCIXStreamOutChunkReceive, c->svc, c->err, OUT(name), &type, &flags, &charset, &size, &data, &more, 0);
	c->in_chunks = more & MORE_ROW_DATA;
	put_number(c, XS_CHUNK);
	put_number(c, c->in_chunks);
	put_column(c, name, type, flags, charset, 0);
	put_bytes(c, data, size);
	return 0;
}

// The library owns the LCR, and frees it at the next receive.
static int receive_lcr(xs_conn *c) {
	void *lcr = NULL;
	u8 type = 0, low[XS_POSITION];
	u16 low_size = 0;
	u64 more = 0;
	i32 result = c->oci.OCIXStreamOutLCRReceive(c->svc, c->err, &lcr, &type, &more, low, &low_size, 0);
	if (result == STILL_EXECUTING || (result == 1 && lcr)) { // 1 is a warning, which does not say that the batch has ended
		c->in_batch = 1;
		c->in_chunks = more & MORE_ROW_DATA;
		return put_lcr(c, lcr, type);
	}
	if (result != 0 && result != 1) return xs_fail(c, "OCIXStreamOutLCRReceive", result);
	put_number(c, XS_BATCH_END);
	put_number(c, !c->in_batch);
	c->in_batch = 0;
	return put_position(c, low, low_size <= XS_POSITION ? low_size : 0);
}

int xs_receive(xs_conn *c) {
	c->size = 0;
	if (c->in_chunks ? receive_chunk(c) : receive_lcr(c)) return -1;
	if (!c->full) return 0;
	c->call = "realloc";
	c->code = 0;
	snprintf(c->message, XS_MESSAGE, "out of memory");
	return -1;
}
