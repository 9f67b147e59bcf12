/* A client that takes the steps in its arguments, right or wrong, and prints what each gave. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../library/oci.h"

static void *env, *err, *other_err, *server, *svc, *session, *lcr, *earlier;
static u8 *command, *place, *chunk, fetched[MAX_POSITION];
static u16 command_size, place_size, fetched_size;
static u64 more;

static i32 logon(const char *password) {
	u32 ack = 1000;
	return OCIEnvNlsCreate(&env, THREADED | OBJECT, 0, 0, 0, 0, 0, 0, AL32UTF8, AL32UTF8) ?: OCIHandleAlloc(env, &err, ERR, 0, 0)
	    ?: OCIHandleAlloc(env, &other_err, ERR, 0, 0) ?: OCIHandleAlloc(env, &server, SERVER, 0, 0) ?: OCIHandleAlloc(env, &svc, SERVICE, 0, 0)
	    ?: OCIHandleAlloc(env, &session, SESSION, 0, 0) ?: OCIServerAttach(server, err, (u8 *)"(A=b)", 5, 0)
	    ?: OCIAttrSet(svc, SERVICE, server, 0, ATTR_SERVER, err) ?: OCIAttrSet(session, SESSION, "loader", 6, ATTR_USER, err)
	    ?: OCIAttrSet(session, SESSION, (void *)password, strlen(password), ATTR_PASSWORD, err) ?: OCISessionBegin(svc, err, session, 1, 0)
	    ?: OCIAttrSet(svc, SERVICE, session, 0, ATTR_SESSION, err) ?: OCIAttrSet(server, SERVER, &ack, 0, ATTR_ACK, err);
}

static i32 header(void *record) {
	return OCILCRHeaderGet(svc, err, 0, 0, &command, &command_size, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, &place, &place_size, 0, record, 0);
}

static i32 receive(void) {
	u8 type;
	earlier = lcr;
	i32 result = OCIXStreamOutLCRReceive(svc, err, &lcr, &type, &more, fetched, &fetched_size, 0);
	if (result == STILL_EXECUTING && !(result = header(lcr))) printf("%.*s ", command_size, command);
	else if (!result) printf("end ");
	return result;
}

static i32 next_chunk(void) {
	u8 *name;
	u16 name_size, type, charset;
	u32 size;
	u64 flags;
	return OCIXStreamOutChunkReceive(svc, err, &name, &name_size, &type, &flags, &charset, &size, &chunk, &more, 0);
}

/* at returns the low position of an SCN from 1000001 to 1000099. */
static u8 *at(int last_digits, int version) {
	static u8 bytes[MAX_POSITION];
	OCILCRSCNToPosition2(svc, err, bytes, &place_size, (u8[22]){5, 196, 2, 1, 1, last_digits + 1}, version, 0);
	return bytes;
}

static i32 attach(const char *name, u8 *from, u32 mode) { return OCIXStreamOutAttach(svc, err, (u8 *)name, strlen(name), from, from ? place_size : 0, mode); }

static i32 list(u16 which, u32 mode, void **values) {
	u16 count;
	return OCILCRRowColumnInfoGet(svc, err, which, &count, 0, 0, 0, values, 0, 0, 0, 0, 0, lcr, 8, mode);
}

static i32 year(int copied) {
	void *values[8];
	u8 copy[64], month, day;
	i16 got = 0;
	list(1, 0, values);
	i32 result = OCIDateTimeGetDate(env, err, copied ? memcpy(copy, values[0], 38) : values[0], &got, &month, &day);
	if (!result) printf("%d ", got);
	return result;
}

static void *receive_elsewhere(void *result) {
	*(i32 *)result = receive();
	return NULL;
}

static void *break_soon(void *unused) {
	usleep(10000);
	OCIBreak(svc, other_err);
	return unused;
}

static i32 on_lcr(void *answer, void *record, u8 type, u64 flag) {
	(void)type, (void)flag;
	if (!answer) return receive() ? SUCCESS : CONTINUE;
	header(record);
	printf("%.*s ", command_size, command);
	return *(i32 *)answer;
}

static i32 step(const char *name, int n) {
#define ON(word, action) if (!strcmp(name, word)) return action
	pthread_t thread;
	i32 result;
	ON("logon", logon("secret"));
	ON("bad-password", logon("Secret"));
	ON("attach", attach("xout", n ? at(n, 2) : NULL, 0));
	ON("attach-v1", attach("XOUT", at(n, 1), 0));
	ON("attach-owning", attach("XOUT", NULL, CLIENT_FREES));
	ON("attach-elsewhere", attach("OTHER", NULL, 0));
	ON("receive", receive());
	ON("chunk", next_chunk());
	ON("list", list(n, 0, NULL));
	ON("old-only", list(0, 1, NULL));
	ON("year", year(n));
	ON("earlier", header(earlier));
	ON("free", OCILCRFree(svc, err, lcr, 0));
	ON("detach", OCIXStreamOutDetach(svc, err, 0));
	ON("end", OCISessionEnd(svc, err, session, 0) ?: OCIServerDetach(server, err, 0));
	ON("close", OCIHandleFree(env, ENV));
	ON("break-soon", pthread_create(&thread, NULL, break_soon, NULL));
	ON("thread", pthread_create(&thread, NULL, receive_elsewhere, &result) ?: pthread_join(thread, NULL) ?: result);
	ON("callback", OCIXStreamOutLCRCallbackReceive(svc, err, on_lcr, NULL, n ? &n : NULL, fetched, &fetched_size, 0));
	if (!strcmp(name, "low")) {
		u8 *low = at(n, 2);
		return OCIXStreamOutProcessedLWMSet(svc, err, low, place_size, 0);
	}
	if (!strcmp(name, "chunks")) {
		for (result = 0; more && !result;) result = next_chunk();
		return result;
	}
	if (!strcmp(name, "stale")) {
		volatile u8 *kept = n ? chunk : command;
		return (n ? next_chunk() : receive()) + *kept;
	}
	abort();
}

int main(int count, char **arguments) {
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	setvbuf(stdout, NULL, _IONBF, 0);
	for (int i = 1; i < count; i++) {
		char *number = strchr(arguments[i], '=');
		if (number) *number++ = 0;
		i32 result = step(arguments[i], number ? atoi(number) : 0), code;
		u8 text[3072];
		if (result == ERROR && !OCIErrorGet(err, 1, NULL, &code, text, sizeof text, ERR)) printf("ORA-%d ", code);
		else if (result) printf("%d ", result);
	}
}
